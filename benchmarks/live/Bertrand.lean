def IsPrime (p : Nat) : Prop := 2 ≤ p ∧ ∀ d, d ∣ p → d = 1 ∨ d = p

theorem bertrand (n : Nat) (h : 0 < n) : ∃ p, IsPrime p ∧ n < p ∧ p ≤ 2 * n := by
  sorry
