theory Zero_Sums
  imports Main
begin

theorem erdos_ginzburg_ziv:
  fixes f :: "nat \<Rightarrow> nat"
  assumes "card A + 1 = 2 * n"
  shows "\<exists>B\<subseteq>A. card B = n \<and> n dvd sum f B"
  sorry

end
