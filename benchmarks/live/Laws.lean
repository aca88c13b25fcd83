def edits : List Nat → List Nat → Nat
  | [], ys => ys.length
  | xs, [] => xs.length
  | x :: xs, y :: ys =>
    min (edits xs ys + if x = y then 0 else 1)
      (min (edits xs (y :: ys) + 1) (edits (x :: xs) ys + 1))

inductive Tree where
  | leaf
  | node (l : Tree) (x : Int) (r : Tree)

def Tree.height : Tree → Nat
  | leaf => 0
  | node l _ r => max l.height r.height + 1

def Tree.keys : Tree → List Int
  | leaf => []
  | node l x r => l.keys ++ x :: r.keys

def Tree.Avl : Tree → Prop
  | leaf => True
  | node l _ r => l.Avl ∧ r.Avl ∧ l.height ≤ r.height + 1 ∧ r.height ≤ l.height + 1

def Tree.rotl : Tree → Tree
  | node a x (node b y c) => node (node a x b) y c
  | t => t

def Tree.rotr : Tree → Tree
  | node (node a x b) y c => node a x (node b y c)
  | t => t

def Tree.tilt : Tree → Int
  | leaf => 0
  | node l _ r => (l.height : Int) - r.height

def Tree.balance (l : Tree) (x : Int) (r : Tree) : Tree :=
  if l.height > r.height + 1 then (node (if l.tilt < 0 then l.rotl else l) x r).rotr
  else if r.height > l.height + 1 then (node l x (if r.tilt > 0 then r.rotr else r)).rotl
  else node l x r

def Tree.add (k : Int) : Tree → Tree
  | leaf => node leaf k leaf
  | node l x r =>
    if k < x then balance (add k l) x r else if x < k then balance l x (add k r) else node l x r

def gray : Nat → List (List Bool)
  | 0 => [[]]
  | n + 1 => (gray n).map (false :: ·) ++ (gray n).reverse.map (true :: ·)

def differences (u v : List Bool) : Nat := (u.zip v).countP fun p => p.1 != p.2

theorem three_laws :
    (∀ xs ys zs, edits xs zs ≤ edits xs ys + edits ys zs ∧
      edits xs.reverse ys.reverse = edits xs ys) ∧
    (∀ ks : List Int, let t := ks.foldr Tree.add .leaf
      t.Avl ∧ t.keys.Pairwise (· < ·) ∧ (∀ k, k ∈ t.keys ↔ k ∈ ks) ∧
      2 ^ (t.height / 2) ≤ ks.length + 1) ∧
    (∀ n, (gray n).Nodup ∧ (∀ w, w ∈ gray n ↔ w.length = n) ∧
      ∀ i, i + 1 < 2 ^ n → differences (gray n)[i]! (gray n)[i + 1]! = 1) := by
  sorry
