"""What is learnt from the proofs above a hole."""

import re
from functools import partial

from agent.provers.lean.automation.stepwise.precedents import habits_at
from agent.provers.lean.syntax.fence import refusal

TEXT = """\
theorem size_push (v : Vec) : (v.push a).size = v.size + 1 := by
  cases v -- a comment
  simp [← Vec.toList_push] <;> omega
theorem big : 2 ^ 64 > 0 := by native_decide
theorem open_ : 1 = 1 := by
  intro h
  sorry
theorem size_pop (v : Vec) : v.pop.size = v.size - 1 := by sorry
theorem below : True := by trivial
"""


def habits():
    spans = [found.span() for found in re.finditer(r"^theorem.*(?:\n .*)*", TEXT, re.MULTILINE)]
    return habits_at(TEXT, spans, TEXT.rindex("sorry"), partial(refusal, trust_compiler=False))


def test_only_whole_and_allowed_proofs_above_are_offered():
    assert [*habits().proofs] == ["cases v\nsimp [← Vec.toList_push] <;> omega"]


def test_the_steps_of_a_like_lemma_weigh_most():
    steps = habits().steps
    assert steps.keys() == {"cases v", "simp [← Vec.toList_push]", "omega", "intro h"}
    assert steps["cases v"] > steps["intro h"]


def test_a_lemma_counts_in_the_direction_in_which_it_was_used():
    assert habits().citing("Array.toList_push", backward=True)
    assert not habits().citing("Array.toList_push")
