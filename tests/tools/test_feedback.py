"""What the model is shown, before its first answer and after a wrong one."""

import pytest

from tests.scripted import scripted

pytestmark = pytest.mark.anyio

# No automation finds these factors.
PRODUCT = 1000003 * 1000033
LEAN = f"""\
def big := {PRODUCT}
theorem big_pos : 0 < big := by decide
theorem t : ∃ a b : Nat, a * b = big ∧ 1 < a ∧ 1 < b := by
  sorry
"""
LEAN_WRONG = """\
theorem factors : ∃ a b : Nat, a * b = big ∧ 1 < a ∧ 1 < b := by
  have easy : 1 < 2 := by
    exact first_unknown
  exact second_unknown

theorem fine : True := trivial

theorem t : ∃ a b : Nat, a * b = big ∧ 1 < a ∧ 1 < b := by
  have := fine
  exact factors
"""
ISABELLE = f"""\
theory T imports Main begin
datatype 'a box = Box 'a
fun big :: "'a box => nat" where "big _ = {PRODUCT}"
definition far :: nat where "far = 1"
lemma big_pos: "0 < big x" by simp
lemma t: "EX a b. a * b = big (map_box f x) & 1 < a & 1 < b"
  sorry
end
"""
ISABELLE_WRONG = """\
lemma factors: "EX a b. a * b = big y & 1 < a & 1 < b"
proof -
  have easy: "1 < (2::nat)" by (rule first_unknown)
  show ?thesis by (rule second_unknown)
qed
lemma fine: "True" by simp

lemma t: "EX a b. a * b = big (map_box f x) & 1 < a & 1 < b"
  using fine by (intro factors)
"""
CASES = {
    "T.lean": (
        LEAN,
        LEAN_WRONG,
        "exact ⟨1000003, 1000033, by decide⟩",
        [
            "def big :=",
            "theorem big_pos : 0 < big\n",
            "The prover is Lean 4.",
            "omega",
            "lack aesop",
        ],
    ),
    "T.thy": (
        ISABELLE,
        ISABELLE_WRONG,
        "by (rule exI[of _ 1000003], rule exI[of _ 1000033]) simp",
        ["datatype 'a box", "fun big ::", 'lemma big_pos: "0 < big x"\n', "is Isabelle", "sos"],
    ),
}


@pytest.mark.parametrize("name", CASES)
async def test_the_model_sees_the_source_and_then_each_error_at_its_line(solve, name):
    text, wrong, right, shown = CASES[name]
    answers = [right, wrong]
    with scripted(lambda *_: f"```\n{answers.pop()}\n```") as server:
        result = await solve(name, text, jobs=1, timeout=200, **server.options)
    assert (result.exit_status, server.calls) == (0, 2)
    first, second = server.prompts
    for part in *shown, "You may write lemmas and definitions":
        assert part in first
    assert "ctor_" not in first and "far" not in first
    told = second.partition("Why it failed:")[2]
    assert wrong in second
    places = [told.index(part) for part in ("Line 3", "first_unknown", "Line 4", "second_unknown")]
    assert places == sorted(places)
    assert told.count("The goal there:") == 2
    assert "These check as they are written: `fine`" in told


def claim(product):
    return f"∃ a b : Nat, a * b = {product} ∧ 1 < a ∧ 1 < b"


BOTH = f"theorem t : ({claim(PRODUCT)}) ∧ {claim(1000037 * 1000039)} := by\n  sorry\n"
FIRST = f"theorem one : {claim(PRODUCT)} := by\n  exact ⟨1000003, 1000033, by decide⟩\n\n"
SECOND = f"theorem other : {claim(1000037 * 1000039)} := by\n  {{}}\n\n".format
JOINED = BOTH.replace("sorry", "exact ⟨one, other⟩")
FACTORS = "exact ⟨1000037, 1000039, by decide⟩"


async def test_a_later_answer_may_cite_the_helpers_of_an_earlier_one(solve, monkeypatch):
    monkeypatch.setattr("agent.policies.auto._REPAIR_SECONDS", 0)
    answers = [FIRST + SECOND("exact nope") + JOINED, SECOND(FACTORS) + JOINED]
    with scripted(lambda *_: f"```lean\n{answers.pop(0)}```") as server:
        (theorem,) = (await solve("T.lean", BOTH, samples=2, **server.options)).theorems
    assert (theorem.status, theorem.model_calls, theorem.helpers) == ("proved", 2, ["one", "other"])


async def test_a_helper_that_is_only_stated_goes_to_a_child(solve):
    own = SECOND(FACTORS).replace("other", "t_part") + SECOND("exact t_part")
    answers = [FIRST + SECOND("sorry") + JOINED, own]
    with scripted(lambda *_: f"```lean\n{answers.pop(0)}\n```") as server:
        (theorem,) = (await solve("T.lean", BOTH, samples=2, **server.options)).theorems
    assert (theorem.status, theorem.model_calls, theorem.depth) == ("proved", 2, 1)
    assert theorem.helpers == ["one", "t_part", "other"]
