theory Pell
  imports Main
begin

theorem pell:
  fixes d :: nat
  assumes "\<forall>k. k * k \<noteq> d"
  shows "\<exists>x y. 0 < y \<and> x * x = d * (y * y) + 1"
  sorry

end
