"""A fault in a method of automation costs only that method."""

import pytest

from agent.provers.interface import Effort
from agent.provers.lean.automation.advisor import LeanAdvisor
from agent.provers.methods import Candidate, Inquiry

pytestmark = pytest.mark.anyio


async def broken():
    return 1 / 0


@pytest.mark.parametrize("method", ["quick", "faulty"])
async def test_the_search_goes_on_after_an_internal_error(solve, monkeypatch, method):
    candidates = LeanAdvisor.candidates

    async def with_a_fault(advisor, state, effort, *rest):
        if effort is Effort.QUICK and method == "quick":
            await broken()
        first = [Candidate("faulty", Inquiry(broken))] * (effort is Effort.QUICK)
        return [*first, *await candidates(advisor, state, effort, *rest)]

    monkeypatch.setattr(LeanAdvisor, "candidates", with_a_fault)
    events, text = [], "theorem t (n : Nat) : n + 1 = 1 + n := by sorry\n"
    (theorem,) = (await solve("Faulty.lean", text, events=events, jobs=1)).theorems
    assert theorem.status == "proved"
    faults = {(e["method"], e["message"][:17]) for e in events if e["event"] == "method_failed"}
    assert faults == {(method, "ZeroDivisionError")}
