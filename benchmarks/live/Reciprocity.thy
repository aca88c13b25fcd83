theory Reciprocity
  imports Main
begin

definition is_prime :: "nat \<Rightarrow> bool" where
  "is_prime p \<longleftrightarrow> 2 \<le> p \<and> (\<forall>d. d dvd p \<longrightarrow> d = 1 \<or> d = p)"

definition is_residue :: "nat \<Rightarrow> nat \<Rightarrow> bool" where
  "is_residue a p \<longleftrightarrow> (\<exists>x. x * x mod p = a mod p)"

theorem reciprocity:
  assumes "is_prime p" and "is_prime q" and "2 < p" and "p < q"
  shows "(is_residue p q \<longleftrightarrow> is_residue q p) \<longleftrightarrow> p mod 4 = 1 \<or> q mod 4 = 1"
  sorry

end
