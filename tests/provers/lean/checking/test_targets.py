"""Which declarations are targets, where their sites are, and which are left alone."""

import pytest

from agent.errors import BadInput
from agent.source import Source

pytestmark = pytest.mark.anyio


@pytest.fixture
def scanned(lean, tmp_path):
    async def scanned(text):
        async with lean.open(Source(tmp_path / "T.lean", text)) as document:
            return {target.id: target for target in document.targets}, document.examination

    return scanned


SHAPES = """\
/-! sorry -/
namespace A
  /-- 𝓤 -/
  @[simp] private theorem indented (𝓤 : Nat) : 𝓤 - 𝓤 = 0 := by admit
end A
def total : Fin 3 := by
  refine ⟨2, ?_⟩
  sorry
def field : Fin 3 where
  val := 1
  isLt := no_such_lemma 1
theorem local_ : let k := 1; k = 1 := wrong
theorem cases_ : ∀ n : Nat, 0 ≤ n
  | 0 => sorry
  | _ + 1 => by sorry
theorem bare : 1 = 1
set_option warn.sorry false in
theorem silent : 2 = 2 := by stop rfl
theorem unparsed : 3 = 3 := by
  exact (rfl
def down (n : Nat) : Nat := if n = 0 then 0 else down (n / 2)
termination_by n
decreasing_by exact wrong
theorem after : down 0 = 0 := by simp [down]
macro "later" : tactic => `(tactic| sorry)
#guard_msgs (drop warning) in
example : False := sorry
open Nat in
example : succ 0 = 1 := sorry
#exit
theorem never : False := sorry
"""


async def test_each_shape_of_proof_gets_its_sites(scanned):
    targets, examination = await scanned(SHAPES)
    assert {id: [SHAPES[s.start : s.end] for s in t.sites] for id, t in targets.items()} == {
        "A.indented": ["admit"],
        "total": ["sorry"],
        "field": ["no_such_lemma 1"],
        "local_": ["wrong"],
        "cases_": ["sorry", "sorry"],
        "bare": [""],
        "silent": ["stop rfl"],
        "unparsed": ["exact (rfl"],
        "down": ["exact wrong"],
        "example#1": ["sorry"],
    }
    assert not examination.faults


BROKEN_ABOVE = """\
def twice (n : Nat) := n + n
theorem typo (a : Nat) : a < Nat.sucs a := by omega
theorem names (a : Nat) : a < a + 1 := by apply typo
theorem unrelated (a : Nat) : a < a + 1 := by rfl
theorem simplifies (a : Nat) : twice a = 2 * a := by simp
@[simp] theorem unfolds (a : Nat) : twice a = Nat.mull 2 a := by unfold twice; omega
theorem unnamed (a : Nat) : twice a = 2 * a := by simp
theorem only (a : Nat) : twice a = 2 * a := by simp only []
def dropped (n : Nat) : := 3
theorem bound : dropped = 3 := sorry
def wrong (n : Nat) : Nat := n + "x"
def onTop := wrong 1
theorem through : ∃ n, n = 2 := ⟨onTop, by decide⟩
notation "‖‖" => (
theorem spelled : 1 = 1 := by exact ‖‖
theorem hole (a : Nat) : a ≤ a := sorry
theorem shadows (wrong : Nat) : wrong < wrong + 1 := by exact wrong
"""


async def test_a_proof_that_may_fail_for_want_of_something_above_is_left_alone(scanned):
    targets, _ = await scanned(BROKEN_ABOVE)
    assert {id for id, t in targets.items() if t.sites} == {
        "unrelated",
        "simplifies",
        "only",
        "hole",
        "shadows",
    }
    causes = {
        "names": "typo (line 2)",
        "unnamed": "unfolds (line 6)",
        "bound": "dropped (line 9)",
        "through": "wrong (line 11)",
        "spelled": "`notation` command (line 14)",
    }
    for id, cause in causes.items():
        assert cause in targets[id].error


async def test_a_name_that_nothing_declares_is_told_from_a_variable(scanned):
    targets, _ = await scanned(
        "theorem gone : limit + N = 2 + n := sorry\n"
        "theorem meant (xs : List α) : xs ++ ys = ys ++ xs := sorry\n"
        "variable {size : Nat}\n"
        "theorem declared {count : Nat} : ∀ {more}, size = count + more := sorry\n"
    )
    assert {id: ({*t.unknown}, {*t.doubtful}) for id, t in targets.items()} == {
        "gone": ({"limit", "N"}, {"n"}),
        "meant": (set(), {"α", "ys"}),
        "declared": (set(), set()),
    }


async def test_a_proof_that_loops_is_a_target_and_the_rest_is_checked(scanned):
    targets, examination = await scanned(
        "theorem slow : True := by\n  sleep 100000\n  trivial\n"
        "theorem fine : True := slow\ntheorem next : 1 = 1 := sorry\n"
    )
    assert [*targets] == ["slow", "next"] and targets["slow"].sites
    slow, fine, _ = examination.declarations
    assert slow.undecided and "--check-timeout" in slow.error
    assert (fine.error, fine.holes) == (None, ("slow",))


async def test_a_missing_import_is_named(scanned):
    with pytest.raises(BadInput, match=r"Nowhere.*Lake project"):
        await scanned("-- first\nimport Nowhere.Basic\ntheorem t : True := sorry\n")


async def test_a_message_that_quotes_our_probe_does_not_make_a_hole_data(scanned):
    """Mathlib's linter of unused tactics says this of the branch that did not run."""
    quoting = """by trace "'trace \\"hole 0 is data\\"' tactic does nothing"; rfl"""
    targets, _ = await scanned(f"theorem t : 1 = 1 ∧ 2 = 2 := ⟨{quoting}, sorry⟩\n")
    assert (targets["t"].error, len(targets["t"].sites)) == (None, 1)


CUT_SHORT = """\
namespace A
  theorem holed : 1 = 1 := by
    sorry
  theorm misspelt : 2 = 2 := by
    rfl
  theorem right : 3 = 3 := by
    rfl

  Theorem capital : 4 = 4 := rfl
end A
theorem applies : 5 = 5 := by
  apply

open Nat in
theorem opens : 6 = 6 := rfl
theorem empty : 7 = 7 := by

set_option maxRecDepth 999 in
theorem sets : 8 = 8 := rfl
theorem last : 9 = 9 := by
  sorry
  /- an idea

def precious := 42
"""


@pytest.mark.parametrize("padding", ["", "section\nend\n" * 10], ids=["short", "long"])
async def test_a_broken_command_is_not_blamed_on_its_neighbour(scanned, padding):
    """The server reads a short file command by command, and a long one where it has errors."""
    text = CUT_SHORT.replace("end A\n", f"end A\n{padding}")
    targets, examination = await scanned(text)
    assert {id: [text[s.start : s.end] for s in t.sites] for id, t in targets.items()} == {
        "A.holed": ["sorry"],
        "applies": ["apply"],
        "empty": [""],
        "last": [],
    }
    assert [fault.line for fault in examination.faults] == [4, 9]
    line = 22 + padding.count("\n")
    assert targets["last"].error == f"the comment on line {line} is never closed"


RUN_ON = """\
namespace X
  theorem term : 1 ≤ 2 := Nat.le_add_rigth 1 1
  defn keep := 1
  theorem unlike : 2 ≤ 3 := wrong
  func keep := 2
  theorem missing : 3 ≤ 4 :=
  defn keep := 3
  theorem bracket : 4 ≤ 5 := by exact (wrong
  func keep := 4
  theorem closes : 5 ≤ 6 := wrong (
    1
  )
end X
"""


async def test_no_site_takes_in_a_misspelt_command_below_it(scanned):
    targets, _ = await scanned(RUN_ON)
    sites = {id: "".join(RUN_ON[s.start : s.end] for s in t.sites) for id, t in targets.items()}
    assert len(sites) == 5 and not any("keep" in site for site in sites.values())
    assert "line 7" in targets["X.missing"].error
    assert sites["X.closes"] == "wrong (\n    1\n  )"


BROKEN_INSTANCES = """\
inductive Colour | red | blue
def Colour.isRed (c : Colour) : Prop := c = .red
def warm (c : Colour) := c.isRed
instance (c : Colour) : Decidable c.isRed := no_such_term c
instance : Add String := no_such_term
theorem unrelated (n : Nat) : n * n ≥ n := by simp
theorem related : warm .red := by simp
theorem of_strings (s : String) : s.length ≥ 0 ∧ s ≠ "" := by simp
"""


async def test_a_broken_instance_excuses_only_the_proofs_that_it_could_serve(scanned):
    targets, _ = await scanned(BROKEN_INSTANCES)
    assert targets["unrelated"].sites and not targets["unrelated"].error
    assert "line 4" in targets["related"].error
    assert "line 5" in targets["of_strings"].error
