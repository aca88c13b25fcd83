theory Holed imports Main begin
consts size_of :: "nat => nat"
lemma size_of_small: "size_of n < 3" sorry
lemma near_name: "size_of 1 < 3" by (rule size_of_smaller)
lemma named_before: "size_of 2 < 3" by (simp add: size_of_small gone_for_good)
schematic_goal made: "length [a, b] = ?n" by (simp add: size_of_gone)
end
