theory Later imports Old begin
lemma uses_hole: "card {} = 1" using card_empty lost by blast
end
