/- A number that divides two neighbours is 1.

Proof. It divides their difference, which is 1, and only 1 divides 1. -/
theorem dvd_neighbours (d n : Nat) (h₁ : d ∣ n) (h₂ : d ∣ n + 1) : d = 1 := by
  -- It divides their difference.
  have difference : d ∣ 1 := by
    sorry
  -- Only 1 divides 1.
  sorry

/- The product of two neighbours is even.

Proof. One of the two is even, and so is each multiple of it. -/
theorem neighbours_even (n : Nat) : 2 ∣ n * (n + 1) := by
  -- One of the two is even.
  have either : 2 ∣ n ∨ 2 ∣ n + 1 := by
    sorry
  -- So is each multiple of it.
  cases either with
  | inl first => sorry
  | inr second => sorry
