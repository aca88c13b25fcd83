theorem four_squares (n : Nat) : ∃ a b c d : Nat, a ^ 2 + b ^ 2 + c ^ 2 + d ^ 2 = n := by
  sorry
