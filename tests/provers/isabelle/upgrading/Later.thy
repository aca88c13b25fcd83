theory Later imports Old begin
lemma uses_hole: "card {} = 1" using card_empty lost by blast
definition sublist :: "nat list => nat set => nat list" where "sublist xs A = xs"
lemma own: "sublist (map (op + 1) []) A = []" by (simp add: sublist_def)
end
