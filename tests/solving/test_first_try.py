"""A hole in a long file is first tried in an abridged one, which decides nothing."""

import pytest

from agent.provers.isabelle.prover import Isabelle
from agent.provers.lean.checking.abridging import LEAST_SAVED
from agent.provers.lean.prover import LeanProver
from agent.record.result import Status, Stopped
from agent.solving.stop import Stop
from agent.source import Source
from tests.conftest import need
from tests.toy.back_end import ToyProver

pytestmark = pytest.mark.anyio

TEXTS = {
    "T.lean": """\
def f (n : Nat) := if n < 5 then n else 5
def unused := PAD 2
def p (n : Nat) : Prop := ∃ k, n = k
theorem beneath (_ : unused = 2) (n : Nat) : p n := BENEATH
@[simp] theorem p_f : p (f n) := beneath rfl _
theorem other : unused = 2 := OTHER
private theorem target (n : Nat) : p (f (n + 1)) ∧ True := by
  sorry
""",
    "T.thy": """\
theory T imports Main begin
definition "unused = (2::nat)" PAD
locale l = fixes p and f :: "nat => nat" assumes all: "unused = 2 ==> p (f n)" begin
lemma beneath: "unused = 2 ==> p (f n)" BENEATH
lemma p_f [simp]: "p (f n)" by (rule beneath [OF unused_def])
lemma other: "unused = 2" OTHER
lemma target: "p (f (n + 1)) & True"
  sorry
end
end
""",
}
SOUND = {"T.lean": "⟨_, rfl⟩", "T.thy": "by (rule all)"}
WRONG = {"T.lean": "wrong", "T.thy": "by (rule wrong)"}
each_prover = pytest.mark.parametrize("name", TEXTS)


def text_with(name, beneath=None, other="sorry"):
    text = TEXTS[name].replace("PAD", "\n" * LEAST_SAVED)
    return text.replace("BENEATH", beneath or SOUND[name]).replace("OTHER", other)


@pytest.fixture
def opened(monkeypatch):
    """Whether each text that is opened is an abridged one."""
    texts = []
    for prover in (LeanProver, Isabelle):

        def noted(self, source, named=(), open_=prover.open):
            texts.append("other" not in source.text)
            return open_(self, source, named)

        monkeypatch.setattr(prover, "open", noted)
    return texts


@each_prover
async def test_an_easy_hole_needs_no_opening_of_the_real_file(solve, name, opened, tmp_path):
    text = text_with(name).replace("\n", "\r\n")
    result = await solve(name, text, theorems=("target",))
    assert (result.exit_status, opened) == (0, [True])
    (theorem,) = result.theorems
    assert theorem.status is Status.PROVED
    written = (tmp_path / name).read_bytes().decode()
    assert written == text.replace("  sorry", f"  {theorem.proof}")


@each_prover
async def test_an_error_in_the_text_left_out_is_reported(solve, name):
    result = await solve(name, text_with(name, other=WRONG[name]), theorems=("target",))
    assert result.exit_status == 1 and "other fails" in result.files[0].faults[0].message


@each_prover
async def test_a_hole_in_the_text_left_out_is_not_hidden(solve, name, opened, monkeypatch):
    monkeypatch.setattr("agent.solving.document._SHARE_FOR_INDEPENDENCE", 0)
    text = text_with(name, beneath="sorry").replace("def p ", "opaque p ")
    result = await solve(name, text, theorems=("target",))
    assert opened[:2] == [True, False]
    (theorem,) = result.theorems
    assert (theorem.status, theorem.depends_on) == (Status.CONDITIONAL, ["beneath"])


async def test_a_partial_check_follows_all_that_a_theorem_rests_on(provers, tmp_path):
    need(".lean")
    text = (
        "axiom assumed : 1 < 2\ntheorem holed : 2 < 3 := sorry\ntheorem apart : True := sorry\n"
        "set_option debug.skipKernelTC true in\ntheorem forged : 1 = 2 := by decide +kernel\n"
        "inductive T | a | b\ntheorem middle : T.a ≠ T.b ∧ 2 < 3 := ⟨nofun, holed⟩\n"
        "theorem t : 1 < 2 ∧ 2 < 3 := ⟨assumed, middle.2⟩\ntheorem u : 2 = 1 := forged.symm\n"
    )
    lean = await provers.for_file(path := tmp_path / "T.lean")
    checked = await lean.examine(Source(path, text), only=["t", "u"])
    found = {d.name: d for d in checked.declarations}
    assert "apart" not in found
    assert (found["t"].holes, found["t"].axioms) == (("holed",), ("assumed",))
    assert ["the kernel refuses forged" in fault.message for fault in checked.faults] == [True]


async def test_a_stop_in_the_first_try_delivers_what_it_has_found(solve_toys, monkeypatch):
    async def whole(self, source, asked):
        return source

    def listen(event):
        if event.get("outcome") == "found":
            stop.ask(Stopped.DEADLINE)

    monkeypatch.setattr(ToyProver, "abridged", whole)
    stop, text = Stop(), "fact a\ntheorem easy: a := sorry\ntheorem hard: b := sorry\n"
    result = await solve_toys({"A": text}, listen=listen, stop=stop, theorems=("easy", "hard"))
    assert [theorem.status for theorem in result.theorems] == [Status.PROVED, Status.OPEN]
