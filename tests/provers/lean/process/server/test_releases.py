"""Replies of the shapes that other releases of Lean give, as their sources have them."""

import sys
from types import SimpleNamespace

import pytest

from agent import launcher
from agent.provers.lean.automation.mends import mends
from agent.provers.lean.automation.tactics import OPTIONAL_TACTICS
from agent.provers.lean.checking import inspector
from agent.provers.lean.process.server import arguments
from agent.provers.lean.process.server.catalog import Printed, read_printed
from agent.provers.lean.process.server.connection import Connection
from agent.provers.lean.process.server.goals import visits_in
from agent.provers.lean.process.server.messages import Diagnostic, Severity
from agent.provers.lean.process.server.runner import Output
from agent.provers.lean.session import suggested
from agent.provers.lean.setup.toolchain import run, toolchain_in
from agent.provers.outline import Step
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio

OLD_WORKER = r"""
import json, sys
def send(message):
    body = json.dumps(message).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.flush()
while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(header.split()[1])))
    if "method" not in message:
        sys.exit("Got invalid JSON-RPC message")
    send({"id": 0, "method": "workspace/semanticTokens/refresh"})
    send({"id": message["id"], "result": message["params"]})
"""

OLD_COMPILER = """import Lean
open Lean
def both {α : Type u} (a : α) : (Nat → α) × (Nat → α) := (fun _ => a, fun _ => a)
set_option debug.skipKernelTC true in
run_meta for name in [`both._elambda_1, `both._cstage1, `List.map._at.both._spec_1] do
  addDecl <| .axiomDecl { name, levelParams := [], type := .sort (.param `u), isUnsafe := true }
theorem first_of_both : (both 1).1 0 = 1 := rfl
"""


def output(*messages, severity=Severity.INFORMATION):
    said = [Diagnostic((1, 2), severity, message) for message in messages]
    return Output(said, {"mark": (0, 5)}, (0, 5), [(0, 5)])


async def test_a_worker_that_takes_no_answer_to_its_own_requests_gets_none():
    async with launcher.launch([sys.executable, "-c", OLD_WORKER]) as process:
        connection = Connection(process, print, str)
        assert [await connection.request("echo", [text]) for text in "a𝓤c"] == [["a"], ["𝓤"], ["c"]]
    await connection.closed()


@pytest.mark.parametrize("warning", ["declaration uses 'sorry'", "declaration uses `sorry`"])
def test_a_sorry_is_heard_in_either_quotes(warning):
    assert output(warning, severity=Severity.WARNING).uses_sorry


def test_axioms_are_read_from_a_list_of_any_length_and_unknown_where_lean_refuses():
    assert output("'t' depends on axioms: [propext,\n sorryAx]").axioms(0) == {"propext", "sorryAx"}
    assert output("'t' does not depend on any axioms").axioms(0) == set()
    refusal = output("cannot use `#print axioms` in a `module`", severity=Severity.ERROR)
    assert refusal.axioms(0) is None


@pytest.mark.parametrize("joined", [True, False])
def test_the_goals_of_several_runs_are_told_apart_in_one_message_or_in_many(joined):
    runs = [
        "case a\nx y : Nat\n⊢ x =\n    y\n\ncase b\n⊢ True",
        "h :\n  1 < 2\nz : Nat := 1\n⊢ False",
    ]
    visits = visits_in(output(*(["\n".join(runs)] if joined else runs)).said("mark"), 3)
    assert [[goal.target for goal in goals] for goals in visits] == [
        ["x = y", "True"],
        ["False"],
        [],
    ]
    assert [(b.type, b.value) for b in visits[1][0].bindings] == [("1 < 2", None), ("Nat", "1")]


@pytest.mark.parametrize(
    "text",
    [
        "structure Box.{u} : Type u → Type u\nnumber of parameters: 1\nconstructor:\n"
        "Box.mk : {α : Type u} → α → Nat → Box α\nfields:\nitem : α\ncount : Nat",
        "structure Box.{u} (α : Type u) : Type u\nnumber of parameters: 1\nfields:\n"
        "  Box.item : α\n  Box.count : Nat :=\n    0\nconstructor:\n"
        "  Box.mk.{u} {α : Type u} (item : α)\n    (count : Nat) : Box α",
    ],
)
def test_a_structure_is_read_with_its_constructor_first_or_last(text):
    printed = read_printed("Box", text)
    (constructor,) = printed.constructors
    assert (printed.kind, printed.parameters, printed.indices) == ("structure", 1, 0)
    assert constructor.name == "Box.mk"
    assert [argument.type for argument in constructor.arguments] == ["Type u", "α", "Nat"]


@pytest.mark.parametrize(
    "text",
    [
        "def f : Nat → Nat :=\nfun x => Nat.brecOn x fun x f => 0",
        "@[irreducible] private def f : Nat → Nat :=\nWellFounded.fix f.proof_1 fun n a => 0",
        "@[irreducible, expose] def f : Nat → Nat :=\nWellFounded.Nat.fix id fun n a => 0",
    ],
)
def test_recursion_is_seen_in_each_of_its_compiled_forms(text):
    printed = read_printed("f", text)
    assert (printed.unfoldable, printed.recursive, printed.result) == (True, True, "Nat")


def test_an_ignored_argument_is_found_with_no_equation_unless_there_is_recursion():
    types = {"Nat": Printed("inductive", "Type")}
    none = "'scale' does not have equations"
    plain = "def scale : Nat → Nat → Nat :=\nfun factor x => Nat.succ x"
    assert arguments.ignored("scale", plain, none, types) == ["factor"]
    assert arguments.ignored("scale", plain.replace("succ", "brecOn"), none, types) is None


@pytest.mark.parametrize(
    "note",
    [
        "Try this: exact Nat.le_of_lt h",
        "Try this: exact Nat.le_of_lt\n  h",
        "Try this:\n  exact Nat.le_of_lt h",
        "Try this:\n  [apply] exact Nat.le_of_lt h",
        "Try these:\n  [apply] exact Nat.le_of_lt h\n  [apply] omega",
        "Try these:\n• exact Nat.le_of_lt h\n• omega",
    ],
)
def test_a_suggestion_is_read_in_each_of_its_shapes(note):
    assert suggested([note]) == "exact Nat.le_of_lt h"


@pytest.mark.parametrize(
    ("message", "mended"),
    [
        ("invalid alternative name 'base', expected zero or succ", "| zero =>"),
        ("Invalid alternative name 'base': Expected 'zero'", "| zero =>"),
        ("Invalid alternative name `base`: Expected `zero`", "| zero =>"),
        ("alternative 'succ' has not been provided", "| succ =>"),
        ("Alternative `succ` has not been provided", "| succ =>"),
    ],
)
async def test_an_alternative_is_mended_from_each_wording_of_its_error(message, mended):
    goal = SimpleNamespace(tactics=frozenset(OPTIONAL_TACTICS), named=())
    ((step,),) = await mends(goal, Step(("cases n with\n| base => rfl",)), message)
    assert mended in step.text


async def test_what_the_old_compiler_leaves_among_the_constants_is_no_fault_and_no_axiom(
    provers_with_no_repl, tmp_path
):
    need(".lean")
    prover = await provers_with_no_repl.for_file(path := tmp_path / "T.lean")
    found = await prover.examine(Source(path, OLD_COMPILER))
    assert found.faults == ()
    assert [(d.name, d.error) for d in found.declarations] == [
        ("both", None),
        ("first_of_both", None),
    ]
    assert not [name for name in found.axioms if "both" in name]


async def test_the_inspector_elaborates_with_the_do_notation_of_older_releases(
    tmp_path, monkeypatch
):
    need(".lean")
    toolchain = await toolchain_in(None, print)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(
        inspector, "run", lambda command, *more: run([*command, "-Dbackward.do.legacy=true"], *more)
    )
    assert (await inspector.prepared(toolchain)).is_relative_to(tmp_path)
