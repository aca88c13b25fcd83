"""Helpers, on the real provers and each of their steppers."""

import re
from types import SimpleNamespace

import pytest

from agent.provers.helper import Helper
from agent.settings import Settings
from agent.solving.run import solve_files
from agent.source import Source
from agent.tools.helping import with_earlier
from tests.conftest import need
from tests.scripted import asked, scripted

pytestmark = pytest.mark.anyio

LEAN = """\
def hop : Nat → Nat → Nat
  | 0, a => a
  | n + 1, a => hop n (a + 2)

namespace Inner
def one := 1
end Inner

namespace Outer

-- About the first.
open Inner in
/-- Its doc comment. -/
protected theorem first (n : Nat) : hop n 0 = 2 * n * one := by
  sorry

theorem second (n : Nat) : hop n 1 = 2 * n + 1 := by
  sorry

theorem third (n : Nat) : hop n 2 = 2 * n + 2 := by
  sorry

theorem later (n : Nat) (h : hop n 3 = 5) : hop n 3 + 0 = 5 := by
  simp
  exact h

end Outer
"""
GENERAL = """\
theorem general (n a : Nat) : hop n a = 2 * n + a := by
  induction n generalizing a <;> simp [hop, *] <;> omega
"""
LEAN_ANSWERS = {
    "first": f"""\
import Mathlib
open Missing
{LEAN.partition("namespace Outer")[0]}
theorem unused : 1 = 1 := rfl

{GENERAL}
This is the key step.

theorem first (n : Nat) : hop n 0 = 2 * n * one := by
  simp [general, one]
""",
    "second": f"@[simp] {GENERAL}\ntheorem second (n : Nat) : hop n 1 = 2 * n + 1 := by simp\n",
    "third": """\
def twice : Nat → Nat
  | 0 => 0
  | n + 1 => twice n + 2

lemma general (n : Nat) : ∀ a, hop n a = twice n + a := by
  induction n <;> simp [hop, twice, *] <;> omega

@[simp] theorem needless : twice 0 = 0 := rfl

theorem id : ∀ n, twice n = 2 * n
  | 0 => rfl
  | n + 1 => by rw [twice, id n]; omega

theorem third (n : Nat) : hop n 2 = 2 * n + 2 := by
  rw [general, id]
""",
}

ISABELLE = """\
theory T imports Main begin

fun hop :: "nat => nat => nat" where "hop 0 a = a" | "hop (Suc n) a = hop n (a + 2)"

locale base = fixes b :: nat assumes zero: "b = 0"

(* About the first. *)
lemma (in base) first: "hop n b = 2 * n"
  sorry

context base begin

lemma second: "hop n 1 = 2 * n + 1"
  sorry

lemma later: "hop n 3 = 5 ==> hop n 3 + 0 = 5"
  by (simp (no_asm))

end

lemma third: "hop n 2 = 2 * n + 2"
  sorry

end
"""
HOP = 'general{}: "hop n a = 2 * n + a"\n  by (induction n arbitrary: a) auto\n\n'
ISABELLE_ANSWERS = {
    "first": f"""{ISABELLE.partition("(*")[0]}lemma unused: "1 = 1" by simp

lemma {HOP.format("")}lemma (in base) first: "hop n b = 2 * n"
  by (simp add: general zero)
end
""",
    "second": f'lemma {HOP.format(" [simp]")}lemma second: "hop n 1 = 2 * n + 1" by simp',
    "third": """\
fun rev :: "nat => nat" where "rev 0 = 0" | "rev (Suc n) = rev n + 2"

lemma general: "hop n a = rev n + a"
  by (induction n arbitrary: a) auto

lemma append_assoc: "rev n = 2 * n"
  by (induction n) auto

lemma third: "hop n 2 = 2 * n + 2"
  by (simp add: general append_assoc)
""",
}


def by_theorem(answers):
    def script(prompt, sample):
        return f"```\n{answers[re.findall(r'(first|second|third) ?[:(]', asked(prompt))[-1]]}\n```"

    return script


@pytest.fixture
def solve_with(tmp_path):
    async def solve(provers, name, text, **settings):
        need((path := tmp_path / name).suffix)
        path.write_text(text)
        defaults = {"jobs": 1, "timeout": 200, "in_place": True, "runs_dir": tmp_path / "runs"}
        result = await solve_files([path], Settings(**defaults | settings), provers, [])
        return result, path.read_text()

    return solve


@pytest.fixture(params=["repl", "server"])
def lean_provers(request, provers, provers_with_no_repl):
    return provers if request.param == "repl" else provers_with_no_repl


async def test_leans_helpers_stand_above_their_theorem_once_and_hide_nothing(
    solve_with, lean_provers
):
    with scripted(by_theorem(LEAN_ANSWERS)) as server:
        options = {"policy": "direct", "samples": 1, **server.options}
        result, text = await solve_with(lean_provers, "T.lean", LEAN, **options)
    assert result.exit_status == 0, [t.message for t in result.theorems]
    helpers = [theorem.helpers for theorem in result.theorems]
    assert helpers == [["general"], ["general"], ["twice", "general2", "id2"]]
    assert f"namespace Outer\n\nopen Inner in\n{GENERAL}\n-- About the first.\nopen Inner" in text
    assert "\n\nattribute [local simp] general in\ntheorem second" in text
    assert text.count("theorem general ") == 1
    assert not re.search("unused|needless|Missing|key step", text)


@pytest.mark.slow_on_any_release
async def test_isabelles_helpers_stand_above_their_theorem_once_and_hide_nothing(
    solve_with, isabelle_provers
):
    with scripted(by_theorem(ISABELLE_ANSWERS)) as server:
        options = {"policy": "direct", "samples": 1, **server.options}
        result, text = await solve_with(isabelle_provers, "T.thy", ISABELLE, **options)
    assert result.exit_status == 0, [t.message for t in result.theorems]
    helpers = [theorem.helpers for theorem in result.theorems]
    assert helpers == [["general"], ["general"], ["rev2", "general2", "append_assoc2"]]
    assert f"lemma (in base) {HOP.format('')}(* About the first. *)\n" in text
    assert "  supply general[simp]\n  by simp\n" in text
    assert text.count(" general:") == 1
    assert "unused" not in text


SMALL = (
    LEAN.partition("namespace Inner")[0] + "theorem first (n : Nat) : hop n 0 = 2 * n := sorry\n"
)
USE = "\ntheorem first (n : Nat) : hop n 0 = 2 * n := by\n  simp [general]\n"


async def test_a_later_run_takes_a_proof_with_its_helpers_from_the_store(solve_with, provers):
    with scripted(lambda *_: GENERAL + USE) as server:
        options = {"policy": "direct", "samples": 1, **server.options}
        _, first = await solve_with(provers, "T.lean", SMALL, **options)
    result, again = await solve_with(provers, "T.lean", SMALL, policy="direct")
    assert (result.theorems[0].by, result.theorems[0].helpers) == (["reuse"], ["general"])
    assert again == first


async def test_a_helper_takes_no_name_that_another_file_has(solve_with, provers, tmp_path):
    (tmp_path / "Use.lean").write_text("import T\ndef general := 1\ndef general2 := 2\n")
    (tmp_path / "draft").write_text(GENERAL + USE)
    result, text = await solve_with(provers, "T.lean", SMALL, drafts=[tmp_path / "draft"])
    assert (result.exit_status, result.theorems[0].helpers) == (0, ["general3"])
    assert "simp [general3]" in text


async def test_without_helpers_a_lemma_is_a_step_of_the_proof(solve_with, provers):
    with scripted(lambda *_: GENERAL + USE) as server:
        options = {"policy": "direct", "samples": 1, "helpers": False, **server.options}
        result, text = await solve_with(provers, "T.lean", SMALL, **options)
    assert (result.exit_status, result.theorems[0].helpers) == (0, [])
    assert "  have general (n a : Nat)" in text


@pytest.mark.parametrize(
    ("name", "text", "draft"),
    [
        ("T.lean", SMALL, GENERAL.replace("omega", "exact no_such_lemma") + USE),
        (
            "T.thy",
            ISABELLE.partition("locale")[0] + 'lemma first: "hop n 0 = 2 * n" sorry\nend\n',
            f"lemma {HOP.format('').replace('auto', '(auto simp: no_such_lemma)')}"
            'lemma first: "hop n 0 = 2 * n" by (simp add: general)',
        ),
    ],
    ids=["lean", "isabelle"],
)
async def test_a_helper_whose_own_proof_fails_is_repaired(
    solve_with, provers, tmp_path, name, text, draft
):
    (tmp_path / "draft").write_text(draft)
    result, text = await solve_with(provers, name, text, drafts=[tmp_path / "draft"])
    assert (result.exit_status, result.theorems[0].helpers) == (0, ["general"])
    assert "no_such_lemma" not in text


async def test_a_proof_by_recursion_is_taken_with_its_termination_hint(solve_with, provers):
    statement = "theorem first (n k : Nat) (h : k ≤ n) (P : Nat → Prop) (top : P n)\n"
    statement += "    (down : ∀ i, P (i + 1) → P i) : P k := by\n"
    proof = """\
  by_cases e : k = n
  · exact e ▸ top
  · exact down k (first n (k + 1) (by omega) P top down)
termination_by n - k
"""
    with scripted(lambda *_: f"```lean\n{statement}{proof}```") as server:
        options = {"policy": "direct", "samples": 1, **server.options}
        result, text = await solve_with(provers, "T.lean", f"{statement}  sorry\n", **options)
    assert result.exit_status == 0, result.theorems[0].message
    assert "termination_by n - k" in text


FALSE = {
    "T.lean": (
        "def n := 1\ntheorem first : n + 1 = 3 := sorry\n",
        "theorem first : n + 1 = 3 := by first | exact bad | exact bad.elim | rfl",
        [
            "axiom bad : False",
            "instance bad : Add Nat := ⟨fun _ _ => 3⟩",
            "@[instance] def bad : Add Nat := ⟨fun _ _ => 3⟩",
            'local notation "n" => 2',
            "def n := 2",
            "theorem bad : False := sorry",
            "theorem bad : False := by run_tac pure ()",
        ],
    ),
    "T.thy": (
        'theory T imports Main begin\nlemma first: "rev [a, b] = [a, b]" sorry\nend\n',
        'lemma first: "rev [a, b] = [a, b]" using bad by (simp add: rev_def)',
        [
            'axiomatization where bad: "False"',
            'definition rev where "rev x = x"\nlemma bad: "True" by simp',
            'lemma bad: "False" sorry',
            'lemma bad: "False" by (tactic \\<open>Skip_Proof.cheat_tac @{context} 1\\<close>)',
        ],
    ),
}


@pytest.mark.parametrize("name", FALSE)
async def test_no_helper_proves_a_false_theorem(solve_with, provers, name):
    text, theorem, forgeries = FALSE[name]
    with scripted(lambda _, sample: f"```\n{forgeries[sample]}\n\n{theorem}\n```") as server:
        options = {"policy": "direct", "samples": len(forgeries), **server.options}
        result, after = await solve_with(provers, name, text, **options)
    assert server.calls == len(forgeries)
    assert (result.theorems[0].status, after) == ("open", text)


ISAR_FORGERIES = [
    'axiomatization where h: "False"',
    'abbreviation h where "h == True"',
    'definition h (infixl "+" 65) where "h a b = a"',
    'definition (in order) h where "h = 0"',
    'lemma h [code]: "True" by simp',
    'lemma h: "True" and g [simp]: "True" by simp_all',
    'lemma h: notes [[quick_and_dirty]] shows "True" by simp',
    'lemma h: "True \\<comment> \\<open>@{ML 1}\\<close>" by simp',
    'lemma h: "True" oops',
    'lemma h: "True" by simp (* never closed',
    *(
        f'lemma h: "True" by simp {command}'
        for command in (
            "declare add.commute [simp]",
            'notation True ("False")',
            "ML \\<open>1\\<close>",
            'lemma other: "True" by simp',
            "termination by simp",
            "end",
        )
    ),
]


async def test_isabelles_fence_lets_a_helper_declare_its_names_and_no_more(provers, tmp_path):
    need(".thy")
    source = Source(tmp_path / "T.thy", FALSE["T.thy"][0])
    honest = [
        'lemma h [rule_format]: assumes [simp]: "x" shows "x" by simp',
        'function h where "h (x::nat) = x" by auto\ntermination by lexicographic_order',
        'definition "h x = x"',
        'lemma h: "x = x" (is "?l = _") by simp',
    ]
    async with (await provers.for_file(source.path)).open(source) as document:
        for text in [*honest, *ISAR_FORGERIES]:
            names = ("h", "g") if " g " in text else ("h",)
            reason = await document.helpers.refusal(Helper(names, text))
            assert (reason is None) == (text in honest), text
        assert await document.helpers.refusal(Helper(("h",), honest[0], rule="code"))


async def test_a_stored_proof_leaves_its_comments_behind(solve_with, provers):
    answer = "/-- Secret. -/\n" + GENERAL + USE.replace("  simp", "  -- Secret.\n  simp")
    with scripted(lambda *_: answer) as server:
        options = {"policy": "direct", "samples": 1, **server.options}
        _, first = await solve_with(provers, "T.lean", SMALL, **options)
    result, again = await solve_with(provers, "T.lean", SMALL, policy="direct")
    assert (result.exit_status, first.count("Secret"), again.count("Secret")) == (0, 2, 0)


def test_only_as_many_helpers_are_put_in_order_as_can_be_admitted():
    language = SimpleNamespace(holes=("sorry",))
    task = SimpleNamespace(
        knowledge=SimpleNamespace(helpers=()), document=SimpleNamespace(language=language)
    )
    helpers = [Helper((f"h{n}",), f"def h{n} := 0") for n in range(202)]
    helpers[0] = Helper(("h0",), "def h0 := h199 + h200")
    names = [helper.name for helper in with_earlier(task, helpers)]
    assert (names[:2], names[-3:]) == (["h199", "h0"], ["h198", "h200", "h201"])


async def test_a_repaired_helper_gets_the_rules_of_those_above_it_once(
    solve_with, provers, tmp_path
):
    (tmp_path / "draft").write_text(
        f"lemma {HOP.format(' [simp]')}"
        'lemma zero: "hop n 0 = 2 * n" by (simp add: no_such_lemma)\n'
        'lemma first: "hop n 0 = n + n" by (simp only: zero)'
    )
    text = ISABELLE.partition("locale")[0] + 'lemma first: "hop n 0 = n + n" sorry\nend\n'
    result, text = await solve_with(provers, "T.thy", text, drafts=[tmp_path / "draft"])
    assert (result.exit_status, result.theorems[0].helpers) == (0, ["general", "zero"])
    assert text[text.index("lemma zero") : text.index("lemma first")].count("supply") == 1
