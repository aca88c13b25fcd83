def IsPrime (p : Nat) : Prop := 2 ≤ p ∧ ∀ d, d ∣ p → d = 1 ∨ d = p

def IsResidue (a p : Nat) : Prop := ∃ x, x * x % p = a % p

theorem reciprocity (p q : Nat) (hp : IsPrime p) (hq : IsPrime q) (hp2 : 2 < p) (hpq : p < q) :
    (IsResidue p q ↔ IsResidue q p) ↔ p % 4 = 1 ∨ q % 4 = 1 := by
  sorry
