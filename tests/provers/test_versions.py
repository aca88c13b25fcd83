"""A prover checks a new version of a file from its first change on, and only as far as asked."""

import pytest

from agent.provers.extent import FEW_LINES, Asked
from agent.provers.isabelle.process.server import Server
from agent.provers.isabelle.process.service import Service
from agent.provers.lean.checking.plain import PlainLean
from agent.provers.lean.process.repl.worker import Worker
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio

TEXTS = {
    "V.lean": "def f := 1\ntheorem a : f = 1 := rfl\nnamespace N\n"
    "theorem b : 0 < f := by decide\nPAD\ntheorem c : f ≠ 0 := Nat.ne_of_gt b\nend N\n",
    "V.thy": 'theory V imports Main begin definition "f = (1::nat)"\n'
    'lemma a: "f = 1" by (fact f_def)\ncontext begin\nlemma b: "0 < f" by (simp add: a)\n'
    'PAD\nlemma c: "f ~= 0" using b by simp\nend\nend\n',
}
ONLY_THE_REPL_ACCEPTS = "set_option warningAsError true\ntheorem b (h : 1 = 1) : True := trivial\n"
PROOF_OF_B = {"V.lean": "by decide", "V.thy": "by (simp add: a)"}


@pytest.fixture(params=TEXTS)
async def file(request, provers, tmp_path):
    need((path := tmp_path / request.param).suffix)
    text = TEXTS[path.name].replace("PAD", "\n" * FEW_LINES)
    return await provers.for_file(path), Source(path, text)


def edited(source, old, new):
    assert old in source.text
    return Source(source.path, source.text.replace(old, new, 1))


async def examined(prover, source):
    async with prover.open(source):
        checked = await prover.examine(source)
    found = (d for d in checked.declarations if d.name[-1] in "abc")
    return {d.name[-1]: "error" if d.error else len(d.holes) for d in found}


async def test_what_stands_above_a_change_is_not_run_again(file, monkeypatch):
    prover, source = file
    assert await examined(prover, source) == {"a": 0, "b": 0, "c": 0}
    steps, ask, request = [], Worker.ask, Service.request

    def asked(self, reply, limit, sent):
        answer = ask(self, reply, limit, sent)
        steps.extend(written.name or "" for written in getattr(answer, "written", ()))
        return answer

    async def requested(self, operation, limit, state, *arguments):
        steps.extend(text[6] for text in arguments if text.startswith("lemma "))
        return await request(self, operation, limit, state, *arguments)

    monkeypatch.setattr(Worker, "ask", asked)
    monkeypatch.setattr(Service, "request", requested)
    holed = edited(source, PROOF_OF_B[source.path.name], "sorry")
    assert await examined(prover, holed) == {"a": 0, "b": 1, "c": 1}
    assert "c" in {name[-1] for name in steps} and "a" not in steps


async def test_a_change_above_reaches_the_unchanged_text_below(file):
    prover, source = file
    await examined(prover, source)
    assert (await examined(prover, edited(source, "1", "0")))["a"] == "error"
    assert await examined(prover, source) == {"a": 0, "b": 0, "c": 0}


async def test_a_file_ends_below_a_theorem_and_never_below_a_definition(file):
    prover, source = file
    start = await prover.shortened(source, Asked(["b"]))
    assert start == await prover.shortened(source, Asked(lines=[4]))
    async with prover.open(start) as document:
        assert not document.examination.faults
    assert await examined(prover, start) == {"a": 0, "b": 0}
    for asked in (Asked(lines=[1]), Asked(["b", "c"]), Asked(["b", "none"])):
        assert await prover.shortened(source, asked) == source


@pytest.mark.parametrize("file", ["V.lean"], indirect=True)
async def test_text_that_joins_the_command_above_it_is_checked_with_that(file):
    prover, source = file
    await examined(prover, source)
    assert (await examined(prover, edited(source, "namespace", "  1\nnamespace")))["a"] == "error"


@pytest.mark.parametrize("file", ["V.lean"], indirect=True)
async def test_warm_lean_checks_from_the_first_line_only_where_its_server_objects(
    file, monkeypatch
):
    prover, long = file
    source = edited(long, "\n" * FEW_LINES, "")
    await examined(prover, source)
    await examined(prover, source)
    runs, run = [], PlainLean.run

    async def counted(self, text, limit):
        runs.append(text)
        return await run(self, text, limit)

    monkeypatch.setattr(PlainLean, "run", counted)
    assert (await examined(prover, edited(source, "by decide", "Nat.one_pos")))["b"] == 0
    assert not runs
    monkeypatch.setattr("agent.provers.lean.checking.warm.is_strict", lambda *_: False)
    text = Source(source.path, ONLY_THE_REPL_ACCEPTS)
    async with prover.open(source):
        assert [d.name for d in (await prover.examine(text)).declarations if d.error] == ["b"]
    assert runs == [text]


@pytest.mark.parametrize("file", ["V.lean"], indirect=True)
async def test_lean_goes_on_from_a_snapshot_and_still_finds_errors(file, monkeypatch):
    prover, source = file
    await prover.prepare(source, FEW_LINES)
    if not prover.warm._snapshot:
        pytest.skip("this release has no snapshots")
    flags, run_in = [], PlainLean.run_in

    async def noted(self, folder, text, *given):
        flags.extend(flag.partition("=")[0] for flag in given)
        return await run_in(self, folder, text, *given)

    monkeypatch.setattr(PlainLean, "run_in", noted)
    monkeypatch.setattr(prover.warm.servers, "workers", [])
    assert await examined(prover, edited(source, "Nat.ne_of_gt b", "sorry")) == {
        "a": 0,
        "b": 0,
        "c": 1,
    }
    assert flags == ["--incr-load"]
    async with prover.open(edited(source, "rfl", "sorry")):
        checked = await prover.examine(Source(source.path, source.text + ONLY_THE_REPL_ACCEPTS))
    assert [d.name for d in checked.declarations if d.error] == ["b"]


@pytest.mark.parametrize("file", ["V.lean"], indirect=True)
async def test_a_text_that_reads_another_file_is_always_checked_afresh(file, tmp_path):
    prover, source = file
    text = 'def s := include_str "data"\ntheorem a : s = "x" := rfl\ntheorem b : True := trivial\n'
    for data, verdict in (("x", 0), ("y", "error")):
        (tmp_path / "data").write_text(data)
        assert (await examined(prover, Source(source.path, text)))["a"] == verdict


@pytest.mark.parametrize("file", ["V.thy"], indirect=True)
@pytest.mark.parametrize("block", ["locale l = fixes x :: nat begin", ""])
async def test_isabelle_goes_on_from_its_own_check_and_still_finds_errors(file, block, monkeypatch):
    prover, source = file
    source = edited(source, "context begin", block)
    source = source if block else edited(source, "end\nend", "end")
    await prover.examine(source)
    texts, check = [], Server.check

    async def noted(self, theory, *arguments, **options):
        texts.append("lemma b" in theory.read_text())
        return await check(self, theory, *arguments, **options)

    async def faults(old, new):
        texts.clear()
        found = (await prover.examine(edited(source, old, new))).faults
        return [fault.line for fault in found[:1]]

    monkeypatch.setattr(Server, "check", noted)
    assert await faults("using b by simp", "using b by auto") == [] and not any(texts)
    # A scan does not look into a formal comment.
    comment = " \\<comment> \\<open>@{thm missing}\\<close>"
    assert await faults("b by simp", "b by simp" + comment) == [FEW_LINES + 6]
    for _ in range(2):
        assert await faults("add: a)", "add: a)" + comment) == [4]


@pytest.mark.parametrize("file", ["V.thy"], indirect=True)
async def test_isabelle_makes_no_markup(file):
    """The ML that turns it off is one whose failure is passed over."""
    prover, source = file
    asked = 'ML \\<open>@{assert} (not (Options.default_bool "pide_reports"))\\<close> definition'
    assert not (await prover.examine(edited(source, "definition", asked))).faults
