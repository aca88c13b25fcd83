"""Each prover's export of goals, and its printing of them as lemmas."""

import json

import pytest

from agent.provers.exported import problem_in
from agent.provers.terms import BOOL, INT, NAT, Call, Number
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio

THEORY = r"""theory Exported imports Main begin
datatype 'a tree = Tip | Node "'a tree" 'a "'a tree"
fun walk :: "'a tree \<Rightarrow> 'a list" where
  "walk Tip = []" | "walk (Node l v r) = walk r @ v # walk l"
definition x :: "int \<Rightarrow> int" where "x n = (let m = n - 1 in m * m)"
inductive ev :: "nat \<Rightarrow> bool" where "ev 0" | "ev n \<Longrightarrow> ev (Suc (Suc n))"
consts unknown :: "nat \<Rightarrow> nat"
lemma known [simp]: "length (walk (Node l v Tip)) = Suc (length (walk l))" by simp
lemma t1: "sorted (walk (t :: 'a::linorder tree)) \<Longrightarrow> length (walk t) < 2 ^ n" sorry
lemma t2: fixes a assumes "a \<noteq> 0"
  shows "map x [a, -1] = (if a < b then [] else [b - (a - 1)])" sorry
lemma t3: "\<forall>n. ev n \<longrightarrow> (\<forall>k \<in> set ks. unknown k \<le> n)" sorry
lemma t4: "(a::nat) + length [b] = (case c of None \<Rightarrow> b | Some d \<Rightarrow> d)" sorry
end
"""

LEAN = """inductive Tree (α : Type) where | tip | node (l : Tree α) (v : α) (r : Tree α)
def walk {α} (t : Tree α) : List α := match t with
  | .tip => []
  | .node l v r => walk r ++ v :: walk l
def x (n : Int) : Int := let m := n - 1; m * m
inductive Ev : Nat → Prop | zero : Ev 0 | step {n} : Ev n → Ev (n + 2)
opaque unknown : Nat → Nat
@[simp] theorem known {α} (l : Tree α) (v) :
    (walk (.node l v .tip)).length = (walk l).length + 1 := by
  simp [walk]
theorem t1 {α : Type} [LE α] (t : Tree α) (n : Nat) (h : (walk t).Pairwise (· ≤ ·)) :
    (walk t).length < 2 ^ n := by sorry
theorem t2 (a b : Int) (h : a ≠ 0) :
    [a, -1].map x = if a < b then [] else [b - (a - 1)] := by sorry
theorem t3 (ks : List Nat) : ∀ n, Ev n → n = 0 ∨ ∀ k ∈ ks, unknown k ≤ n := by sorry
theorem t4 (p : Nat → Bool) (a b : Nat) : (!p a) ↔ ((a - b : Nat) : Int) > x 0 := by sorry
theorem t5 {β : Type} (n : Nat) : (walk (.tip : Tree β)).length ≤ n := by sorry
"""


STATED = {
    ".thy": [
        r"sorted (walk (t :: ('a::linorder) tree)) \<Longrightarrow> length (walk t) < 2 ^ n",
        r"a \<noteq> 0 \<Longrightarrow> map x [a, -1] = (if a < b then [] else [b - (a - 1)])",
        r"ev n \<Longrightarrow> (\<forall>k\<in>set ks. unknown k \<le> n)",
        r"length [b] = (case c of None \<Rightarrow> b | Some d \<Rightarrow> d)",
    ],
    ".lean": [
        "{α : Type} [LE α] (t : Tree α) (n : Nat) (h : List.Pairwise (· ≤ ·) (walk t)) :",
        "(h : a ≠ 0) : List.map x [a, -1] = (if a < b then [] else [b - (a - 1)])",
        "(n : Nat) (ks : List Nat) (h : Ev n) : n = 0 ∨ (∀ k ∈ ks, unknown k ≤ n)",
        "(p : Nat → Bool) (a b : Nat) : p a = false ↔ x 0 < ((a - b : Nat) : Int)",
        "{β : Type} (n : Nat) : (walk (Tree.tip : Tree β)).length ≤ n",
    ],
}


async def exported(provers, path, text):
    """Each target's problem, and its goal as a lemma."""
    need(path.suffix)
    path.write_text(text)
    async with (await provers.for_file(path)).open(Source.read(path)) as document:
        terms = document.terms
        problems = [await terms.export(target.sites[0].state) for target in document.targets]
    return problems, [terms.lemma(p, f"s{n}", p.goal, None) for n, p in enumerate(problems) if p]


def by_word(problem):
    return {function.word: function for function in problem.functions.values()}


@pytest.mark.parametrize(
    ("name", "text"), [("Exported.thy", THEORY), ("Exported.lean", LEAN)], ids=["isabelle", "lean"]
)
async def test_a_goal_is_exported_with_what_it_reaches_and_printed_as_itself(
    provers, tmp_path, name, text
):
    path = tmp_path / name
    problems, lemmas = await exported(provers, path, text)
    ordered, arithmetic, quantified, *_ = problems

    functions = by_word(ordered)
    assert [len(functions[word].equations) for word in ("walk", "append", "length")] == [2, 2, 2]
    assert functions["append"].library
    assert [fact.automatic for fact in ordered.facts if fact.name == "known"] == [True]
    assert len(ordered.facts) > 10
    tree = next(d for d in ordered.datatypes.values() if d.type.name.lower().endswith("tree"))
    assert [len(constructor.fields) for constructor in tree.constructors] == [0, 3]

    assert (by_word(arithmetic)["x"].parameters, len(arithmetic.goal.premises)) == ((INT,), 1)
    assert "x" in arithmetic.spelling.taken

    predicate = next(f for f in quantified.functions.values() if f.word.lower() == "ev")
    zero, step, otherwise = predicate.equations
    assert zero.patterns == (Number(0, NAT),)
    assert step.patterns[0].arguments[0].symbol == "succ"
    assert otherwise.body == Call("false", (), BOOL)
    assert "unknown" not in by_word(quantified)

    for lemma, stated in zip(lemmas, STATED[path.suffix], strict=True):
        assert stated in " ".join(lemma.statement.split())
    head = text[: text.index(" t1")].rpartition("\n")[0]
    end = ["end"] * (path.suffix == ".thy")
    again, _ = await exported(provers, path, "\n".join([head, *(x.text for x in lemmas), *end]))
    assert [p.goal for p in again] == [p.goal for p in problems]


async def test_isabelles_stepper_for_any_release_exports_too(theories_provers, tmp_path):
    text = THEORY[: THEORY.index("lemma t2")] + "end"
    _, (lemma,) = await exported(theories_provers, tmp_path / "Exported.thy", text)
    assert STATED[".thy"][0] in lemma.statement


async def test_leans_language_server_exports_nothing(provers_with_no_repl, tmp_path):
    text = LEAN[: LEAN.index("theorem t2")]
    assert await exported(provers_with_no_repl, tmp_path / "Plain.lean", text) == ([None], [])


def test_an_existential_over_a_proof_is_read_as_a_conjunction():
    p, q = (["variable", name, ["bool"]] for name in "pq")
    goal = {"premises": [], "conclusion": ["call", "exists", ["bool"], [p, q]]}
    rest = {part: [] for part in ("types", "functions", "facts", "introduced", "taken")}
    problem = problem_in(json.dumps({"goal": goal, **rest}))
    assert problem.goal.conclusion.symbol == "and"
