theory Progressions
  imports Main
begin

theorem van_der_waerden:
  fixes k r :: nat
  shows "\<exists>n. \<forall>colour :: nat \<Rightarrow> nat. (\<forall>i. colour i < r) \<longrightarrow>
    (\<exists>a d. 0 < d \<and> a + k * d \<le> n \<and> (\<forall>i\<le>k. colour (a + i * d) = colour a))"
  sorry

end
