"""What every back end has to do, on the real provers."""

from dataclasses import dataclass

import anyio
import pytest

from agent.provers.interface import Advanced, Effort, Failed, TimedOut
from agent.provers.outline import Step
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio


@dataclass
class Dialect:
    name: str
    text: str
    closes: str
    fails: str
    loops: str
    nested: str
    runs_code: str


ISABELLE = Dialect(
    "Contract.thy",
    """theory Contract imports Main begin
lemma good: "rev [] = []" by simp
lemma swap: "(a::nat) + b = b + a"
  sorry
end
""",
    closes="by simp",
    fails="by (rule refl)",
    loops="by (sleep 60)",
    nested='proof -\n  have h: "a = a" by simp\n  show ?thesis by simp\nqed',
    runs_code="by (tactic \\<open>all_tac\\<close>)",
)
LEAN = Dialect(
    "Contract.lean",
    """theorem good : ([] : List Nat).reverse = [] := by simp
theorem swap (a b : Nat) : a + b = b + a := by
  sorry
""",
    closes="omega",
    fails="exact Nat.le_refl a",
    loops="sleep 60000",
    nested="have h : a = a := by\n  rfl\nomega",
    runs_code="run_tac pure ()",
)


@pytest.fixture(
    scope="module",
    params=["isabelle", "isabelle over use_theories", "lean", "lean over its server"],
)
async def opened(request, provers, provers_with_no_repl, theories_provers, tmp_path_factory):
    dialect = LEAN if request.param.startswith("lean") else ISABELLE
    path = tmp_path_factory.mktemp("contract") / dialect.name
    need(path.suffix)
    path.write_text(dialect.text)

    slow = {
        "isabelle over use_theories": theories_provers,
        "lean over its server": provers_with_no_repl,
    }
    prover = await slow.get(request.param, provers).for_file(path)
    async with prover.open(Source.read(path)) as document:
        yield dialect, prover, document, document.targets[0].sites[0]


async def test_only_the_hole_is_a_target(opened):
    _, _, document, site = opened
    assert [target.name for target in document.targets] == ["swap"]
    assert site.draft is None
    assert document.examination.faults == ()


async def test_a_step_closes_or_fails_and_leaves_its_state_as_it_was(opened):
    dialect, _, document, site = opened
    assert isinstance(await document.session.step(site.state, Step((dialect.fails,)), 20), Failed)
    outcome = await document.session.step(site.state, Step((dialect.closes,)), 20)
    assert isinstance(outcome, Advanced)
    assert outcome.state.done


async def test_a_looping_step_times_out_and_the_next_one_runs(opened):
    dialect, _, document, site = opened
    assert isinstance(
        await document.session.step(site.state, Step((dialect.loops,)), 0.5), TimedOut
    )
    assert isinstance(
        await document.session.step(site.state, Step((dialect.closes,)), 20), Advanced
    )


async def test_a_cancelled_step_does_not_spoil_the_next(opened):
    dialect, _, document, site = opened
    with anyio.move_on_after(0.3):
        await document.session.step(site.state, Step((dialect.loops,)), 2)
    assert isinstance(
        await document.session.step(site.state, Step((dialect.closes,)), 20), Advanced
    )


async def test_an_outline_renders_as_it_was_written_and_its_claims_have_slots(opened):
    dialect, _, document, site = opened
    block = await document.syntax.outline(dialect.nested)
    assert document.syntax.render(block) == dialect.nested
    state, slots = site.state, []
    for step in block.steps:
        assert not state.done
        outcome = await document.session.step(state, step, 20)
        state, slots = outcome.state, [*slots, *outcome.slots]
    assert state.done
    assert "a = a" in (await document.session.describe(slots[0])).text


async def test_text_that_runs_code_is_refused(opened):
    dialect, _, document, site = opened
    block = await document.syntax.outline(dialect.runs_code)
    outcome = await document.session.step(site.state, block.steps[0], 20)
    assert isinstance(outcome, Failed)


async def test_the_first_round_of_automation_closes_a_plain_goal(opened):
    _, _, document, site = opened
    for candidate in await document.advisor.candidates(site.state, Effort.QUICK, "", frozenset()):
        outcome = await document.session.step(site.state, Step((candidate.offer.text,)), 20)
        if isinstance(outcome, Advanced) and outcome.state.done:
            return
    pytest.fail("no method closed it")


async def test_an_examination_tells_a_proof_from_a_hole_and_from_a_failure(opened):
    dialect, prover, document, site = opened
    target = document.targets[0]

    async def examined(proof):
        examination = await prover.examine(
            document.source.patched([document.syntax.place(site, proof)])
        )
        return next(d for d in examination.declarations if d.id == target.id)

    proved, holed = await examined(dialect.closes), await examined(None)
    assert (proved.error, proved.holes, proved.axioms) == (None, (), ())
    assert holed.holes == (target.id,)
    assert proved.meaning == holed.meaning
    assert (await examined(dialect.fails)).error
