"""The layout of what the hammer writes."""

from agent.provers.lean.automation.recipe import statement


def test_a_long_statement_with_no_connective_is_broken_outside_literals_and_tactics():
    parts = ['"a b c"', "' '", "xs[i]'(by simp only at h)"]
    text = f"(run : List.foldl (fun acc x => f {' '.join(parts * 9)}) acc xs = result)"
    lines = statement(text).split("\n")
    assert max(map(len, lines)) <= 94
    assert " ".join(line.strip() for line in lines) == text
    assert [sum(line.count(part) for line in lines) for part in parts] == [9, 9, 9]


def test_a_statement_is_broken_after_a_connective_if_that_is_enough():
    one, other = "a " * 30 + "∧", "b " * 30 + "c"
    assert statement(f"{one} {other}") == f"    {one}\n      {other}"


def test_each_arm_of_a_long_match_has_its_own_line_and_goes_on_to_the_right_of_its_bar():
    arm = "f " * 50 + '"a | b"'
    lines = statement(f"match x with | none => {arm} | some y => y").split("\n")
    assert [line[:10] for line in lines] == ["    match ", "      | no", "        f ", "      | so"]
