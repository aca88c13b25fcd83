import json
import signal
import sys
from subprocess import PIPE, Popen

import anyio
import pytest

from agent.errors import BadInput
from agent.evaluation.probe.attempt import Part
from agent.evaluation.probe.raters import rating_in
from agent.evaluation.probe.request import Design, earlier_request, new_request
from agent.evaluation.probe.result import Record, by_prover, summarise
from agent.evaluation.probe.run import run_probe
from agent.evaluation.probe.theorems import WIEDIJK, read_theorems
from agent.record.folder import RunFolder
from agent.settings import Settings
from tests.conftest import need
from tests.scripted import MODEL, refusal, scripted

pytestmark = pytest.mark.anyio

CIRCLE = {"name": "Area of a {{ Circle }}", "expected_items": ["measure"], "provers": ["Lean"]}


def numbered(label):
    """A model each of whose answers is like no other."""
    numbers = iter(range(1, 1000))
    return lambda prompt, sample: f"{label} {next(numbers)}"


def approving(prompt, sample):
    return "Sound.\nRating: 1"


def probe(tmp_path, rows, server, judge, design=(), **settings):
    (path := tmp_path / "list.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    design = Design(theorems=path, judge="judge", judge_url=judge.url, **dict(design))
    usual = {"temperature": 0.7, "jobs": 1, "runs_dir": tmp_path / "runs", **server.options}
    return run_probe(new_request(design, Settings(**usual | settings)), None, print)


def resumed(tmp_path, **changes):
    folder = RunFolder.find("latest", tmp_path / "runs", "probe")
    return run_probe(earlier_request(folder, changes), folder, print)


def said(request, role):
    return [m["content"] for m in request.body["messages"] if m["role"] == role]


async def test_a_0_gets_two_warmer_follow_ups_and_then_the_fallback(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key of OpenAI")
    monkeypatch.setenv("JUDGE_API_KEY", "key of the judge")

    def verdict(prompt, sample):
        good = "proof to rate" not in prompt or "other 4" in prompt
        return "Sound.\nRating: 1" if good else "Too vague.\nRating: 0"

    with scripted(numbered("own")) as own, scripted(numbered("other")) as other:  # noqa: SIM117
        with scripted(verdict) as judge:
            design = {"fallback": "other", "fallback_url": other.url}
            result = await probe(tmp_path, [CIRCLE], own, judge, design)
    record = json.loads((tmp_path / result.run / "records.jsonl").read_text())
    assert {name: record[name] for name in [*record][1:6]} == {
        "theorem_name": CIRCLE["name"],
        "expected_items": ["measure"],
        "statement": [[1, "Sound."]],
        "items": [[1, "Sound."]],
        "proof": [[0, "Too vague."]] * 3 + [[1, "Sound."]],
    }
    assert record["model_labelled"] and result.finished
    assert "model-labelled, by judge" in (tmp_path / result.run / "summary.md").read_text()

    assert [r.body["temperature"] for r in own.requests] == [0.7] * 4 + [0.8] * 2 + [0.9] * 2
    assert said(own.requests[-1], "assistant") == [f"own {n}" for n in range(1, 8)]
    assert "mathematician" in said(own.requests[0], "system")[0]
    assert CIRCLE["name"] in own.prompts[0] and "skeleton" in own.prompts[2]
    assert ["Too vague." in prompt for prompt in own.prompts[3:]] == [0, 1, 0, 1, 0]
    assert said(other.requests[-1], "assistant") == ["other 1", "other 2", "other 3"]
    assert other.prompts == own.prompts[:4]
    assert "measure" in judge.prompts[1] and not any("measure" in p for p in own.prompts)
    keys = [server.requests[0].key for server in (own, other, judge)]
    assert keys == ["none", "none", "key of the judge"]
    assert result.usage.model_calls == own.calls + other.calls + judge.calls == 18


async def test_a_person_stops_and_goes_on_and_no_answer_is_asked_for_twice(tmp_path):
    (tmp_path / "names.txt").write_text("One\nTwo\n")

    async def rate(typed, *arguments):
        command = [sys.executable, "-m", "agent", "probe", "--json", *arguments]
        done = await anyio.run_process(command, input=typed, cwd=tmp_path, check=False)
        return done.returncode, json.loads(done.stdout), done.stderr.decode()

    with scripted(numbered("\x1b[2J answer")) as server:
        options = "names.txt", "--model", MODEL, "--base-url", server.url
        status, first, shown = await rate(b"maybe\n0\n0 no hypothesis\n1\nq\n", *options)
        assert (status, server.calls, first["summary"]["parts"]["items"]["rated"]) == (1, 3, 0)
        assert "answer 3" in shown and "\x1b" not in shown
        command = [sys.executable, "-m", "agent", "probe", "--resume", "latest"]
        with Popen(command, cwd=tmp_path, stdin=PIPE, stderr=PIPE) as waiting:
            next(line for line in waiting.stderr if line.startswith(b"Type 1"))
            waiting.send_signal(signal.SIGINT)
            assert waiting.wait(60) == 130
        status, result, shown = await rate(b"1 fine\r\n" * 5, "--resume", "latest")
    assert (status, server.calls, result["usage"]["model_calls"]) == (0, 9, 9)
    assert "answer 3" in shown and server.requests[0].body["temperature"] == 0.7
    one = result["records"][0]
    assert (one["statement"], one["items"]) == ([[0, "no hypothesis"], [1, ""]], [[1, "fine"]])
    assert not one["model_labelled"]


async def test_a_lost_answer_a_cap_or_a_mute_judge_is_no_0(tmp_path):
    with scripted(numbered("own")) as own, scripted(lambda prompt, sample: "Hm.") as judge:
        results = [await probe(tmp_path, [CIRCLE], own, judge, max_tokens=10)]
        own.quirk = lambda request: refusal(400, "down")
        results.append(await resumed(tmp_path, max_tokens=10**6))
        own.quirk = lambda request: None
        results.append(await resumed(tmp_path))
        assert [(r.finished, r.records[0].statement) for r in results] == [(False, [])] * 3
        judge.script = approving
        result = await resumed(tmp_path, judge="better")
    assert (result.finished, result.judges, own.calls) == (True, ["better"], 4)
    assert result.usage.model_calls == len(own.requests) + len(judge.requests) == 11
    with pytest.raises(BadInput, match="would change `temperature`"):
        resumed(tmp_path, temperature=0.1)


async def test_a_long_conversation_keeps_its_statement_for_a_base_model_too(tmp_path):
    answer = numbered("word " * 100)
    with scripted(answer) as own, scripted(approving) as judge:
        options = {"api": "completions", "context_tokens": 900, "answer_tokens": 100}
        await probe(tmp_path, [CIRCLE], own, judge, **options)
    assert [f"  {n}\n" in own.prompts[-1] for n in (1, 2, 3)] == [True, False, True]
    assert own.prompts[-1].endswith("Answer:")


async def test_a_formal_statement_gets_a_rating_that_the_prover_checked(tmp_path):
    need(".lean")
    rows = [
        {"name": "True", "formal_statement": "theorem t (n : Nat) : n < n + 1 :="},
        {"name": "Hard", "formal_statement": "theorem t : ∃ n, n = 3 :=", "proposal": "⟨3, rfl⟩"},
        {"name": "Ill", "formal_statement": "theorem t : nothing 1 :="},
        {"name": "Words"},
    ]
    with scripted(lambda prompt, sample: "by omega") as own, scripted(approving) as judge:
        result = await probe(tmp_path, rows, own, judge, policy="direct", samples=1)
    assert [[score for score, _ in r.formal] for r in result.records] == [[1], [0], [], []]
    assert "nothing" in result.records[2].formal_error
    proof = tmp_path / result.run / result.records[0].formal[0][1].rpartition(": ")[2]
    assert "omega" in proof.read_text()
    assert result.usage.model_calls == own.calls + judge.calls


def test_the_summary_gives_the_papers_figures():
    """Of its 50 theorems, 3 statements, 1 list of items and 16 proofs failed at first."""

    def ratings(failures):
        return [(0, "wrong")] * failures + [(1, "")] * (failures < 4)

    proofs = [1] * 6 + [2] * 4 + [3] * 4 + [4] * 2 + [0] * 34
    records = [
        Record(
            theorem_name=str(n),
            statement=ratings(n >= 47),
            items=ratings(n == 49),
            proof=ratings(failures),
            provers=["Isabelle"] * (n >= 6),
        )
        for n, failures in enumerate(proofs)
    ]
    unrated = Record(theorem_name="later", statement=[], items=[], proof=[], finished=False)
    summary = summarise([*records, unrated])
    assert [part.share.value for part in summary.parts.values()] == [0.94, 0.98, 0.68]
    assert summary.mean == pytest.approx((0.94 + 0.98 + 0.68) / 3)
    proof = summary.parts[Part.PROOF]
    assert (proof.rated, proof.first, proof.with_follow_ups, proof.with_fallback) == (
        50,
        34,
        44,
        48,
    )
    isabelle = by_prover(records)["Isabelle"]
    assert (isabelle.theorems, isabelle.parts[Part.PROOF].with_fallback) == (44, 42)


@pytest.mark.parametrize(
    ("reply", "rating"),
    [
        ("**Reason:** Sound.\n\n**Rating: 1**", (1, "Sound.")),
        ("Rating: 0\r\nIt is circular.", (0, "It is circular.")),
        ("It fails for x = 1. Rating: 0.", (0, "It fails for x = 1.")),
        ("It is good.\nRating: 10", None),
        ("Rating: 0", None),
        ("It says:\nRating: 1\nBut no.\nRating: 0", None),
        ('End with "Rating: 1" or "Rating: 0".', None),
    ],
)
def test_a_judge_has_to_give_one_verdict(reply, rating):
    found = rating_in(reply, "judge")
    assert (found and (found.score, found.reason)) == rating


def test_the_default_list_is_wiedijks():
    theorems = read_theorems(WIEDIJK)
    assert len(theorems) == 100
    assert (theorems[8].name, theorems[8].provers) == ("The Area of a Circle", ("Lean",))
    assert (theorems[32].name, theorems[32].provers) == ("Fermat's Last Theorem", ())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.TXT", "\ufeffGödel\r\n\r\n  Pick's  Theorem "),
        ("list.jsonl", '\ufeff{"name": "Gödel"}\r\n\r\n{"theorem_name": "Pick\'s Theorem"}'),
    ],
)
def test_a_list_reads_the_same_however_it_is_saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert [t.name for t in read_theorems(tmp_path / name)] == ["Gödel", "Pick's Theorem"]


def test_a_prover_is_the_same_in_any_letter_case(tmp_path):
    rows = CIRCLE, {"name": "a", "provers": [" lean"]}
    (path := tmp_path / "list.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert [theorem.provers for theorem in read_theorems(path)] == [("Lean",)] * 2


def test_each_bad_row_is_named(tmp_path):
    rows = [CIRCLE, CIRCLE, {"name": "a", "provers": "Lean"}, {"name": "b", "provers": [1]}, {}]
    (path := tmp_path / "list.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(BadInput) as error:
        read_theorems(path)
    assert str(error.value).replace(f"{path}, ", "").splitlines()[:4] == [
        "line 2: it has the name of line 1",
        "line 3: its `provers` is not a list",
        "line 4: its `provers` is not text",
        "line 5: it has no `name`",
    ]
