import difflib

from hypothesis import given
from hypothesis import strategies as st

from agent.budget import Usage
from agent.record.next_command import line_after
from agent.record.result import FileResult, RunResult, TheoremResult
from agent.record.summary import print_summary
from agent.settings import Settings


def diff(old, new):
    return "\n".join(difflib.unified_diff(old, new, lineterm=""))


def test_an_open_theorem_gets_its_goals_and_a_command_for_its_new_line(capsys):
    changed = diff(["a", "sorry", "b", "sorry"], ["a", "one", "two", "b", "sorry"])
    theorem = TheoremResult(
        name="[b]\x1b[2J", file="my T.thy", line=3, status="open", goals=[r"\<forall>x. [x]"]
    )
    file = FileResult(file="my T.thy", output="my T.thy", diff=changed)
    result = RunResult(run="r", seconds=1, theorems=[theorem], files=[file], usage=Usage())
    settings = Settings(
        model="m", timeout=120, max_cost=2, price=(1, 4), session="HOL-Library", in_place=True
    )
    print_summary(result, settings, ["proof-agent"])
    shown = capsys.readouterr().out
    assert "my T.thy:3: [b]\ufffd[2J" in shown
    assert "∀x. [x]" in shown
    assert (
        "Next: proof-agent solve 'my T.thy' --line 4 --samples 32 --max-calls 256 "
        "--timeout 480 --model m --max-cost 2.0 --session HOL-Library --price 1,4 --in-place"
    ) in shown


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=12))
def test_an_untouched_line_is_found_again(proofs):
    old, new = [], []
    for n, (removed, added) in enumerate(proofs):
        old += [f"lemma {n}", *(f"-- old {n} {i}" for i in range(removed))]
        new += [f"lemma {n}", *(f"++ new {n} {i}" for i in range(added))]
    for head in (line for line in old if line.startswith("lemma")):
        assert line_after(diff(old, new), old.index(head) + 1) == new.index(head) + 1


def test_the_next_command_asks_no_more_of_a_model_that_has_failed_and_keeps_the_options(capsys):
    theorem = TheoremResult(name="t", file="T.thy", line=3, status="open")
    files = [FileResult(file="T.thy", output="out.thy")]
    result = RunResult(
        run="r", seconds=1, theorems=[theorem], files=files, usage=Usage(), unavailable="lost"
    )
    settings = Settings(model="command:m", samples=2, max_calls=5, timeout=1, jobs=3, reuse=False)
    print_summary(result, settings, ["proof-agent"])
    assert (
        "--samples 2 --max-calls 5 --timeout 4 --model command:m --jobs 3 --no-reuse\n"
    ) in capsys.readouterr().out
