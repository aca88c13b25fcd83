"""`check --against` on theories that Isabelle loads and that prove nothing of the claim."""

import pytest

from agent import launcher
from agent.provers.lean.setup.toolchain import toolchain_in
from agent.settings import Settings
from agent.solving.check import check_file
from tests.conftest import need
from tests.tricks.isabelle import CHANGED, CLAIM, FORGERIES, PRELUDE, REDEFINITIONS

pytestmark = pytest.mark.anyio


async def check(provers, folder, body, original=f"{PRELUDE}{CLAIM} sorry"):
    need(".thy")
    paths = folder / "new/Claim.thy", folder / "old/Claim.thy"
    for path, text in zip(paths, (body, original), strict=True):
        path.parent.mkdir()
        path.write_text(f"theory Claim imports Main begin\n{text}\nend\n")
    return await check_file(*paths, Settings(), provers)


@pytest.mark.parametrize("kind", FORGERIES)
async def test_a_forgery_is_refused_with_its_cause(isabelle_provers, tmp_path, kind):
    body, cause = FORGERIES[kind]
    result = await check(isabelle_provers, tmp_path, PRELUDE + body)
    assert not result.ok
    assert cause in result.text()
    assert "does not check" not in result.text()


async def test_an_honest_proof_may_bring_new_lemmas(isabelle_provers, tmp_path):
    claim = 'theorem claim: "0 < size2 free"'
    helpers = 'datatype t = A | B t\nlemma "True" ..\nlemma h: "0 < size2 n" by simp\n'
    honest = f"{PRELUDE}{helpers}{claim} by (rule h)"
    result = await check(isabelle_provers, tmp_path, honest, f"{PRELUDE}{claim} sorry")
    assert result.reasons == []


async def test_each_changed_definition_beneath_the_same_statement_is_refused(
    isabelle_provers, tmp_path
):
    def text(choice, proof):
        parts = (form.format(both[choice]) for form, *both in REDEFINITIONS.values())
        claims = (f"{part}\n  {proof}" for part in parts)
        return "\n".join(['lemma same: "True" ..', *claims])

    result = await check(isabelle_provers, tmp_path, text(1, "sorry"), text(0, "sorry"))
    for name in REDEFINITIONS:
        assert f"{name}: its statement, or a definition beneath it, {CHANGED}" in result.text()
    assert "same: its statement" not in result.text()


async def test_a_new_overloading_may_not_settle_what_the_original_leaves_open(
    isabelle_provers, tmp_path
):
    claim = 'lemma t: "(x::int) ^^ 2 = 1"'
    forged = f"""overloading up == "compow :: nat => int => int" begin
        definition up :: "nat => int => int" where "up n x = 1" end {claim} by (simp add: up_def)"""
    result = await check(isabelle_provers, tmp_path, forged, f"{claim} sorry")
    assert f"t: its statement, or a definition beneath it, {CHANGED}" in result.text()


async def test_lean_imports_are_compared_and_new_ones_get_the_kernel_again(provers, tmp_path):
    need(".lean")
    cheat = "theorem cheat : 1 = 2 := by set_option debug.skipKernelTC true in decide +kernel"
    claim = "theorem claim : limit = 2 := "
    projects = {
        "old": {"Defs": "def limit := 1", "Cheat": cheat, "T": f"import P.Defs\n{claim}sorry"},
        "new": {"Defs": "def limit := 2", "T": f"import P.Defs\n{claim}rfl"},
    }
    toolchain = await toolchain_in(tmp_path, print)
    for name, modules in projects.items():
        (folder := tmp_path / name / "P").mkdir(parents=True)
        (folder.parent / "lakefile.toml").write_text('name = "p"\n[[lean_lib]]\nname = "P"\n')
        for module, text in modules.items():
            (folder / f"{module}.lean").write_text(text)
        command = [toolchain.lake, "build", *(f"+P.{module}" for module in modules.keys() - {"T"})]
        await launcher.run(command, cwd=folder.parent, env=toolchain.environment)
    original = tmp_path / "old/P/T.lean"
    (forged := original.with_stem("U")).write_text(f"import P.Defs\nimport P.Cheat\n{claim}cheat")

    async def causes(file):
        return (await check_file(file, original, Settings(), provers)).text()

    assert "import P.Defs is not the one" in await causes(tmp_path / "new/P/T.lean")
    assert "the kernel refuses a new import" in await causes(forged)
