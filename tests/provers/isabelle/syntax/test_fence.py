import pytest

from agent.source import Source
from tests.conftest import need
from tests.tricks.isabelle import WRITE, WRITERS

pytestmark = pytest.mark.anyio

TRICKS = [
    *WRITERS,
    rf"by \<comment> \<open>@{{ML \<open>{WRITE}\<close>}}\<close> simp",
    rf"apply - \<comment> \<open>@{{ML \<open>{WRITE}\<close>}}\<close> by simp",
    rf"txt \<open>@{{ML \<open>{WRITE}\<close>}}\<close> by simp",
    "using [[smt_oracle]] by smt",
    'supply refl[simp, "show_types"] by simp',
    "by (use refl in ‹use refl[OF refl(1,1), show_types] in simp›)",
    "by (subproofs ‹use refl in (* ‹ *) ‹use [[show_types]] in simp› (* › *)›)",
    "oops axiomatization where bad: False",
    "apply simp end theory",
    "by simp (* never closed",
]
HONEST = [
    'using refl[of "[a, b]", symmetric] arg_cong[where f = rev, OF assms(1,2)] by auto[1]',
    r"by (use h\<^sub>1 ‹xs = [a, b]› in ‹simp add: foo[THEN sym] ‹[x] = y››)",
    'proof - have h[simp, intro!]: "[a] = b" by (rule_tac [!] x = "[y]" in exI) qed',
    "by (smt (verit) verit_comp_simplify1(3))",
]


async def steps_of(provers, folder, text):
    need(".thy")
    path = folder / "T.thy"
    path.write_text('theory T imports Main begin lemma "rev [] = []" sorry end')
    async with (await provers.for_file(path)).open(Source.read(path)) as document:
        return [*(await document.syntax.outline(text)).walk()]


@pytest.mark.parametrize("trick", TRICKS)
async def test_only_proof_text_gets_through(provers, tmp_path, trick):
    steps = await steps_of(provers, tmp_path, trick)
    passed = " ".join(step.lead + step.text for step in steps if not step.refused)
    for word in ("MARKER", "smt_oracle", "show_types", "axiomatization", "end", "(*"):
        assert word not in passed


@pytest.mark.parametrize("proof", HONEST)
async def test_lists_attributes_and_quoted_methods_are_proof_text(provers, tmp_path, proof):
    assert {step.refused for step in await steps_of(provers, tmp_path, proof)} == {None}
