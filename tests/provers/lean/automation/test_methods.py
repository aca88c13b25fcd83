"""What the deep round takes from the imports."""

import pytest

from agent.provers.interface import Advanced, Effort
from agent.provers.lean.automation import plans
from agent.provers.outline import Step
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio


async def test_an_imported_theorem_that_shares_the_goals_constants_closes_it(provers, tmp_path):
    need(".lean")
    path = tmp_path / "Library.lean"
    path.write_text("theorem t (n m : Nat) : Nat.gcd n m * Nat.lcm n m < n * m + 1 := by sorry\n")
    async with (await provers.for_file(path)).open(Source.read(path)) as document:
        state = document.targets[0].sites[0].state
        candidates = await document.advisor.candidates(state, Effort.DEEP, "", frozenset())
        citing = [r for c in candidates for r in await c.recipes() if "[Nat.gcd_mul_lcm]" in r.text]
        outcome = await document.session.step(state, Step((citing[0].text,)), 30)
    assert isinstance(outcome, Advanced)
    assert outcome.state.done


KINDS = """\
inductive Rope | cut | knot (left right : Rope)
def Rope.turn : Rope → Rope | .cut => .cut | .knot l r => .knot r.turn l.turn
def Rope.knots : Rope → Nat | .cut => 0 | .knot l r => l.knots + r.knots + 1
theorem unnamed : ∀ r : Rope, r.turn.knots = r.knots := by
  intros
  sorry
def squares (a : Array Nat) : Array Nat := go 0 #[]
where go (i : Nat) (out : Array Nat) : Array Nat :=
  if i < a.size then go (i + 1) (out.push (a[i]! * 3)) else out
theorem loop (a : Array Nat) : (squares a).size = a.size := by sorry
"""


async def test_an_unnamed_variable_gets_a_name_and_a_loop_an_invariant(solve):
    result = await solve("Kinds.lean", KINDS, jobs=1)
    assert [theorem.status for theorem in result.theorems] == ["proved"] * 2
    unnamed, loop = result.theorems
    assert "rename_i r\n" in unnamed.proof
    assert "brecOn" not in unnamed.proof
    assert "acc.size = i)" in loop.proof


ABBREVIATED = """\
abbrev Between (low x high : Int) : Prop := low ≤ x ∧ x ≤ high
def clamp (x : Int) : Int := if x < 0 then 0 else if 9 < x then 9 else x
theorem beside_an_abbrev (x : Int) : Between 0 (clamp x) 9 := by sorry
"""


async def test_grind_is_not_given_an_abbreviation_which_it_would_refuse(opened):
    async with opened(ABBREVIATED) as (document, state):
        found = await document.advisor.candidates(state, Effort.QUICK, "", frozenset())
        (grind,) = [candidate for candidate in found if candidate.method == "grind, unfolding"]
        (recipe,) = await grind.recipes()
        outcome = await document.session.step(state, Step((recipe.text,)), 30)
    assert recipe.text == "grind [clamp]"
    assert outcome.state.done


PROGRAMS = """\
def firstBig (a : Array Nat) : Option Nat := go 0
where go (i : Nat) : Option Nat :=
  if i < a.size then (if 9 < a[i]! then some i else go (i + 1)) else none
def Found (a : Array Nat) : Option Nat → Prop := fun r =>
  ∀ i, r = some i → ∀ k, k < i → a[k]! ≤ 9
theorem search (a : Array Nat) : Found a (firstBig a) := by sorry

def top (a : Array Nat) : Nat := Id.run do
  let mut best := 0
  for i in [0:a.size] do
    best := max best a[i]!
  return best
def Bounds (a : Array Nat) (r : Nat) : Prop := ∀ i, i < a.size → a[i]! ≤ r
theorem for_loop (a : Array Nat) : Bounds a (top a) := by sorry

def put (x : Nat) : List Nat → List Nat
  | [] => [x]
  | y :: ys => if x ≤ y then x :: y :: ys else y :: put x ys
def Holds (x : Nat) (xs r : List Nat) : Prop := r.isPerm (xs ++ [x])
theorem keeps (x : Nat) (xs : List Nat) : Holds x xs (put x xs) := by sorry

def marks (s : String) : Nat := s.foldl (fun n c => if c = '!' then n + 1 else n) 0
def Counts (s : String) (r : Nat) : Prop := r = s.toList.count '!'
theorem counted (s : String) : Counts s (marks s) := by sorry
"""


async def test_programs_are_shown_to_meet_their_specifications(solve):
    result = await solve("Programs.lean", PROGRAMS, jobs=1)
    assert [theorem.status for theorem in result.theorems] == ["proved"] * 4
    search, for_loop, keeps, counted = (theorem.proof for theorem in result.theorems)
    assert "fun_induction firstBig.go a" in search
    assert "List.forIn_cons" in for_loop
    assert "have count_put" in keeps
    assert "List.foldl_ite_left" in counted


NO_INDUCTION = """\
inductive Chain | stop | link (weight : Nat) (rest : Chain)
def Chain.size : Chain → Nat | .stop => 0 | .link _ rest => rest.size + 1
theorem next (c : Chain) (h : 0 < c.size) : 1 < c.size → c ≠ .stop := by sorry
"""


async def test_a_fact_is_introduced_with_a_name_that_a_person_would_give_it(opened):
    async with opened(NO_INDUCTION) as (document, state):
        drafts = await document.advisor.splits(state)
    assert drafts[0].startswith("intro h'\n")


async def test_a_planned_induction_is_offered_again_as_a_case_split(opened):
    planned = "induction c with\n| stop => simp_all [Chain.size]\n| link w rest ih => simp"
    text = plans._as_case_split(planned).text
    assert text == "cases c with\n| stop => simp_all [Chain.size]\n| link w rest => simp"
    async with opened(NO_INDUCTION) as (document, state):
        assert (await document.session.step(state, Step((text,)), 30)).state.done


async def test_a_plan_gives_no_variable_the_name_of_a_hypothesis(opened):
    async with opened(NO_INDUCTION) as (document, state):
        problem = await document.terms.export(state)
    assert {"h", "h'"} <= problem.spelling.taken


async def test_simp_all_is_written_only_where_it_needs_a_fact(solve):
    text = "def half (n : Nat) := n / 2\ntheorem t (a b : Nat) : half a ≤ half (a + b) := by sorry"
    (theorem,) = (await solve("Half.lean", text, jobs=1)).theorems
    assert theorem.proof == "simp [half]\nomega"
