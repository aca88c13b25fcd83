"""From a server's reply to a checked proof."""

import pytest

from tests.policies.problems import ISABELLE, LEAN
from tests.scripted import Raw, asked, refusal, scripted

pytestmark = pytest.mark.anyio

CODE = f"```lean4\n{LEAN.proof}\n```"
WHOLE_FILE = f"import Mathlib\n\ntheorem roots : True := by\n  {LEAN.proof}\n\n#check roots\n"


async def theorem_of(solve, server, problem=LEAN, **options):
    options = {"policy": "direct", "samples": 1, **server.options, **options}
    return (await solve(problem.file, problem.text, **options)).theorems[0]


@pytest.mark.parametrize(
    "answer",
    [
        f"<think>```lean4\nomega\n```</think>Here it is:\n{CODE}\nHope that helps.",
        {"message": {"content": None, "reasoning_content": f"So:\n{CODE}"}},
        {"message": {"content": [{"type": "text", "text": CODE}]}},
        f"```lean4\nomega\n```\nNo, rather:\n```lean4\n{WHOLE_FILE}```",
    ],
    ids=["tags", "null content", "parts", "a changed file"],
)
async def test_each_form_of_answer_ends_in_a_checked_proof(solve, answer):
    with scripted(lambda *_: answer) as server:
        theorem = await theorem_of(solve, server)
    assert (theorem.status, theorem.proof) == ("proved", LEAN.proof)


async def test_a_server_with_every_quirk_still_gives_a_checked_proof(solve):
    faults = [Raw(200, b"garbage"), Raw(429, {}, {"retry-after-ms": "1"})]

    def quirk(request):
        if request.n > 1 or "temperature" in request.body:
            return refusal(400, "unsupported", param="n" if request.n > 1 else "temperature")
        if "max_tokens" in request.body:
            return refusal(400, "use max_completion_tokens")
        return faults.pop() if faults else None

    def edit(reply):
        reply["usage"] = {"prompt_tokens": 1}

    with scripted(lambda *_: CODE, quirk=quirk, edit=edit, listing=Raw(404)) as server:
        theorem = await theorem_of(solve, server, samples=2, model_jobs=1)
    assert (theorem.status, theorem.model_calls, faults) == ("proved", 2, [])


async def test_a_draft_that_is_cut_off_is_still_repaired(solve):
    cut = "  refine ⟨⟨37, rfl⟩, ⟨41, ?_⟩⟩\n  exact (Nat.mul_co"
    with scripted(lambda *_: {"text": cut, "finish_reason": "length"}) as server:
        theorem = await theorem_of(solve, server, policy="proofaug", api="completions")
    assert (theorem.status, "model" in theorem.by) == ("proved", True)


@pytest.mark.parametrize(
    ("problem", "answer"),
    [
        (
            LEAN,
            "lemma square (k m : Nat) (h : k * k = m) : ∃ n, n * n = m := ⟨k, h⟩\n"
            "theorem roots : Q := ⟨square 37 _ rfl, square 41 _ rfl⟩",
        ),
        (
            ISABELLE,
            'lemma square: fixes k :: nat assumes "k * k = m" shows "∃n. n * n = m"\n'
            "  using assms by blast\n"
            'lemma roots: "Q" by (rule conjI, rule square[of 37], simp, rule square[of 41], simp)',
        ),
    ],
    ids=["lean", "isabelle"],
)
async def test_a_helper_lemma_checks_as_a_local_step(solve, problem, answer):
    with scripted(lambda *_: answer) as server:
        theorem = await theorem_of(solve, server, problem, helpers=False)
    assert theorem.status == "proved"
    assert "have square" in theorem.proof


async def test_the_prompt_has_the_comment_and_the_definitions_that_the_goal_reaches(solve):
    text = "def far := 1\ndef near := 2\n/-- It is two. -/\ntheorem t : near = 2 := by\n  sorry\n"
    with scripted(lambda *_: "rfl") as server:
        await solve("T.lean", text, policy="direct", samples=1, **server.options)
    problem = "def near := 2\n\n/- It is two. -/\ntheorem t : near = 2 := by"
    assert asked(server.prompts[0]).strip() == f"lean4\n{problem}"


async def test_no_more_than_max_calls_are_asked_for(solve):
    with scripted(lambda *_: "omega") as server:
        theorem = await theorem_of(solve, server, samples=8, max_calls=3)
    assert (theorem.model_calls, [request.n for request in server.requests]) == (3, [3])


async def test_a_lemma_of_an_earlier_run_is_offered_where_it_looks_relevant(solve):
    with scripted(lambda *_: LEAN.proof) as server:
        await theorem_of(solve, server)
        for statement in "∃ n : Nat, n * n = 4", "List.reverse [true] ≠ []":
            text = f"theorem t : {statement} := sorry\n"
            await solve("T.lean", text, policy="direct", samples=1, **server.options)
    assert [LEAN.proof in prompt for prompt in server.prompts] == [False, True, False]


async def test_a_run_replays_without_its_model(solve):
    with scripted(lambda _, sample: ["omega", CODE][sample]) as server:
        first = await theorem_of(solve, server, samples=2, reuse=False)
    options = {"model": "replay:latest", "base_url": None}
    again = await theorem_of(solve, server, samples=2, reuse=False, **options)
    assert (again.status, again.proof, again.usage) == ("proved", first.proof, first.usage)


async def test_a_hole_inside_the_users_proof_is_shown_in_its_place(solve):
    text = LEAN.text.replace("by\n  sorry", "And.intro sorry ⟨41, rfl⟩")
    with scripted(lambda *_: LEAN.root_of_1369) as server:
        result = await solve(LEAN.file, text, policy="direct", samples=1, **server.options)
    assert result.theorems[0].status == "proved"
    assert text.partition(" sorry")[0] + "\n```" in server.prompts[0]
    assert asked(server.prompts[0]).strip() == "⊢ ∃ n, n * n = 1369"
