theory Fourth_Powers
  imports Main
begin

theorem fourth_powers:
  fixes a b c :: nat
  assumes "0 < a" and "0 < b"
  shows "a ^ 4 + b ^ 4 \<noteq> c ^ 2"
  sorry

end
