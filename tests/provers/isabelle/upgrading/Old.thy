theory Old imports Main begin
text {* See @{thm card_empty}, @{term "map (op + 1) [1::nat]"} and @{theory List}. @{cite "a,b"} *}
lemmas sizes = card_empty card_insert_if
definition total :: "nat list => nat" where "total xs = listsum (map (op + 1) xs) (* all *)"
definition none :: "nat \<rightharpoonup> nat" where "none = empty"
inductive light where "listprod xs = (0::nat) \<Longrightarrow> light xs"
lemma variable: "setprod (rev (rev xs)) = setprod xs" by (simp add: gone_for_good)
lemma constant: "setsum f {a} = f a" by simp
lemma lifted: "map f (rev (rev xs)) = map f xs" by (metis (no_types, hide_lams) rev_rev_ident)
lemma guessed: assumes "\<exists>k::nat. n = 4 * k" shows "even n"
proof -
  from assms guess k ..
  then show ?thesis by simp
qed
lemma done_early: "rev (rev xs) = xs"
  apply simp
  apply auto (* stays *)
  done
lemma too_simple: "P (length xs) \<Longrightarrow> True \<and> P (length (rev xs))"
  apply (simp (no_asm))
  apply (rule ssubst[OF length_rev, where P = P])
  by assumption
lemma lost: "False" by (rule no_such_rule)
definition broken :: nat where "broken = True"
lemma about_broken: "broken = 0" by (simp add: broken_def)
end
