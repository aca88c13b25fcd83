theory Three
  imports Main
begin

datatype colour = Red | Black
datatype tree = Leaf | Node colour tree int tree

fun keys :: "tree \<Rightarrow> int list" where
  "keys Leaf = []"
| "keys (Node c l x r) = keys l @ x # keys r"

fun depth :: "tree \<Rightarrow> nat" where
  "depth Leaf = 0"
| "depth (Node c l x r) = max (depth l) (depth r) + 1"

fun left :: "tree \<Rightarrow> int \<Rightarrow> tree \<Rightarrow> tree" where
  "left (Node Red (Node Red a x b) y c) z d = Node Red (Node Black a x b) y (Node Black c z d)"
| "left (Node Red a x (Node Red b y c)) z d = Node Red (Node Black a x b) y (Node Black c z d)"
| "left l x r = Node Black l x r"

fun right :: "tree \<Rightarrow> int \<Rightarrow> tree \<Rightarrow> tree" where
  "right a x (Node Red b y (Node Red c z d)) = Node Red (Node Black a x b) y (Node Black c z d)"
| "right a x (Node Red (Node Red b y c) z d) = Node Red (Node Black a x b) y (Node Black c z d)"
| "right l x r = Node Black l x r"

fun put :: "int \<Rightarrow> tree \<Rightarrow> tree" where
  "put k Leaf = Node Red Leaf k Leaf"
| "put k (Node c l x r) =
    (if k < x then (if c = Black then left else Node Red) (put k l) x r
     else if x < k then (if c = Black then right else Node Red) l x (put k r)
     else Node c l x r)"

definition add :: "int \<Rightarrow> tree \<Rightarrow> tree" where
  "add k t = (case put k t of Leaf \<Rightarrow> Leaf | Node c l x r \<Rightarrow> Node Black l x r)"

fun piles :: "int \<Rightarrow> int list \<Rightarrow> int list" where
  "piles x [] = [x]"
| "piles x (t # ts) = (if x \<le> t then x # ts else t # piles x ts)"

fun gray :: "nat \<Rightarrow> bool list list" where
  "gray 0 = [[]]"
| "gray (Suc n) = map (Cons False) (gray n) @ map (Cons True) (rev (gray n))"

theorem three_laws:
  "(keys (foldr add ks Leaf) = sorted_list_of_set (set ks) \<and>
     2 ^ (depth (foldr add ks Leaf) div 2) \<le> card (set ks) + 1) \<and>
   length (fold piles xs []) = Max {length ys | ys. ys \<in> set (subseqs xs) \<and> sorted_wrt (<) ys} \<and>
   (distinct (gray n) \<and> set (gray n) = {w. length w = n} \<and>
     (\<forall>i. i + 1 < 2 ^ n \<longrightarrow> card {j. j < n \<and> gray n ! i ! j \<noteq> gray n ! (i + 1) ! j} = 1))"
  sorry

end
