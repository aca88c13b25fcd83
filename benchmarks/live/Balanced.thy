theory Balanced
  imports Main
begin

datatype tree = Leaf | Node tree int tree

fun height :: "tree \<Rightarrow> nat" where
  "height Leaf = 0"
| "height (Node l x r) = max (height l) (height r) + 1"

fun keys :: "tree \<Rightarrow> int list" where
  "keys Leaf = []"
| "keys (Node l x r) = keys l @ x # keys r"

fun avl :: "tree \<Rightarrow> bool" where
  "avl Leaf = True"
| "avl (Node l x r) = (avl l \<and> avl r \<and> height l \<le> height r + 1 \<and> height r \<le> height l + 1)"

fun rotl :: "tree \<Rightarrow> tree" where
  "rotl (Node a x (Node b y c)) = Node (Node a x b) y c"
| "rotl t = t"

fun rotr :: "tree \<Rightarrow> tree" where
  "rotr (Node (Node a x b) y c) = Node a x (Node b y c)"
| "rotr t = t"

fun tilt :: "tree \<Rightarrow> int" where
  "tilt Leaf = 0"
| "tilt (Node l x r) = int (height l) - int (height r)"

definition balance :: "tree \<Rightarrow> int \<Rightarrow> tree \<Rightarrow> tree" where
  "balance l x r =
    (if height l > height r + 1 then rotr (Node (if tilt l < 0 then rotl l else l) x r)
     else if height r > height l + 1 then rotl (Node l x (if tilt r > 0 then rotr r else r))
     else Node l x r)"

fun add :: "int \<Rightarrow> tree \<Rightarrow> tree" where
  "add k Leaf = Node Leaf k Leaf"
| "add k (Node l x r) =
    (if k < x then balance (add k l) x r else if x < k then balance l x (add k r) else Node l x r)"

theorem build_correct:
  "avl (foldr add ks Leaf) \<and> keys (foldr add ks Leaf) = sorted_list_of_set (set ks) \<and>
    2 ^ (height (foldr add ks Leaf) div 2) \<le> card (set ks) + 1"
  sorry

end
