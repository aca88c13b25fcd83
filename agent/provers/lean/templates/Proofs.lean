def moves : Nat → Nat
  | 0 => 0
  | n + 1 => moves n + 1 + moves n

/- A tower of Hanoi with n discs takes one move less than 2 to the n. -/
theorem moves_eq (n : Nat) : moves n + 1 = 2 ^ n := by
  induction n with
  | zero => rfl
  | succ k ih =>
    have doubled : 2 ^ (k + 1) = 2 * 2 ^ k := by
      rw [Nat.pow_succ, Nat.mul_comm]
    rw [moves, doubled]
    omega

/- A number that divides two neighbours is 1. -/
theorem dvd_neighbours (d n : Nat) (h₁ : d ∣ n) (h₂ : d ∣ n + 1) : d = 1 := by
  have difference : d ∣ 1 := by
    exact (Nat.dvd_add_right h₁).mp h₂
  exact Nat.dvd_one.mp difference

def stutter : List α → List α
  | [] => []
  | x :: xs => x :: x :: stutter xs

/- Repeating each element adds no new one. -/
theorem mem_stutter (a : α) (xs : List α) : a ∈ stutter xs ↔ a ∈ xs := by
  induction xs with
  | nil => simp [stutter]
  | cons x xs ih => simp [stutter, ih]
