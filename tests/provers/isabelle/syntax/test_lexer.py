import pytest

from agent.provers.isabelle.syntax.lexer import quoted


@pytest.mark.parametrize(
    "literal",
    [r"\<open>a\\<close>", r"\<open>a\\\<close>", r'"a\\"', r'"a\"\\<b"', "(* (* ‹ *) *)"],
)
def test_a_literal_ends_at_its_own_closer_whatever_stands_before_that(literal):
    [span] = quoted(f"text {literal} by simp")
    assert span.closed and (span.start, span.end) == (5, 5 + len(literal))
