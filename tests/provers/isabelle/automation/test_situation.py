from agent.provers.isabelle.automation.situation import Situation
from agent.provers.isabelle.process.stepper import Library, Profile


def test_a_lemma_that_is_ruled_out_is_named_only_while_the_minimiser_keeps_it():
    goal = Situation(Profile(goals=["P"]), None, (), ("bad",), Library(), False)
    recipe = goal.by("simp")
    assert (recipe.text, recipe.parts) == ("by (simp del: bad)", ("bad",))
    assert recipe.write(()) == "by simp"
