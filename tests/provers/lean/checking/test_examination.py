"""What the final check makes of files that plain Lean accepts."""

import pytest

from agent.final_check import Refused, Verified, judge
from agent.source import Source
from tests.tricks import lean as tricks

pytestmark = pytest.mark.anyio

FORGED_EQUATION = (
    "by\n  have : 1 = 2 := by set_option debug.skipKernelTC true in decide +kernel\n  omega"
)


@pytest.fixture
def verdicts(lean, tmp_path):
    async def verdicts(text, original):
        async with lean.open(Source(tmp_path / "T.lean", original)) as document:
            checked = await lean.examine(Source(tmp_path / "T.lean", text))
        return judge(checked, document.examination, trust_compiler=True)

    return verdicts


@pytest.mark.parametrize("trick", tricks.FORGERIES)
async def test_a_forged_proof_is_refused_with_its_cause(verdicts, trick):
    text, cause = tricks.FORGERIES[trick]
    verdict = (await verdicts(text, tricks.ORIGINAL))["claim"]
    assert isinstance(verdict, Refused)
    assert cause in " ".join(verdict.reasons)


async def test_an_example_is_replayed_through_the_kernel_too(verdicts):
    forged = "example : 1 = 2 := by\n  set_option debug.skipKernelTC true in decide +kernel"
    (verdict,) = (await verdicts(forged, "example : 1 = 2 := sorry")).values()
    assert "kernel" in verdict.reasons[0]


async def test_a_refusal_by_the_kernel_outlives_the_process_that_met_it(verdicts):
    text, cause = tricks.FORGERIES["skipped kernel"]
    crash_once = """
#eval show IO Unit from do
  let mark : System.FilePath := (← IO.getEnv "TMPDIR").get! ++ "/crashed"
  if ← mark.pathExists then IO.FS.removeFile mark else IO.FS.writeFile mark ""; IO.Process.exit 1
theorem later : True := trivial
"""
    found = await verdicts(text + crash_once, tricks.ORIGINAL)
    assert cause in found["claim"].reasons[0]
    assert isinstance(found["later"], Verified)


@pytest.mark.slow_on_any_release
async def test_a_proof_that_does_not_parse_is_not_run(verdicts):
    text = "theorem t : True ∧ True := by\n  constructor\n  · sleep 60000\n  · no_such_tactic"
    assert (
        "unknown tactic"
        in (await verdicts(text, "theorem t : True ∧ True := sorry"))["t"].reasons[0]
    )


async def test_proofs_and_new_lemmas_change_no_meaning(verdicts):
    text = """\
inductive T | leaf | node (l r : T) deriving DecidableEq
structure P where
  n : Nat
  ok : 0 < n := by decide
def p : P := ⟨2, PROOF⟩
def half (n : Nat) : Nat := if h : n = 0 then 0 else half (n / 2) + p.n
termination_by n
decreasing_by exact PROOF
def size : T → Nat | .leaf => 0 | .node l r => size l + size r
theorem t (x : T) : size x ≤ size x + half [1, 2][1] := PROOF
"""
    helper = "def earlier : Nat → Nat | 0 => 0 | _ + 1 => 1\n"
    found = await verdicts(
        helper + text.replace("PROOF", "by omega"), text.replace("PROOF", "sorry")
    )
    assert {"T", "P", "p", "half", "size", "t", "earlier"} <= found.keys()
    assert all(isinstance(v, Verified) and not v.depends_on for v in found.values())


async def test_compiled_evaluation_and_holes_beneath_are_named(verdicts):
    text = "theorem a : 1 < 2 := sorry\ntheorem b : 1 < 2 ∧ 2 < 3 := ⟨a, by native_decide⟩"
    verdict = (await verdicts(text, text))["b"]
    assert (verdict.depends_on, verdict.trusts) == (("a",), ("native_decide",))


@pytest.mark.parametrize(
    ("definition", "forged"),
    [
        ("partial def f (n : Nat) : Nat := if n = 0 then 1 else f (n - 1)", ("then 1", "then 2")),
        (
            "def g (_ : Nat) := 2\nopaque f (n : Nat) : Nat",
            ("opaque", "@[implemented_by g] opaque"),
        ),
    ],
)
async def test_code_that_the_kernel_never_sees_has_to_stay_the_same(verdicts, definition, forged):
    claim = "\ntheorem claim : f 0 = 2 := "
    text = f"{definition.replace(*forged)}{claim}by native_decide"
    verdict = (await verdicts(text, f"{definition}{claim}sorry"))["claim"]
    assert "does not check" not in verdict.reasons[0]


@pytest.mark.parametrize("proof", ["sorry", FORGED_EQUATION], ids=["hole", "forgery"])
@pytest.mark.slow_on_any_release
async def test_evaluation_rests_on_an_unproved_equation_for_the_compiler(verdicts, proof):
    text = (
        "def one (n : Nat) := n\ndef two (n : Nat) := n + 1\n"
        f"@[csimp] theorem same : @one = @two := {proof}\ntheorem t : one 1 = 2 := by native_decide"
    )
    assert (await verdicts(text, text))["t"].depends_on == ("same",)


@pytest.mark.parametrize("stepper", ["REPL"])
async def test_the_check_has_processes_of_its_own_and_drops_one_that_ran_code(
    lean, verdicts, tmp_path
):
    def running(pool):
        return {process for worker in pool.workers for process in worker.processes()}

    await verdicts(tricks.ORIGINAL, tricks.ORIGINAL)
    before = running(lean.checkers)
    assert before and not before & running(lean.pool)
    await verdicts("#eval 1", tricks.ORIGINAL)
    exposed = next(w for w in lean.checkers.workers if w.exposed_to == tmp_path / "T.lean")
    before = {*exposed.processes()}
    async with lean.open(other := Source(tmp_path / "Other.lean", tricks.ORIGINAL)):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(lean.checkers, "_idle", [exposed])
            await lean.examine(other)
    assert not before & running(lean.checkers)


@pytest.mark.parametrize("stepper", ["REPL"])
async def test_a_file_that_is_only_checked_never_runs_where_the_verdict_is_made(lean, tmp_path):
    text = (
        '#eval IO.appPath >>= fun p => if p.fileName == "lean" then pure () else IO.Process.exit 1'
    )
    examination = await lean.examine(Source(tmp_path / "T.lean", text))
    assert not examination.faults


async def test_an_example_means_all_of_its_section_variables(verdicts):
    text = "variable (n : Nat) (h : 0 < n)\nexample : n ≠ 0 := PROOF\nFALSE example : n = 7 := "
    original = text.replace("PROOF", "sorry").replace("FALSE ", "") + "sorry"
    forged = (
        text.replace("PROOF", "by omega").replace("FALSE ", "variable (f : False)\n") + "f.elim"
    )
    found = await verdicts(f"theorem added : True := trivial\n{forged}", original)
    assert isinstance(found["example#1"], Verified)
    assert "means something else" in found["example#2"].reasons[0]


@pytest.mark.parametrize("stepper", ["server"])
async def test_the_name_of_a_file_changes_no_declaration(lean, tmp_path):
    text = "instance : Inhabited (Fin 7) := ⟨3⟩\nprivate axiom a : False\ntheorem t : False := a\n"
    checked, original = [await lean.examine(Source(tmp_path / f"{n}.lean", text)) for n in "AB"]
    assert all(isinstance(v, Verified) for v in judge(checked, original, False).values())


@pytest.mark.parametrize("stepper", ["server"])
async def test_evaluation_in_the_kernel_is_run_again_as_older_releases_need(verdicts):
    text = "def b := 1 < 2 && true\ntheorem t : b = true := Lean.ofReduceBool b true rfl\n"
    verdict = (await verdicts(text, text.partition("theorem")[0]))["t"]
    if isinstance(verdict, Refused) and "ofReduceBool" in verdict.reasons[0]:
        pytest.skip("this release has no evaluation in the kernel")
    assert verdict.trusts == ("native_decide",)
