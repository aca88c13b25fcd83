theory Later imports Old begin
lemma uses_hole: "card {} = 1" using card_empty lost by blast
definition sublist :: "nat list => nat set => nat list" where "sublist xs A = xs"
lemma own: "sublist (map (op + 1) []) A = []" by (simp add: sublist_def)
definition these :: "nat option set => nat set" where "these A = True"
definition all_these :: "nat set" where "all_these = these {None}"
lemma card_infinite: "True = 0" by simp
lemmas own_card = card_infinite
definition prod_list :: "nat list => nat" where "prod_list xs = 0"
definition product_of :: "nat list => nat" where "product_of xs = listprod xs"
end
