from agent.provers.isabelle.automation.one_line import in_one_line

BY_CASES = """using assms
proof (induction xs)
  case Nil
  then show ?case
    by (auto split: if_splits)
next
  case (Cons y xs)
  then show ?case
    {}
qed"""


def test_the_rules_of_all_cases_go_into_one_method():
    (recipe,) = in_one_line(BY_CASES.format("by (simp add: f.simps(2) g)"))
    assert recipe.text == "using assms by (induction xs) (auto simp: f.simps(2) g split: if_splits)"
    assert recipe.write([]) == "using assms by (induction xs) auto"


def test_a_case_that_needs_another_method_keeps_its_place():
    assert not in_one_line(BY_CASES.format("by (cases xs) auto"))
    assert not in_one_line(BY_CASES.format("by (simp flip: g)"))
