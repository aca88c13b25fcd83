theory Shifted imports Main begin
text \<open>See @{theory "HOL-Library.Wellfounded"}.\<close>
definition typed :: "nat => nat => bool" ("_ :' _" [51, 51] 50) where "typed a b = (a < b)"
lemma quoted: "0 :' 1" by (simp add: typed_def)
locale sized = fixes n :: nat begin
lemma captured: "length mask = n \<Longrightarrow> length (rev mask) = n" by simp
end
lemma grouped: "n choose 0 + 1 = 2" by (simp only: binomial_n_0 one_add_one)
lemma as_today: "n choose 0 + card {} = n choose 0 + 0" by (simp only: card_empty)
lemma premise_gone: assumes "xs \<noteq> []" shows "hd (rev xs) = last xs"
  using hd_rev[OF assms] .
lemma variable_renamed: "rev (rev [a]) = [a]" by (rule rev_rev_ident[where zs = "[a]"])
lemma starred: assumes *: "\<exists>k::nat. n = 4 * k \<and> k > 0" shows "even n"
proof -
  from * guess k by (elim exE conjE) note k = this
  from * guess j by auto
  from k(1) show ?thesis by simp
qed
lemma (in order) both: "x \<le> y \<Longrightarrow> y \<le> x \<Longrightarrow> x = y" by (rule antisym)
end
