theory Four_Squares
  imports Main
begin

theorem four_squares: "\<exists>a b c d :: nat. a ^ 2 + b ^ 2 + c ^ 2 + d ^ 2 = n"
  sorry

end
