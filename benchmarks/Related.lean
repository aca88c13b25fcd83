/-! Model-written theorems that need the same few lemmas. None follows from those above it. -/

def put (x : Nat) : List Nat → List Nat
  | [] => [x]
  | y :: ys => if x ≤ y then x :: y :: ys else y :: put x ys

def ascends : List Nat → Bool
  | x :: y :: ys => x ≤ y && ascends (y :: ys)
  | _ => true

def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs

def sort : List Nat → List Nat
  | [] => []
  | x :: xs => put x (sort xs)

def sortOnto : List Nat → List Nat → List Nat
  | [], done => done
  | x :: xs, done => sortOnto xs (put x done)

def ramp : Nat → List Nat
  | 0 => []
  | n + 1 => put (n * n) (ramp n)

theorem sort_ascends (xs : List Nat) : ascends (sort xs) = true := by sorry

theorem sortOnto_ascends (xs : List Nat) : ascends (sortOnto xs []) = true := by sorry

theorem ramp_ascends (n : Nat) : ascends (ramp n) = true := by sorry

theorem sort_total (xs : List Nat) : total (sort xs) = total xs := by sorry

theorem sortOnto_total (xs : List Nat) : total (sortOnto xs []) = total xs := by sorry
