"""People's own theories, solved with no model on the real prover."""

import psutil
import pytest

from agent.errors import BadInput
from agent.provers.interface import Advanced, Effort
from agent.provers.outline import Step
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio

TOTAL = r"""fun total :: "nat list \<Rightarrow> nat" where
  "total [] = 0"
| "total (x # xs) = x + total xs"
"""


def theory(body, name="T", imports="Main"):
    return f"theory {name}\n  imports {imports}\nbegin\n\n{body}\n\nend\n"


def statuses(result):
    return {theorem.name: theorem.status for theorem in result.theorems}


async def test_targets_are_found_wherever_a_proof_can_stand(solve):
    body = r"""
lemma "rev (rev xs) = xs" sorry
lemma two: "(1::nat) < 2" and "(2::nat) < 3" \<proof>
lemma got: assumes "xs \<noteq> []" obtains y ys where "xs = y # ys" sorry
lemma missing: "length [a] = 1"
locale pos = fixes n :: nat assumes big: "0 < n"
context pos begin
lemma inner: "n \<noteq> 0" sorry
end
interpretation one: pos 1 sorry
typedef small = "{n::nat. n < 3}" sorry
function down :: "nat \<Rightarrow> nat" where "down 0 = 0" | "down (Suc n) = down n" sorry
termination sorry
datatype unit2 = U
instantiation unit2 :: semigroup_add begin
definition "(a::unit2) + b = U"
instance sorry
end
notepad begin
  have "(2::nat) + 2 = 4" sorry
end
lemma script: "P \<and> Q \<Longrightarrow> Q \<and> P"
  apply (rule conjI)
  subgoal sorry
  sorry
(* lemma no: False sorry *)
text \<open>nor \<open>sorry\<close>\<close>
lemma dropped: "x = y" oops
"""
    result = await solve("T.thy", theory(body))
    assert [theorem.status for theorem in result.theorems] == ["proved"] * 12
    assert (await solve("T.thy", None)).theorems == []


async def test_only_the_failing_step_of_a_structured_proof_changes(solve, tmp_path):
    before = theory(r"""lemma sq: "(a + 1) * (a + 1) = a * a + 2 * a + (1::int)"
proof -
    (* expand *)
    have "(a + 1) * (a + 1) = a * a + a + a + 1"
      by (rule refl)
    also have "\<dots> = a * a + 2 * a + 1"   by simp
    finally show ?thesis .
qed""")
    await solve("T.thy", before)
    assert (tmp_path / "T.thy").read_text() == before.replace(
        "(rule refl)", "(simp add: algebra_simps)"
    )


async def test_a_renamed_fact_is_followed(solve, tmp_path):
    before = theory(f"""{TOTAL}
lemma total_of_append: "total (xs @ ys) = total xs + total ys" by (induction xs) auto
lemma "total (rev xs) = total xs"
  by (induction xs) (auto simp: total_append)""")
    await solve("T.thy", before)
    assert (tmp_path / "T.thy").read_text() == before.replace(": total_append", ": total_of_append")


async def test_a_looping_proof_is_repaired(solve):
    result = await solve(
        "T.thy", theory('lemma l: "(a::nat) + b = b + a" by (sleep 600)'), timeout=40
    )
    assert statuses(result) == {"l": "proved"}


async def test_the_papers_example_backs_off_to_the_enclosing_block(solve):
    body = r"""theorem sq: fixes a :: real shows "a * (2 - a) \<le> 1"
proof -
  have "0 \<le> (a - 1)\<^sup>2" by simp
  then have "a * (2 - a) \<le> 1"
  proof -
    have "a * (2 - a) = 2 * a - a\<^sup>2" by (simp add: power2_eq_square)
    also have "\<dots> = (a - 1)\<^sup>2 + 1 - a\<^sup>2" by (simp add: algebra_simps)
    also have "\<dots> \<le> 1" by linarith
    finally show ?thesis .
  qed
  then show ?thesis .
qed"""
    events = []
    result = await solve(
        "T.thy", theory(body, imports="Complex_Main"), events=events, policy="proofaug"
    )
    assert statuses(result) == {"sq": "proved"}
    assert [event["holes"] for event in events if event["event"] == "semi_proof"] == [3]
    assert any(event["event"] == "back_off" for event in events)
    assert "also" not in result.theorems[0].proof
    assert result.theorems[0].proof.endswith("then show ?thesis .\nqed")


async def test_a_broken_definition_is_reported_once_and_blocks_only_what_needs_it(solve):
    body = f"""{TOTAL.replace("x + total", "x ++ total")}
definition "twice xs = 2 * total xs"
lemma blocked: "total [] = 0" by simp
lemma unparsed: "(1::nat) + = 2" sorry
lemma free: "rev [a] = [a]" sorry"""
    result = await solve("T.thy", theory(body))
    assert statuses(result) == {"blocked": "error", "unparsed": "error", "free": "proved"}
    assert [fault.line for fault in result.files[0].faults] == [5]
    assert "line 5" in result.theorems[0].message


async def test_a_false_lemma_is_refuted_and_nothing_is_proved_from_it(solve, tmp_path):
    body = f"""{TOTAL}
lemma wrong [simp]: "total (xs @ ys) = total xs" sorry
lemma right: "total (xs @ []) = total xs" sorry"""
    result = await solve("T.thy", theory(body))
    assert statuses(result) == {"wrong": "refuted", "right": "proved"}
    assert "ys = " in result.theorems[0].counterexample
    assert (tmp_path / "T.thy").read_text().count("sorry") == 1


async def test_a_counterexample_has_to_meet_facts_that_are_not_chained(provers, tmp_path):
    need(".thy")
    path = tmp_path / "T.thy"
    path.write_text(theory(r'lemma assumes "2 < (n::nat)" shows "n \<noteq> 0" sorry'))
    async with (await provers.for_file(path)).open(Source.read(path)) as document:
        assert await document.session.refute(document.targets[0].sites[0].state, 20) is None


async def test_a_proof_from_an_open_lemma_is_conditional(solve):
    body = """consts c :: nat
lemma unknown: "c = 7" sorry
lemma relay: "c + 1 = 8" using unknown by simp
lemma user: "c + 2 = 9" using relay sorry"""
    result = await solve("T.thy", theory(body), theorems=["user"], timeout=6)
    assert (result.theorems[0].status, result.theorems[0].depends_on) == (
        "conditional",
        ["unknown"],
    )


async def test_evaluation_of_an_unproved_code_equation_is_conditional(solve):
    body = """definition c :: nat where "c = 1"
lemma fast [code]: "c = 2" sorry
lemma user: "c = 2 * 1" apply eval sorry"""
    result = await solve("T.thy", theory(body), theorems=["user"], timeout=6)
    assert (result.theorems[0].status, result.theorems[0].depends_on) == ("conditional", ["fast"])


@pytest.mark.parametrize("proof", ["sorry", "by simp"])
async def test_a_hole_or_failure_in_a_sibling_makes_a_proof_conditional(solve, tmp_path, proof):
    (tmp_path / "Base.thy").write_text(
        theory(f'consts c :: nat\nlemma given: "c = 7" {proof}', "Base")
    )
    result = await solve("T.thy", theory('lemma "c < 8" using given sorry', imports="Base"))
    assert result.theorems[0].status == "conditional"
    assert len(result.files[0].faults) == (proof != "sorry")


async def test_imports_are_found_in_a_folder_with_spaces_and_accents(solve, tmp_path):
    (folder := tmp_path / "my λ é" / "sub").mkdir(parents=True)
    (folder.parent / "Low.thy").write_text(theory('definition "c = (7::nat)"', "Low"))
    (folder / "Mid.thy").write_text(theory("", "Mid", imports='"../Low"'))
    result = await solve("my λ é/sub/T.thy", theory('lemma t: "c < 8" sorry', imports="Mid"))
    assert (statuses(result), result.files[0].faults) == ({"t": "proved"}, [])


async def test_raw_symbols_crlf_and_a_bom_are_kept(solve, tmp_path):
    body = 'text ‹é 𝓤›\nlemma "∀x∈set xs. x ∈ set (rev xs)"\n  ― ‹∀›\n  sorry'
    before = "\ufeff" + theory(body).replace("\n", "\r\n")
    events = []
    await solve("T.thy", before, events=events)
    assert (tmp_path / "T.thy").read_bytes().decode() == before.replace("sorry", "by simp")
    assert sum("\\<forall> for ∀" in str(event.get("message")) for event in events) == 1


async def test_a_draft_is_spelled_as_the_file_is(solve, tmp_path):
    (tmp_path / "draft").write_text(
        'proof -\n  have "∀x. x = x" by simp\n  show ?thesis by simp\nqed'
    )
    await solve("T.thy", theory('lemma "rev [] = []"\n  sorry'), drafts=[tmp_path / "draft"])
    assert '  have "\\<forall>x. x = x"' in (tmp_path / "T.thy").read_text()


async def test_sledgehammer_is_replaced_by_what_it_found(provers, tmp_path):
    need(".thy")
    path = tmp_path / "T.thy"
    path.write_text(theory(r'lemma "rev xs = ys \<Longrightarrow> xs = rev ys" sorry'))
    prover = await provers.for_file(path)
    if (await prover.about())["Sledgehammer's provers"] == "none":
        pytest.skip("NO PROVER for Sledgehammer")
    async with prover.open(Source.read(path)) as document:
        state = document.targets[0].sites[0].state
        first, *_ = await document.advisor.candidates(state, Effort.DEEP, "", frozenset())
        (recipe,) = await first.recipes()
        outcome = await document.session.step(state, Step((recipe.text,)), 60)
    assert first.method == "sledgehammer" and outcome.state.done
    assert "by " in recipe.text
    assert "sledgehammer" not in recipe.text


async def test_a_killed_prover_is_replaced_and_its_states_are_rebuilt(provers, tmp_path):
    need(".thy")
    path = tmp_path / "T.thy"
    path.write_text(theory(f'{TOTAL}\nlemma "total [a] = a" sorry'))
    async with (await provers.for_file(path)).open(Source.read(path)) as document:
        opened = await document.session.step(
            document.targets[0].sites[0].state, Step(("apply simp",)), 20
        )
        victims = [p for p in psutil.Process().children(recursive=True) if p.name() == "poly"]
        assert victims
        for victim in victims:
            victim.kill()
        outcome = await document.session.step(opened.state, Step(("done",)), 20)
    assert isinstance(outcome, Advanced)


async def test_an_import_that_is_not_found_is_named(solve):
    with pytest.raises((BadInput, ExceptionGroup)) as caught:
        await solve("T.thy", theory("", imports="Nowhere"))
    assert "Nowhere" in repr(caught.value)


@pytest.mark.parametrize(
    "after",
    [
        'sorry\ndefnition f :: nat where "f = 1"',
        'by simp\n\n  lemmma b: "True" by auto',
        "sorry\xa0",
        'by simp\n  lemmma b: "True" by auto',
        "sorry (* never closed\nlemma b: True ..",
    ],
)
async def test_text_that_the_parser_adds_to_a_proof_is_not_replaced_with_it(solve, tmp_path, after):
    text = theory(f'lemma a: "x = (x::nat)" {after}')
    result = await solve("T.thy", text)
    assert statuses(result) == {"a": "error"}
    assert "is no command" in result.files[0].faults[0].message
    assert (tmp_path / "T.thy").read_text() == text


async def test_a_named_oops_is_proved_unless_that_breaks_a_later_command(solve):
    text = theory('lemma foo: "rev [] = []" oops')
    assert statuses(await solve("T.thy", text, theorems=["foo"])) == {"foo": "proved"}
    clash = text.replace("oops", "oops\nlemmas foo = refl")
    assert statuses(await solve("T.thy", clash, theorems=["foo"])) == {"foo": "open"}


async def test_a_broken_definition_with_a_greek_name_blocks_that_name_alone(solve):
    body = r"""fun \<phi> :: "nat \<Rightarrow> nat" where "\<phi> n = n +"
lemma blocked: "\<phi> 0 = (0::nat)" sorry
lemma free: "(n::nat) \<le> n" sorry"""
    assert statuses(await solve("T.thy", theory(body))) == {"blocked": "error", "free": "proved"}
