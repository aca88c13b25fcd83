"""Each kind of finding on both provers, beside statements that look alike and are sound."""

import json
import re
import signal
import sys

import anyio
import pytest
from anyio.streams.buffered import BufferedByteReceiveStream

from agent.errors import BadInput
from agent.evaluation.audit.run import audit, read_subjects
from agent.settings import Settings
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio

SECONDS = 20
"""Far more than any search here takes, so that a busy machine changes no result."""

LEAN = """\
def scale (factor x : Nat) : Nat := 2 * x
def count (fuel : Nat) : List Nat → Nat
  | [] => 0
  | _ :: xs => count fuel xs + 1
def first (x _y : Nat) : Nat := x
def isZero : Nat → Nat → Bool
  | 0, _ => true
  | _ + 1, _ => false
inductive Chain | stop | link (rest : Chain)
def Chain.size : Chain → Nat | .stop => 1 | .link rest => rest.size + 1

theorem ill_formed (n : Nat) : n = true := sorry
theorem untrue (a b : Nat) (h : a < b) : 2 * a < b := by sorry
theorem untrue_function (f : Int → Int) (h : ∀ x, f x = 2 * x + 1) : f 40 = 80 := by sorry
theorem vacuous (x : Int) (h : 3 < x) (k : 2 * x < 5) : x = 9 := by omega
theorem vacuous_under_binder : ∀ n : Nat, n + 1 = 0 → n = 5 := sorry
theorem cut_off (n : Nat) (h : n % 2 = 0) (k : (n - 2) ^ 2 + n ^ 2 + (n + 2) ^ 2 = 12296) :
    n = 64 := by sorry
theorem rounded (n : Nat) (h : 0 < n) : n / 2 < n := by
  omega
theorem typo (count : Nat) (h : 0 < cuont) : count ≤ count * count := by sorry
theorem generic (x : ℝ) : x = x := sorry
theorem ignoring (x : Nat) : scale 2 x = x + x := by sorry
theorem handing_on : count 5 [] = 0 := rfl

theorem sound_guard (a b : Nat) (h : b ≤ a) : a - b + b = a := by sorry
theorem sound_own (n : Nat) (h : n - 2 = 5) : n = 7 := by sorry
theorem sound_branch (n : Nat) : (if n = 0 then 0 else n - 1 + 1) = n := by sorry
theorem sound_power (n : Nat) : (10 ^ n - 1) % 9 = 0 := by sorry
theorem sound_exact (n : Nat) : 2 * (n * (n + 1) / 2) = n * (n + 1) := by sorry
theorem sound_digits (n : Nat) : 10 * (n / 10) + n % 10 = n := by sorry
theorem sound_integers (a b : Int) : a - b + b = a := by sorry
theorem sound_denial (n : Nat) (h : n < 0) : False := by sorry
theorem sound_implicit (xs : List α) : (xs ++ ys).length = xs.length + ys.length := by simp
theorem sound_wildcard (x : Nat) : first x 0 = x ∧ isZero 0 x := ⟨rfl, sorry⟩
theorem sound_recursion (c : Chain) : c.size - 1 < c.size := sorry
@[simp] theorem untrue_lemma (n : Nat) : isZero 0 n = false := sorry
theorem sound_despite_lemma (n : Nat) (h : isZero 0 n = true) : n = n := sorry
example (a : Nat) : a ≤ a := Nat.le_refl a
example : Nat := 5
"""

ISABELLE = r"""theory T imports Complex_Main begin
definition scale :: "nat \<Rightarrow> nat \<Rightarrow> nat" where "scale factor x = 2 * x"
fun count :: "nat \<Rightarrow> nat list \<Rightarrow> nat" where
  "count fuel [] = 0" | "count fuel (_ # xs) = count fuel xs + 1"
definition first :: "nat \<Rightarrow> nat \<Rightarrow> nat" where "first x _ = x"

theorem ill_formed: "length (3::nat) = 0" sorry
theorem untrue: fixes a b :: nat assumes "a < b" shows "2 * a < b" sorry
theorem untrue_function: fixes f :: "real \<Rightarrow> real"
  assumes "\<forall>x. f x = 2 * x + 1" shows "f 40 = 80" sorry
theorem untrue_lists: "rev xs = xs" oops
theorem vacuous: fixes x :: int assumes "3 < x" "2 * x < 5" shows "x = 9" using assms by simp
theorem vacuous_under_binder: "\<And>n::nat. n + 1 = 0 \<Longrightarrow> n = 5" sorry
theorem vacuous_powers: fixes u v :: real
  assumes "u ^ 5 = 9" "v ^ 5 = 2" "u < v" shows "u = 1" and "v = 1" sorry
theorem vacuous_at_zero: fixes f :: "nat \<Rightarrow> real"
  assumes "\<forall>n. n * f n = 1" shows "f 2 = 1 / 2" sorry
theorem cut_off: fixes n :: nat
  assumes "even n" "(n - 2) ^ 2 + n ^ 2 + (n + 2) ^ 2 = 12296" shows "n = 64" sorry
theorem rounded: fixes n :: nat assumes "0 < n" shows "n div 2 < n" using assms by simp
theorem typo: fixes total :: nat
  assumes "(0::nat) < toatl" shows "total \<le> total * total" sorry
theorem typo_constant: "prime (7::nat) \<or> True" sorry
theorem generic: "x + 0 = x" sorry
theorem ignoring: "scale 2 x = x + x" sorry
theorem handing_on: "count 5 [] = 0" by simp

theorem sound_guard: fixes a b :: nat assumes "b \<le> a" shows "a - b + b = a" sorry
theorem sound_own: fixes n :: nat assumes "n - 2 = 5" shows "n = 7" sorry
theorem sound_branch: "(if n = 0 then 0 else n - 1 + 1) = (n::nat)" sorry
theorem sound_range: "(\<Sum>k\<in>{1..n}. 2 * k - 1) = (n::nat) ^ 2" sorry
theorem sound_power: "odd (2 ^ (n + 1) - 1 :: nat)" sorry
theorem sound_instance: fixes n :: nat assumes "\<forall>k. k < (k + 1) * n" shows "n - 1 < n" sorry
theorem sound_exact: "2 * (n * (n + 1) div 2) = n * (n + 1 :: nat)" sorry
theorem sound_digits: "10 * (n div 10) + n mod 10 = (n::nat)" sorry
theorem sound_integers: "a - b + b = (a::int)" sorry
theorem sound_denial: assumes "(n::nat) < 0" shows False sorry
theorem sound_implicit: "length (xs @ ys) = length xs + length ys" sorry
theorem sound_class: fixes x :: "'a::comm_ring_1" shows "2 * x = x + x" sorry
theorem sound_wildcard: "first x 0 = x" sorry
context fixes bound :: nat assumes positive: "0 < bound" begin
theorem sound_context: fixes n :: nat shows "n \<le> n + (bound - 1)" sorry
end
locale base = fixes c :: nat assumes "0 < c"
locale wider = base + assumes "c < 9"
theorem (in wider) sound_locale: fixes n :: nat shows "n + (c - 1) < n + 9" sorry
theorem untrue_lemma [simp]: "first 0 n = 1" sorry
theorem sound_despite_lemma: assumes "first 0 n = 0" shows "n = n" sorry
end
"""

KINDS = {
    "ill_formed": ["ill-formed"],
    "untrue": ["false"],
    "vacuous": ["contradictory"],
    "cut_off": ["natural-subtraction"],
    "rounded": ["integer-division"],
    "typo": ["free-variable"],
    "generic": ["generic-type"],
    "ignoring": ["ignored-argument"],
    "handing_on": ["ignored-argument"],
    "sound": [],
    "example": [],
}


OVER_THE_SERVER = pytest.param("lean over its server", marks=pytest.mark.slow_on_any_release)


async def audited(provers, *paths, split=None):
    return await audit(read_subjects(paths, Settings(), None, split), provers, 2, SECONDS)


@pytest.fixture(scope="module", params=["lean", OVER_THE_SERVER, "thy"])
async def file(request, provers, provers_with_no_repl, tmp_path_factory):
    """Saved with a BOM and CRLF."""
    suffix, text = (".thy", ISABELLE) if request.param == "thy" else (".lean", LEAN)
    provers = provers_with_no_repl if "server" in request.param else provers
    need(suffix)
    path = tmp_path_factory.mktemp("audit") / f"T{suffix}"
    path.write_text(text, "utf-8-sig", newline="\r\n")
    result = await audited(provers, path)
    assert not result.errors
    return path, {theorem.name: theorem for theorem in result.theorems}, result


async def test_every_theorem_is_listed_at_its_line(file):
    path, theorems, _ = file
    lines = enumerate(Source.read(path).text.splitlines(), 1)
    written = {
        m[1]: n for n, line in lines if (m := re.search(r"theorem (?:\(.*?\) )?(\w+)", line))
    }
    assert {name: t.line for name, t in theorems.items() if name != "example"} == written


async def test_each_fault_is_found_and_no_sound_statement_is_flagged(file):
    _, theorems, _ = file
    found = {name: [f.kind for f in theorem.findings] for name, theorem in theorems.items()}
    assert found == {name: KINDS[next(filter(name.startswith, KINDS))] for name in theorems}


async def test_a_counterexample_meets_the_hypotheses(file):
    values = dict(re.findall(r"(\w) = (\d+)", file[1]["untrue"].findings[0].evidence))
    a, b = int(values["a"]), int(values["b"])
    assert a < b <= 2 * a
    assert re.fullmatch(r"f = .* 2 \* x \+ 1", file[1]["untrue_function"].findings[0].evidence)


async def test_warnings_name_what_is_wrong(file):
    said = {name: t.findings[0].message for name, t in file[1].items() if t.findings}
    assert re.fullmatch(r"`n - 2` .* where n = 0", said["cut_off"])
    assert "`scale` ignores its argument `factor`" in said["ignoring"]
    assert "`count` ignores its argument `fuel`" in said["handing_on"]
    assert re.match("`cuont`|`toatl`", said["typo"])


async def test_the_proof_of_a_contradiction_proves_the_theorem(file, provers):
    path, theorems, _ = file
    prover, source = await provers.for_file(path), Source.read(path)
    async with prover.open(source) as document:
        targets = [target for target in document.targets if target.name.startswith("vacuous")]
        edits = [
            document.syntax.place(t.sites[0], theorems[t.name].findings[0].evidence)
            for t in targets
        ]
    checked = await prover.examine(source.patched(edits))
    vacuous = [d for d in checked.declarations if d.name.startswith("vacuous")]
    assert targets
    assert {(d.error, d.holes) for d in vacuous} == {(None, ())}


async def test_confirmed_findings_stand_apart_from_warnings(file):
    confirmed, warnings = file[2].text().split("\nWarnings\n")
    assert {*re.findall(r": (untrue|vacuous|cut_off|typo): ", confirmed)} == {"untrue", "vacuous"}
    assert {*re.findall(r": (untrue|vacuous|cut_off|typo): ", warnings)} == {"cut_off", "typo"}


def rows(path, *rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def row(name, statement, header="", split="valid"):
    return {"name": name, "split": split, "header": header, "formal_statement": statement}


async def test_a_set_reports_its_rows_and_lists_a_missing_header_apart(command, tmp_path):
    need(".lean")
    problems = rows(
        tmp_path / "set.jsonl",
        row("absent", "theorem t : True :=", "import Nowhere"),
        row("wrong", "theorem t : 1 / 2 = 1 :=", "theorem helper : 1 = 2 := sorry"),
        row("held back", "theorem t : False :=", split="test"),
        row("right", "theorem t (n : Nat) : n ≤ n + 1 :="),
    )
    done = await command("audit", problems, "--split", "valid", "--jobs", 1, "--json")
    result = json.loads(done.stdout)
    assert done.returncode == 1
    assert [
        (t["name"], t["line"], [(f["kind"], f["confirmed"]) for f in t["findings"]])
        for t in result["theorems"]
    ] == [("wrong", 2, [("false", True), ("integer-division", False)]), ("right", 4, [])]
    [error] = result["errors"]
    assert error["name"] == "absent"
    assert "Nowhere" in error["message"]


async def test_an_interrupted_audit_prints_what_it_has(tmp_path):
    need(".lean")
    stalled = row("stalled", "theorem t : True :=", "#eval IO.sleep 600000")
    problems = rows(tmp_path / "set.jsonl", row("quick", "theorem t : 1 = 2 :="), stalled)
    arguments = [sys.executable, "-m", "agent", "audit", problems, "--jobs", "1", "--json"]
    async with await anyio.open_process(arguments, cwd=tmp_path) as process:
        await BufferedByteReceiveStream(process.stderr).receive_until(b"quick: false", 2**16)
        process.send_signal(signal.SIGINT)
        result = json.loads(b"".join([chunk async for chunk in process.stdout]))
    assert process.returncode == 130
    assert ([t["name"] for t in result["theorems"]], result["unfinished"]) == (["quick"], 1)


async def test_a_broken_definition_is_reported(provers, tmp_path):
    need(".lean")
    (path := tmp_path / "T.lean").write_text("def f : Nat := true\ntheorem t : 1 = 1 := rfl\n")
    result = await audited(provers, path)
    assert [error.line for error in result.errors] == [1]
    assert [(t.name, t.findings) for t in result.theorems] == [("t", [])]
    assert not result.clean


async def test_bad_input_is_refused_before_any_prover_starts(tmp_path):
    problems = rows(tmp_path / "set.jsonl", row("a", "theorem t : True :="))
    with pytest.raises(BadInput, match="no problem in the split 'tset'"):
        await audited(None, problems, split="tset")
    with pytest.raises(BadInput, match="Cannot read"):
        await audited(None, problems, tmp_path / "Absent.lean")
