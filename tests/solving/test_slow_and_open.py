"""The rule for slow proofs, and what an open result says, on the real provers."""

from pathlib import Path

import pytest

from agent.graph.results import Closed
from agent.record.result import Status
from agent.record.summary import print_summary
from agent.settings import Settings
from agent.solving import document
from agent.supervisor import Found, Unfinished
from tests.conftest import need

pytestmark = pytest.mark.anyio

SLOW = {
    "Slow.lean": """theorem loops (a b : Nat) : a + b = b + a := by
  iterate 10000 sleep 50
theorem ends : ∃ n : Nat, n * n = 1369 := by
  sleep 700; exact ⟨37, rfl⟩
""",
    "Slow.thy": """theory Slow imports Main begin
lemma loops: "(a::nat) + b = b + a" by (sleep 600)
lemma ends: "\\<exists>n::nat. n * n = 1369" by (sleep 0.7) (rule exI[of _ 37], simp)
end
""",
}


@pytest.mark.parametrize("name", SLOW)
async def test_slow_proof_goes_only_for_a_faster_one(solve, provers, name, tmp_path, monkeypatch):
    async def search(theorem, *_):
        proof = "omega" if name.endswith(".lean") else "by simp"
        if theorem.target.name == "loops":
            return Found({theorem.target.sites[0]: Closed(proof)})
        return Unfinished("nothing found", {})

    need(Path(name).suffix)
    monkeypatch.setattr((await provers.for_file(Path(name)))._patience, "first", 0.4)
    monkeypatch.setattr(document, "search", search)
    result = await solve(name, text := SLOW[name])
    assert [(t.name, t.status) for t in result.theorems] == [("loops", Status.PROVED)]
    assert "counts as looping" in result.theorems[0].message
    assert result.exit_status == 0
    assert (tmp_path / name).read_text().endswith(text[text.index(" ends") :])


async def test_slow_proof_that_also_fails_is_not_waited_for(solve, provers, monkeypatch):
    searches = []

    async def search(theorem, *_):
        searches.append(theorem.target.name)
        return Unfinished("nothing found", {})

    need(".thy")
    prover = await provers.for_file(Path("Doomed.thy"))
    monkeypatch.setattr(prover._patience, "first", 0.4)
    monkeypatch.setattr(document, "search", search)
    monkeypatch.setattr(prover, "examine", None)  # The wait would call it.
    text = (
        'theory Doomed imports Main begin\nlemma t: "P (x::nat)"\nproof -\n'
        '  have "x = x" by (sleep 600)\n  show ?thesis by (rule zzz_qqq)\nqed\nend\n'
    )
    result = await solve("Doomed.thy", text)
    assert searches == ["t"]
    assert [theorem.status for theorem in result.theorems] == [Status.OPEN]


@pytest.mark.parametrize(
    ("name", "text", "place", "words"),
    [
        (
            "Open.lean",
            "theorem t (p q : Prop) (α : p) : q := by\n  have := α; exact zzz_qqq α\n",
            (2, 20),
            "zzz_qqq",
        ),
        (
            "Open.thy",
            'theory Open imports Main begin\nlemma t: "P (x::nat)"\nproof -\n'
            '  have "x = x" by simp\n  show ?thesis by (rule zzz_qqq)\nqed\nend\n',
            (5, 16),
            "zzz_qqq",
        ),
    ],
)
async def test_open_result_has_errors_and_goals(solve, name, text, place, words, capsys):
    result = await solve(name, text, policy="direct")
    (theorem,) = result.theorems
    (error,) = theorem.errors
    assert (error.line, error.column) == place and words in error.message
    assert theorem.goals
    print_summary(result, Settings(), ["proof-agent"])
    assert f"{name}:{place[0]}:{place[1]}: " in capsys.readouterr().out


async def test_open_result_says_what_was_tried(solve_toys):
    result = await solve_toys({"A": "theorem t: a := sorry\n"})
    assert result.theorems[0].tried == ["quick automation: auto"]
