"""The corrections that are offered for a step which a release has broken."""

from types import SimpleNamespace

import pytest

from agent.provers.lean.automation.mends import mends
from agent.provers.lean.automation.tactics import OPTIONAL_TACTICS
from agent.provers.outline import Step

pytestmark = pytest.mark.anyio

TAGS = "Case tag `{}` not found.\n\nHint: Available tags:\n  • `{}`\n  • `{}`"


@pytest.mark.parametrize(
    ("text", "message", "first"),
    [
        ("case b.intro => rfl", TAGS.format("b.intro", "a", "b"), "case b => rfl"),
        ("case inr => rfl", TAGS.format("inr", "isTrue", "isFalse"), "case isFalse => rfl"),
        ("simp [f, g] at h", "maximum recursion depth has been reached", "simp only [f, g] at h"),
    ],
)
async def test_the_likeliest_correction_comes_first(text, message, first):
    goal = SimpleNamespace(tactics=frozenset(OPTIONAL_TACTICS), named=())
    (step,), *_ = await mends(goal, Step((text,)), message)
    assert step.text.replace("…", "rfl") == first
