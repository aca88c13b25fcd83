theory Segments
  imports Main
begin

fun join :: "int \<times> int \<times> int \<times> int \<Rightarrow> int \<times> int \<times> int \<times> int \<Rightarrow> int \<times> int \<times> int \<times> int" where
  "join (b, p, s, t) (b', p', s', t') =
    (max (max b b') (s + p'), max p (t + p'), max s' (s + t'), t + t')"

function scan :: "int list \<Rightarrow> int \<times> int \<times> int \<times> int" where
  "scan xs =
    (if length xs \<le> 1 then let t = sum_list xs in (max 0 t, max 0 t, max 0 t, t)
     else join (scan (take (length xs div 2) xs)) (scan (drop (length xs div 2) xs)))"
  by auto
termination by (relation "measure length") auto

declare scan.simps [simp del]

theorem scan_correct: "fst (scan xs) = Max {sum_list ys | ys. \<exists>us vs. xs = us @ ys @ vs}"
  sorry

end
