theorem fourth_powers (a b c : Nat) (ha : 0 < a) (hb : 0 < b) : a ^ 4 + b ^ 4 ≠ c ^ 2 := by
  sorry
