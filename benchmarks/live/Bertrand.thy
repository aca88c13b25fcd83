theory Bertrand
  imports Main
begin

definition is_prime :: "nat \<Rightarrow> bool" where
  "is_prime p \<longleftrightarrow> 2 \<le> p \<and> (\<forall>d. d dvd p \<longrightarrow> d = 1 \<or> d = p)"

theorem bertrand: "0 < n \<Longrightarrow> \<exists>p. is_prime p \<and> n < p \<and> p \<le> 2 * n"
  sorry

end
