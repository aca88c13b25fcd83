"""The stepper for any release as a full product, and the choice between the two."""

import pytest

from agent.errors import BadInput
from agent.provers import back_end_named
from agent.provers.isabelle.process import service, theory_stepper
from agent.provers.isabelle.process.sources import Sources
from agent.provers.isabelle.prover import STEPPER_SETTING
from agent.settings import Settings
from agent.solving.run import solve_files
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio


def theory(folder, body):
    (path := folder / "T.thy").write_text(f"theory T imports Main begin\n{body}\nend\n")
    return Source.read(path)


async def solved(provers, source):
    runs = source.path.with_name("runs")
    settings = Settings(jobs=1, timeout=300, in_place=True, runs_dir=runs)
    result = await solve_files([source.path], settings, provers, [], None)
    assert result.files[0].faults == []
    return {theorem.name: theorem.status for theorem in result.theorems}


async def test_a_theorem_rests_on_the_holes_that_it_uses_alone(isabelle_provers, tmp_path):
    source = theory(
        tmp_path,
        r"""consts a :: bool b :: bool
lemma first: a sorry
lemma second: b proof - have b \<proof> then show b . qed
lemma "a \<or> b" using second ..
lemma neither: "a \<longrightarrow> a" apply (rule impI) quickcheck apply assumption done
lemma both: "a \<and> b" proof show a by (fact first) qed (rule second)
lemma fails: b by (rule first)
lemma after: "b \<and> b" by (intro conjI) (rule fails)+""",
    )
    checked = await (await isabelle_provers.for_file(source.path)).examine(source)
    assert [(d.line, d.holes, bool(d.error)) for d in checked.declarations if d.line > 4] == [
        (5, ("second",), False),
        (6, (), False),
        (7, ("first", "second"), False),
        (8, ("fails",), True),
        (9, ("fails",), False),
    ]


async def test_whole_theories_solve_and_refute_in_any_context(theories_provers, tmp_path):
    need(".thy")
    (folder := tmp_path / "my folder").mkdir()
    (tmp_path / "own.ML").write_text("fun own_tac ctxt = resolve_tac ctxt @{thms TrueI} 1;")
    source = theory(
        folder,
        r"""ML_file "../own.ML"
lemma True by (tactic \<open>own_tac \<^context>\<close>)
definition "double (n::nat) = n + n"
lemma wrong: "T.double n = n" sorry
locale big = fixes n :: nat assumes "1 < n" begin
lemma inner: "0 < double n" using big_axioms unfolding big_def double_def sorry
end
instantiation unit :: zero begin
lemma early: "() = ()" sorry
definition "0 = ()"
instance sorry
end""",
    )
    assert await solved(theories_provers, source) == {
        "wrong": "refuted",
        "inner": "proved",
        "early": "proved",
        "instance@12": "proved",
    }


async def test_whole_theories_serve_an_audit(theories_provers, tmp_path):
    need(".thy")
    source = theory(tmp_path, 'lemma t: "(a::nat) - b + b = a" sorry')
    async with (await theories_provers.for_file(source.path)).statements(source) as statements:
        [theorem] = statements.theorems
        assert [o.kind for o in (await statements.read(theorem)).operations] == ["subtraction"]
        assert await statements.counterexample(theorem, 60)


async def test_a_failed_self_test_is_told_once_and_remembered(tmp_path, monkeypatch):
    """Here the service compiles and overlooks holes, and no automation compiles for either."""
    need(".thy")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv(STEPPER_SETTING, raising=False)
    brief = [f for f in service.SERVICE.files if not f.startswith(("automation/", "audit/"))]
    monkeypatch.setattr(service, "SERVICE", Blind(brief))
    bare = [f for f in theory_stepper.PROBES.files if f != "checking/goals.ML"]
    monkeypatch.setattr(theory_stepper, "PROBES", Sources(bare))
    start, first, second = back_end_named("isabelle").start, [], []

    source = theory(tmp_path, 'lemma t: "rev [a] = [a]" sorry')
    async with start(Settings(), first.append) as prover, prover.open(source) as document:
        assert (
            "rev [a]" in (await document.session.describe(document.targets[0].sites[0].state)).text
        )
        about = await prover.about()
    assert about["stepper"].startswith("use_theories (our ML fails its self-test (a proof from a")
    assert "automation/profile.ML" in about["ML that does not compile"]
    [told] = [line for line in first if "slower" in line]

    async with start(Settings(), second.append):
        assert second == [told]


class Blind(Sources):
    def commands(self, scratch):
        blinding = "structure Agent_Trust = struct open Agent_Trust fun oracles _ = [] end"
        trust = 'ML_file "ml/checking/trust.ML"'
        return super().commands(scratch).replace(trust, f"{trust} ML \\<open>{blinding}\\<close>")


async def test_a_stepper_that_does_not_exist_is_an_error(monkeypatch):
    need(".thy")
    monkeypatch.setenv(STEPPER_SETTING, "theory")
    with pytest.raises(BadInput, match="`theories`"):
        async with back_end_named("isabelle").start(Settings(), print):
            pass
