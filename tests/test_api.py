import pytest

import agent
from agent.api import Options
from agent.settings import Settings
from tests.conftest import need

pytestmark = pytest.mark.anyio


def test_the_options_are_the_settings_and_each_public_name_exists():
    assert Options.__optional_keys__ == Settings.model_fields.keys()
    assert [getattr(agent, name).__name__ for name in agent.__all__] == agent.__all__


async def test_the_blocking_twin_works_inside_a_running_loop(tmp_path):
    need(".lean")
    events = []
    result = agent.prove(
        "def twice (n : Nat) := n + n\ntheorem t (n : Nat) : twice n = 2 * n",
        prover="lean",
        runs_dir=tmp_path,
        jobs=1,
        on_event=events.append,
    )
    assert (result.name, result.status) == ("t", agent.Status.PROVED)
    assert events[-1]["event"] == "run_ended"


async def test_errors_come_out_plain(tmp_path):
    with pytest.raises(agent.BadInput, match="Check the path"):
        await agent.solve_async(tmp_path / "Nothing.lean")
    with pytest.raises(agent.BadInput, match="Check the path"):
        agent.check(tmp_path / "Nothing.lean")
    with pytest.raises(agent.BadInput, match="Did you mean timeout"):
        agent.solve("T.lean", timout=3)
    with pytest.raises(agent.BadInput, match="Choose isabelle or lean"):
        agent.prove("t", prover="rocq")


def test_a_workspace_answers_one_question_after_another(tmp_path):
    need(".lean")
    file, text = tmp_path / "T.lean", "theorem t (n : Nat) : n + 0 = n := by\n  sorry\n"
    with agent.workspace(runs_dir=tmp_path, jobs=1) as warm:
        assert warm.try_steps(file, 2, "rfl", text=text).proof == "rfl"
        with pytest.raises(agent.BadInput, match="saved file"):
            warm.solve(file, text=text, in_place=True)
        assert warm.repair(file, "omega", text=text).theorems[0].proof == "omega"
