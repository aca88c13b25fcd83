theorem small (xs ys : List Nat) : (xs ++ ys).length = ys.length + xs.length := by
  sorry
