import json
import re
import sys
import threading

import pytest

from tests.scripted import Raw, refusal, scripted
from tests.tools.test_feedback import PRODUCT

pytestmark = pytest.mark.anyio

# No automation finds the factors of these.
OTHER = 1000037 * 1000039
LEAN_CLAIM = "∃ a b : Nat, a * b = {} ∧ 1 < a ∧ 1 < b".format
ISABELLE_CLAIM = "EX a b :: nat. a * b = {} & 1 < a & 1 < b".format
LEAN = f"theorem t : {LEAN_CLAIM(PRODUCT)} := by\n  sorry\n"
RIGHT = "exact ⟨1000003, 1000033, by decide⟩"
PROVERS = {
    "T.lean": {
        "claim": LEAN_CLAIM,
        "lemma": "theorem {} : {} := by\n  {}\n\n".format,
        "file": "{}".format,
        "both": "({}) ∧ ({})".format,
        "join": "exact ⟨first, second⟩",
        "factors": "exact ⟨{}, {}, by decide⟩".format,
        "wrong": "exact Nat.comm_add",
        "known": "Nat.add_comm",
    },
    "T.thy": {
        "claim": ISABELLE_CLAIM,
        "lemma": 'lemma {}: "{}"\n  {}\n\n'.format,
        "file": "theory T imports Main begin\n{}end\n".format,
        "both": "({}) & ({})".format,
        "join": "by (rule conjI, rule first, rule second)",
        "factors": "by (rule exI[of _ {}], rule exI[of _ {}]) simp".format,
        "wrong": "by (rule rev_apend)",
        "known": "rev_append",
    },
}


@pytest.fixture(autouse=True)
def little_automation(monkeypatch):
    monkeypatch.setattr("agent.tools.operations.toolbox._CHECK_SECONDS", 0)
    monkeypatch.setattr("agent.tools.operations.toolbox._TRY_SECONDS", 0)
    monkeypatch.setattr("agent.policies.agent._MEANWHILE_SECONDS", 0)


def calling(*calls):
    made = [
        {"id": f"id{n}", "function": {"name": name, "arguments": given}}
        for n, (name, given) in enumerate(calls)
    ]
    for call in made:
        if isinstance(given := call["function"]["arguments"], dict):
            call["function"]["arguments"] = json.dumps(given)
    return Raw(200, {"choices": [{"message": {"tool_calls": made}}]})


def saying(text):
    return Raw(200, {"choices": [{"message": {"content": text}}]})


def playing(*turns):
    left = [*turns]
    return scripted(None, quirk=lambda request: left.pop(0))


def replies(request):
    """To the calls of its last turn."""
    messages = request.body["messages"]
    last = max(n for n, message in enumerate(messages) if message["role"] == "assistant")
    return [message["content"] for message in messages[last + 1 :]]


@pytest.mark.parametrize("name", PROVERS)
async def test_lemmas_are_kept_and_children_prove_the_rest_side_by_side(solve, name, tmp_path):
    p = PROVERS[name]
    one, other, lemma = p["claim"](PRODUCT), p["claim"](OTHER), p["lemma"]
    plan = lemma("first", one, p["wrong"]) + lemma("second", other, "sorry")
    plan += lemma("t", p["both"](one, other), p["join"])
    both_asked = threading.Barrier(2, timeout=60)
    root = [
        calling(("check", {"text": plan}), ("spawn", {"hint": "Factor it."})),
        calling(("try", {"steps": [p["wrong"], p["factors"](1000037, 1000039)], "goal": 2})),
    ]

    def play(request):
        opening = request.body["messages"][1]["content"]
        if "Factor it." not in opening:
            return root.pop(0)
        both_asked.wait()
        if re.search(r"(theorem|lemma) second", opening.split("```")[1]):
            return calling(("give_up", {"reason": "it looks prime"}))
        own = lemma("second", one, p["factors"](1000003, 1000033))
        cite = "exact second" if name == "T.lean" else "by (rule second)"
        return saying(f"```\n{own}{lemma('first', one, cite)}```")

    text, events = p["file"](lemma("t", p["both"](one, other), "sorry")), []
    options = {"policy": "agent", "timeout": 300, "reuse": False}
    with scripted(None, quirk=play) as server:
        result = await solve(name, text, events=events, **options, **server.options)
    (theorem,) = result.theorems
    assert (theorem.status, theorem.model_calls, theorem.depth) == ("proved", 4, 1)
    assert theorem.helpers == ["second2", "first", "second"]
    checked, spawned = replies(server.requests[-1])
    assert "In `first`:\nLine 2" in checked and p["known"] in checked and "Goal 2:" in checked
    assert "Goal 1: Proved" in spawned and "it looks prime" in spawned
    assert server.requests[-1].body["messages"][:2] == server.requests[0].body["messages"]
    assert [e["depth"] for e in events if e["event"] == "task_started"] == [0, 1, 1]

    if name == "T.lean":
        proved = (tmp_path / name).read_text()
        again = await solve(name, text, model=f"replay:{result.run}", **options)
        assert (again.usage, (tmp_path / name).read_text()) == (result.usage, proved)


async def test_a_text_that_repair_finishes_costs_one_call(solve, monkeypatch):
    monkeypatch.setattr("agent.tools.operations.toolbox._CHECK_SECONDS", 60)
    text = "theorem product : 1000003 * 1000033 = %d := by\n  nonsense\n\n" % PRODUCT  # noqa: UP031
    text += LEAN.replace("sorry", "exact ⟨1000003, 1000033, product, by ring, by decide⟩")
    with playing(calling(("check", {"text": text}))) as server:
        (theorem,) = (await solve("T.lean", LEAN, policy="agent", **server.options)).theorems
    assert (theorem.status, theorem.model_calls, theorem.helpers) == ("proved", 1, ["product"])


@pytest.mark.parametrize("native", [True, False])
async def test_code_beside_calls_is_checked_before_them(solve, native):
    code = f"```lean\n{LEAN.replace('sorry', 'exact nope')}```\n"
    first = calling(("goal", {})) if native else saying(f'{code}<call name="goal"/>')
    first.body["choices"][0]["message"].setdefault("content", code)
    with playing(first, saying(LEAN.replace("sorry", RIGHT))) as server:
        await solve("T.lean", LEAN, policy="agent", **server.options)
    assert "Line 2, `exact nope`" in "".join(replies(server.requests[-1]))


async def test_none_of_many_helpers_is_lost(solve):
    chain = "".join(f"def n{n + 1} := n{n}\n" for n in range(44))
    text = f"def n0 := 1000003\n{chain}" + LEAN.replace("sorry", RIGHT.replace("1000003", "n44"))
    with playing(saying(text)) as server:
        (theorem,) = (await solve("T.lean", LEAN, policy="agent", **server.options)).theorems
    assert (theorem.status, len(theorem.helpers)) == ("proved", 45)


async def test_a_lemma_is_replaced_alone_and_one_that_never_ends_is_no_proof(solve):
    lemma = f"theorem factors (n : Nat) : {LEAN_CLAIM(PRODUCT)} := by\n  {{}}\n\n".format
    texts = lemma("exact factors n") + LEAN.replace("sorry", "exact factors 0"), lemma(RIGHT)
    with playing(*(calling(("check", {"text": text})) for text in texts)) as server:
        (theorem,) = (await solve("T.lean", LEAN, policy="agent", **server.options)).theorems
    assert (theorem.status, theorem.proof) == ("proved", "exact factors 0")
    assert "In `factors`" in server.prompts[1] and "itself checks" in server.prompts[1]


async def test_wrong_calls_cost_only_their_turn_and_arguments_pass_the_fence(solve, tmp_path):
    code = f'run_tac IO.FS.writeFile "{tmp_path}/ran" ""'
    wrong = {
        "There is no tool `rm`": ("rm", {}),
        "malformed": ("check", '{"text": "exact'),
        "malformed or": ("check", "[1]"),
        "text: Missing": ("check", {"txt": "x"}),
        "Goal 7 is not open": ("try", {"steps": "simp", "goal": "7"}),
        "runs code": ("try", {"steps": [code]}),
        "it runs code": ("search", {"pattern": f"by {code}"}),
        "There is no `#eval`": ("declaration", {"names": ["#eval"]}),
        "not allowed": ("check", {"text": code}),
    }
    turns = calling(*wrong.values()), saying("Hmm."), Raw(200, b"{"), saying(RIGHT)
    with playing(*turns) as server:
        result = await solve("T.lean", LEAN, policy="agent", **server.options)
    assert (result.exit_status, result.usage.model_calls) == (0, 4)
    for expected, reply in zip(wrong, replies(server.requests[1]), strict=True):
        assert expected in reply
    assert "no tool call" in server.prompts[2] and not (tmp_path / "ran").exists()


async def test_a_model_that_never_stops_is_compacted_and_then_stopped(solve):
    def play(request):
        if "tools" in request.body:
            return refusal(400, '"auto" tool choice requires --enable-auto-tool-choice')
        return saying(f'{"On and on. " * 300}<call name="goal"></call>')

    options = {"samples": 2, "context_tokens": 6000, "answer_tokens": 100}
    with scripted(None, quirk=play) as server:
        result = await solve("T.lean", LEAN, policy="agent", **options, **server.options)
    assert (result.exit_status, result.usage.model_calls) == (1, 6)
    sent = [json.dumps(r.body["messages"], ensure_ascii=False) for r in server.requests]
    assert max(map(len, sent)) < 6000 * 2.5
    assert "were dropped" not in sent[2] and "were dropped" in sent[-1]
    assert "⊢ ∃ a b" in server.prompts[2] and "may be the last" in server.prompts[-1]


async def test_a_program_calls_tools_in_plain_text_and_is_replayed_so(solve, tmp_path):
    (program := tmp_path / "model.py").write_text(
        "import sys\n"
        "found = 'Nat.add_comm' in sys.stdin.read().partition('<result of=\"search\">')[2]\n"
        f"print('<call name=\"try\"><steps>{RIGHT}</steps></call>' if found else\n"
        "    '<call name=\"search\"><name>Nat.add comm</name></call>')\n",
        "utf-8",
    )
    options = {"reuse": False, "policy": "agent"}
    result = await solve("T.lean", LEAN, model=f"command:{sys.executable} {program}", **options)
    assert (result.exit_status, result.usage.model_calls) == (0, 2)
    again = await solve("T.lean", LEAN, model=f"replay:{result.run}", **options)
    assert (again.exit_status, again.usage) == (0, result.usage)
