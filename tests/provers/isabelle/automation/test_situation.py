from functools import reduce

from agent.provers.isabelle.automation.situation import Situation
from agent.provers.isabelle.automation.trims import trims
from agent.provers.isabelle.process.stepper import Library, Profile


def test_a_lemma_that_is_ruled_out_is_named_only_while_the_minimiser_keeps_it():
    goal = Situation(Profile(goals=["P"]), None, (), ("bad",), Library(), False)
    recipe = goal.by("simp")
    assert (recipe.text, recipe.parts) == ("by (simp del: bad)", ("bad",))
    assert recipe.write(()) == "by simp"


def test_numbered_facts_are_joined_and_all_of_them_go_by_their_name():
    def trimmed(text):
        return reduce(lambda text, trim: trim(text), trims(["h(1)", "h(2)", "h(3)"]), text)

    assert trimmed("using h(3) h(1) by argo+") == "using h(1,3) by argo"
    assert trimmed("using h(2) by (relation r) (auto)") == "using h(2) by (relation r) auto"
    assert trimmed("by atomize_elim (simp)") == "by atomize_elim simp"
    assert trimmed("using h(1) h(2) by simp") == "using h(1,2) by simp"
    assert trimmed("using h(2) h(1) h(3) by simp") == "using h by simp"
    assert trimmed("using h(1) h(2)[OF k] by simp") == "using h(1) h(2)[OF k] by simp"


def test_a_proof_is_offered_in_the_forms_that_a_person_writes():
    def forms(text):
        return {trim(text) for trim in trims([])}

    assert "by (rule monoI)" in forms("by (intro monoI; auto)")
    assert "by (intro monoI) (auto simp: f_def)" in forms("by (intro monoI; (auto simp: f_def))")
    assert "by (simp add: f_def g_def)" in forms("by (auto simp: f_def g_def)")
    assert "by (simp flip: h)" in forms("by (simp add: h[symmetric])")
    assert "by (metis h k)" in forms("using h k by metis")
    assert "using h by linarith" in forms("using h by (smt (verit))")
    assert "using h by auto" in forms('using h[of "x + 1"] by auto')
    assert "by (simp add: f_def)" in forms("by (simp add: f_def f_def)")
    assert "unfolding f_def by auto" in forms("unfolding f_def by (auto)")
    assert "by (simp add: f_def)" in forms("by standard (simp add: f_def)")
    assert "by (cases xs rule: rev_cases) auto" in forms("by (induct xs rule: rev_induct) auto")
