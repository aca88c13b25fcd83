"""Which guesses are shown and kept, with a stand-in for Lean."""

from dataclasses import dataclass

import pytest

from agent.provers.lean.automation.loops.conditions import Shown
from agent.provers.lean.automation.loops.selection import selected
from agent.provers.lean.process.server.goals import PrintedGoal

pytestmark = pytest.mark.anyio


@dataclass
class Goals:
    labels: list

    async def printed(self):
        return [PrintedGoal(f"case {x}\n", (), "") for x in ["exit", *self.labels, "main"]]

    async def after(self, _):
        return self


async def select(proofs, sift=False):
    """`proofs` has, for each guess and for the claim, the sets of guesses that would each do."""
    tried = []

    async def split(labels):
        return Goals([*labels])

    async def show(state, _, label):
        tried.append(label)
        uses = next((x for x in proofs[label] if x <= {*state.labels}), None)
        return None if uses is None else Shown(f"by {label}", frozenset(uses))

    found = await selected([x for x in proofs if x], [], split, show, sift=sift)
    return next(iter(found), None), tried


async def test_a_guess_that_nothing_uses_is_neither_shown_nor_kept():
    selection, tried = await select({None: [{"a"}], "a": [{"a", "c"}], "b": [], "c": [set()]})
    assert selection.labels == ["a", "c"]
    assert selection.tactics == ["by None", "by a", "by c"]
    assert "b" not in tried


async def test_what_depended_on_a_false_guess_is_shown_again_without_it():
    selection, tried = await select({None: [{"wrong"}, {"right"}], "wrong": [], "right": [set()]})
    assert selection.labels == ["right"]
    assert tried == [None, "wrong", None, "right"]


async def test_a_claim_that_needs_a_false_guess_is_not_proved():
    selection, _ = await select({None: [{"a"}], "a": [{"wrong"}], "wrong": []})
    assert selection is None


async def test_sifting_drops_the_false_guesses_before_the_claim_is_tried():
    proofs = {None: [{"right"}], "wrong": [], "right": [set()], "idle": [set()]}
    selection, tried = await select(proofs, sift=True)
    assert selection.labels == ["right"]
    assert tried == ["wrong", "right", "idle", None]
