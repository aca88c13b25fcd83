from dataclasses import replace
from pathlib import Path

import pytest

from agent.errors import BadInput
from agent.graph.data import Lesson
from agent.graph.store import Lemma
from agent.models.tokens import size
from agent.provers import back_end_for, back_end_named
from agent.provers.brief import Brief
from agent.settings import Settings
from agent.tools.prompting.prompts import Material, require_prompt, write_prompt

PROMPTS = Path(__file__).parents[3] / "prompts"
NAMES = sorted({p.stem for p in [*PROMPTS.glob("*.jinja"), *PROMPTS.glob("chat/*.jinja")]})
LEAN = back_end_named("lean").language
ISABELLE = back_end_named("isabelle").language
THEOREM = Material(
    LEAN,
    "import Header",
    "theorem goal : f {{ 1 + 1 }} {% x %} {# y #}",
    "h : Fact\n⊢ Conclusion",
    definitions=("def f := 1",),
    comment="In words.",
)


@pytest.fixture(autouse=True)
def overrides(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    return tmp_path / "proof-agent" / "prompts"


def written(material, name="draft", most_bytes=10**6, **settings):
    return write_prompt(name, material, Settings(**settings), most_bytes, 100)


@pytest.mark.parametrize("api", ["chat", "completions"])
@pytest.mark.parametrize("language", [LEAN, ISABELLE], ids=["lean", "isabelle"])
def test_every_prompt_has_the_problem_as_it_is_written(api, language):
    material = replace(THEOREM, language=language)
    for name in NAMES:
        text = written(material, name, api=api).text
        for part in "import Header", "def f := 1", "In words.", THEOREM.statement:
            assert part in text, name
        inner = written(replace(material, so_far="the steps"), name, api=api).text
        assert "the steps" in inner and "⊢ Conclusion" in inner, name


@pytest.mark.parametrize("api", ["chat", "completions"])
def test_advice_is_shown_and_does_not_change_the_key(api):
    first = replace(THEOREM, so_far="a", lessons=(Lesson("old draft", "x = 3 refutes it"),))
    second = replace(first, so_far="b", lemmas=(Lemma("alike", "its proof"),), failed="bad step")
    prompt = written(second, api=api)
    for part in "old draft", "x = 3 refutes it", "alike", "its proof", "bad step":
        assert part in prompt.text
    assert prompt.key == written(first, api=api).key
    others = replace(first, goal="⊢ Other"), replace(first, definitions=()), THEOREM
    assert prompt.key not in {written(other, api=api).key for other in others}


@pytest.mark.parametrize("statement", ["theorem t : P", "theorem t : P :=", "theorem t : P := by"])
def test_a_base_model_goes_on_from_the_statement(statement):
    prompt = written(replace(THEOREM, statement=statement), api="completions")
    assert prompt.text.endswith("\ntheorem t : P := by\n")
    assert "```" in prompt.stop


def test_the_key_does_not_hang_on_how_definitions_are_shown():
    brief = Brief("Lean 9", nearby=("theorem near : N",), premises=("fits : F",))
    richer = replace(THEOREM, definitions=("source",), meaning=THEOREM.definitions, brief=brief)
    assert all(part in written(richer).text for part in ("Lean 9", "near : N", "fits : F"))
    assert written(richer).key == written(THEOREM).key


def test_a_comment_cannot_end_itself():
    text = written(replace(THEOREM, comment="a -/ b")).text
    assert text.count("-/") == 1


@pytest.mark.parametrize(
    ("model", "layout"),
    [
        ("deepseek-ai/DeepSeek-Prover-V1.5-RL", "In words. -/\n{} := by\n"),
        ("Goedel-LM/Goedel-Prover-V2-8B", "{} := by\n  sorry\n```"),
        ("vllm:AI-MO/Kimina-Prover-Distill-8B", "# Problem:In words.\n# Formal statement:\n```"),
    ],
)
def test_an_open_prover_gets_its_own_layout(model, layout):
    prompt = written(THEOREM, model=model)
    assert layout.format(THEOREM.statement) in prompt.text
    assert "/-- In words." in prompt.text
    assert bool(prompt.system) == ("Kimina" in model)


@pytest.mark.parametrize("most", [1500, 5000, 20_000])
def test_a_long_prompt_is_shortened_around_its_goal(most):
    long = replace(
        THEOREM,
        so_far="early\n" * 5000 + "the last step",
        definitions=("def big := " + "1 + " * 5000, "def f := 1"),
        lessons=(Lesson("draft " * 5000, "why " * 5000),) * 3,
        goal="h : Fact\n" * 1000 + "⊢ Conclusion",
    )
    prompt = written(long, most_bytes=most)
    assert size(prompt) <= most
    assert "⊢ Conclusion" in prompt.text and THEOREM.statement in prompt.text
    assert "the last step" in prompt.text or most < 20_000


def test_a_users_template_takes_the_place_of_ours(overrides, tmp_path):
    overrides.mkdir(parents=True)
    (overrides / "chat.jinja").write_text("Mine: {{ goal }}")
    assert written(THEOREM).text == f"Mine: {THEOREM.goal}"
    (file := tmp_path / "own.jinja").write_text('Own\n{% include "parts/goal.jinja" %}')
    assert written(THEOREM, prompt=str(file)).text.startswith("Own\n```lean4\nimport Header")


def test_a_wrong_prompt_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match="few-shot"):
        require_prompt(Settings(prompt="fewshot"))
    for broken in "{% if %}", "{{ no_such_thing }}":
        (file := tmp_path / "own.jinja").write_text(broken)
        with pytest.raises(BadInput, match=r"own\.jinja"):
            written(THEOREM, prompt=str(file))


@pytest.mark.anyio
@pytest.mark.parametrize("file", ["Proofs.lean", "Proofs.thy"])
async def test_the_example_proofs_check(solve, file):
    result = await solve(file, (back_end_for(Path(file)).templates / file).read_text())
    assert (result.theorems, result.files[0].faults) == ([], [])


@pytest.mark.anyio
@pytest.mark.parametrize("file", ["Sketches.lean", "Sketches.thy"])
async def test_automation_completes_the_example_sketches(solve, file):
    result = await solve(
        file, (back_end_for(Path(file)).templates / file).read_text(), policy="dsp"
    )
    assert [theorem.status for theorem in result.theorems] == ["proved"] * 2
