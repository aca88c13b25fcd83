theorem van_der_waerden (k r : Nat) :
    ∃ n, ∀ colour : Nat → Nat, (∀ i, colour i < r) →
      ∃ a d, 0 < d ∧ a + k * d ≤ n ∧ ∀ i ≤ k, colour (a + i * d) = colour a := by
  sorry
