theory Distance
  imports Main
begin

fun edits :: "'a list \<Rightarrow> 'a list \<Rightarrow> nat" where
  "edits [] ys = length ys"
| "edits xs [] = length xs"
| "edits (x # xs) (y # ys) =
    min (edits xs ys + (if x = y then 0 else 1))
      (min (edits xs (y # ys) + 1) (edits (x # xs) ys + 1))"

theorem edits_laws:
  "edits xs zs \<le> edits xs ys + edits ys zs \<and>
    edits (rev xs) (rev ys) = edits xs ys \<and>
    edits (zs @ xs) (zs @ ys) = edits xs ys"
  sorry

end
