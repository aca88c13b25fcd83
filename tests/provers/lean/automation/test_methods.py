"""What the deep round takes from the imports."""

import pytest

from agent.provers.interface import Advanced, Effort
from agent.provers.outline import Step
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio


async def test_an_imported_theorem_that_shares_the_goals_constants_closes_it(provers, tmp_path):
    need(".lean")
    path = tmp_path / "Library.lean"
    path.write_text("theorem t (n m : Nat) : Nat.gcd n m * Nat.lcm n m < n * m + 1 := by sorry\n")
    async with (await provers.for_file(path)).open(Source.read(path)) as document:
        state = document.targets[0].sites[0].state
        candidates = await document.advisor.candidates(state, Effort.DEEP, "", frozenset())
        citing = [r for c in candidates for r in await c.recipes() if "[Nat.gcd_mul_lcm]" in r.text]
        outcome = await document.session.step(state, Step((citing[0].text,)), 30)
    assert isinstance(outcome, Advanced)
    assert outcome.state.done
