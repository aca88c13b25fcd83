import pytest

from agent.provers.isabelle.syntax.proofs import Place
from agent.provers.lean.syntax.comments import enclosed
from agent.provers.lean.syntax.indentation import breaks_in_lists
from agent.provers.wrapping import wrapped
from agent.source import Edit

NAMES = [f"a_long_lemma_name_{number}" for number in range(9)]


def in_isabelle(text, proof):
    start = text.index("sorry")
    edit = Place(text, start, start + 5, "", abandoned=False).edit(proof)
    return text[:start] + edit.text + text[start + 5 :]


def in_lean(text, proof):
    start = text.index("sorry")
    return wrapped(text, Edit(start, start + 5, proof), enclosed, breaks_in_lists).text


def test_a_long_isabelle_step_breaks_before_its_method_and_never_in_a_term():
    fact = 'h[of "a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + q + r + s"]'
    proof = f"using {fact} by (auto simp: {' '.join(NAMES)})"
    lines = in_isabelle('  have "P" sorry\n', proof).splitlines()
    assert lines[0] == f'  have "P" using {fact}'
    assert lines[1].startswith("    by (auto")
    assert max(map(len, lines)) <= 100
    assert " ".join(lines).split() == f'have "P" {proof}'.split()


def test_an_isabelle_fact_stays_with_its_attribute_and_a_claim_with_its_have():
    facts = " ".join(f'{name}[of a "b + c"]' for name in NAMES)
    claim = f'have each: "{" = ".join(NAMES)}"'
    lines = in_isabelle("  sorry\n", f"{claim}\n  using {facts} by simp").splitlines()
    assert lines[0] == f"  {claim}"
    assert len(lines) > 3
    assert all(line.count("[") == line.count("]") for line in lines)


def test_a_file_of_long_lines_keeps_its_width():
    proof = f"by (simp add: {' '.join(NAMES[:6])})"
    assert proof in in_isabelle(f"(* {'x' * 150} *)\nlemma P sorry\n", proof)


def test_a_long_lean_list_breaks_after_a_comma():
    first, *rest = in_lean("  sorry\n", f"simp [{', '.join(NAMES)}] at h ⊢").splitlines()
    assert first.endswith(",")
    assert all(line.startswith("    a_long") and len(line) <= 100 for line in rest)


@pytest.mark.parametrize(("text", "end"), [("  sorry; rfl\n", ""), ("  sorry\n", " | grind")])
def test_a_lean_line_stays_whole_where_a_column_after_the_list_counts(text, end):
    assert "\n" not in in_lean(text, f"simp [{', '.join(NAMES)}]{end}")
