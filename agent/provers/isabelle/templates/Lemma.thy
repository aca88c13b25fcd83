theory Lemma
  imports Main
begin

lemma small: "length (xs @ ys) = length ys + length xs"
  sorry

end
