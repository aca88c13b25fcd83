theorem pell (d : Nat) (h : ∀ k : Nat, k * k ≠ d) :
    ∃ x y : Nat, 0 < y ∧ x * x = d * (y * y) + 1 := by
  sorry
