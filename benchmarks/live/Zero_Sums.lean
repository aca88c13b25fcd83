theorem erdos_ginzburg_ziv (n : Nat) (xs : List Nat) (h : xs.length + 1 = 2 * n) :
    ∃ ys : List Nat, ys.Sublist xs ∧ ys.length = n ∧ n ∣ ys.sum := by
  sorry
