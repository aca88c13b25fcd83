"""What is guessed of a loop, with no prover."""

import pytest

from agent.provers.lean.automation.loops import invariants
from agent.provers.lean.automation.loops.invariants import Claim, Range
from agent.provers.lean.automation.loops.loop import Exit, Loop, Turn, Variable, operand
from agent.provers.lean.automation.situation import substituted

INDEX = Variable("i", "Nat", "0", 1)
IN_RANGE, AT_THE_END = "i < a.size", "¬i < a.size"


def guessed(claim, variables, turns, exits, facts=()):
    loop = Loop("go a 0", "go a i", "Int", variables, tuple(turns), tuple(exits), induction=())
    at_exits = [substituted(claim, {"result": x}) for x in invariants.outcomes(loop)]
    claim = Claim(claim, "result", facts, {"a": "Array"}, "k", "y")
    return invariants.guesses(loop, claim, at_exits, Range.UPDATES)


def with_one_accumulator(claim, type_, initial, value, test=None):
    turns = [Turn((IN_RANGE, *[test] * bool(test)), {"i": "i + 1", "acc": value})]
    turns += [Turn((IN_RANGE, f"¬{test}"), {"i": "i + 1"})] * bool(test)
    variables = (INDEX, Variable("acc", type_, initial))
    return guessed(claim, variables, turns, [Exit((AT_THE_END,), "acc")])


def test_a_claim_about_each_position_is_made_of_those_visited_and_the_rest_is_unchanged():
    claim = "∀ (n : Nat), n < a.size → result[n]! = -a[n]!"
    assert with_one_accumulator(claim, "Array Int", "a", "acc.set! i (-acc[i]!)") == [
        "i ≤ a.size",
        "∀ (n : Nat), n < i → acc[n]! = -a[n]!",
        "acc.size = a.size",
        "∀ (k : Nat), k < a.size → ¬(k < i) → acc[k]! = a[k]!",
        "∀ (k : Nat), k < i → acc[k]! = (-a[k]!)",
    ]


def test_an_accumulator_is_the_total_of_a_prefix():
    found = with_one_accumulator("result = a.toList.sum", "Int", "0", "acc + a[i]!")
    assert "acc = (a.toList.take i).sum" in found


def test_the_users_own_function_gives_the_total_with_what_is_left():
    found = with_one_accumulator("result = score a.toList", "Int", "0", "acc + 2 * a[i]!")
    assert "acc + (score (a.toList.drop i)) = score a.toList" in found


def test_a_quantifier_over_members_is_not_taken_for_one_over_positions():
    claim = "∀ (x : Nat), x ∈ a → x ≤ result"
    found = with_one_accumulator(claim, "Nat", "0", "max acc a[i]!")
    assert "∀ (x : Nat), x ∈ (a.toList.take i) → x ≤ acc" in found


def test_each_arm_of_a_match_is_a_guess_of_its_own():
    claim = "match result with | none => a.size = 0 | some m => m % 2 = 1 ∧ 0 < m"
    found = with_one_accumulator(claim, "Option Nat", "none", "some a[i]!")
    assert {"∀ m, acc = some m → m % 2 = 1", "∀ m, acc = some m → 0 < m"} <= {*found}


COUNTED = "acc = ((a.toList.take i).filter (fun y => 0 < y)).length"
SEEN = "∀ y, y ∈ acc ↔ ∃ (k : Nat), k < i ∧ a[k]! = y"


@pytest.mark.parametrize(
    ("type_", "initial", "value", "test", "form"),
    [
        ("Int", "1", "acc * r", None, "acc = r ^ i"),
        ("Nat", "0", "acc + 1", "0 < a[i]!", COUNTED),
        ("Int", "0", "a[i]!", "acc < a[i]!", "∀ (k : Nat), k < i → a[k]! ≤ acc"),
        ("Bool", "false", "true", "a[i]! = 0", "acc = true ↔ ∃ (k : Nat), k < i ∧ a[k]! = 0"),
        ("List Int", "[]", "a[i]! :: acc", None, "∀ (k : Nat), k < i → acc.reverse[k]! = a[k]!"),
        ("HashSet Int", "∅", "acc.insert a[i]!", None, SEEN),
        ("Int", "a[0]!", "a[i]!", None, "acc = a[(i - 1)]!"),
    ],
)  # fmt: skip
def test_an_update_has_a_closed_form_whatever_is_claimed(type_, initial, value, test, form):
    assert form in with_one_accumulator("True", type_, initial, value, test)


def test_writes_at_both_ends_leave_the_middle_unchanged():
    value = "(acc.set! i acc[acc.size - 1 - i]!).set! (acc.size - 1 - i) acc[i]!"
    found = with_one_accumulator("True", "Array Int", "a", value)
    assert "∀ (k : Nat), k < a.size → ¬(k < i) → ¬(a.size - 1 - i < k) → acc[k]! = a[k]!" in found


def test_a_search_downwards_has_passed_the_positions_above():
    found = guessed(
        "True",
        (Variable("j", "Nat", "a.size", -1),),
        [Turn(("¬a[j - 1]! = 0",), {"j": "j - 1"})],
        [Exit(("j = 0",), "0"), Exit(("a[j - 1]! = 0",), "j")],
    )
    assert found == ["j ≤ a.size", "∀ (k : Nat), j ≤ k → k < a.size → ¬a[k]! = 0"]


def test_a_fact_about_a_first_value_is_carried_over():
    variables = (Variable("acc", "Nat", "n"),)
    turns, exits = [Turn(("acc % 2 = 0",), {"acc": "acc / 2"})], [Exit((), "acc")]
    assert "acc > 0" in guessed("True", variables, turns, exits, facts=["n > 0"])


@pytest.mark.parametrize("claim", ["", "∀ (f : Nat → Nat) (n : Nat), (f n", "match", "«(» ∈ a"])
def test_a_text_that_it_cannot_read_gives_only_the_other_guesses(claim):
    assert "i ≤ a.size" in with_one_accumulator(claim, "Int", "0", "acc + a[i]!")


def test_in_a_recurrence_the_second_accumulator_is_one_turn_ahead():
    variables = (INDEX, Variable("x", "Nat", "1"), Variable("y", "Nat", "1"))
    turn = Turn(("i < n",), {"i": "i + 1", "x": "y", "y": "x + y"})
    found = guessed("result = f n", variables, [turn], [Exit(("¬i < n",), "x")])
    assert {"x = f i", "y = f (i + 1)"} <= {*found}


@pytest.mark.parametrize(("text", "enclosed"), [("-1", "(-1)"), ("n + 1", "(n + 1)"), ("n", "n")])
def test_a_first_value_is_enclosed_where_it_would_not_be_one_argument(text, enclosed):
    assert operand(text) == enclosed


def test_a_turn_that_appends_nothing_is_no_growth():
    assert with_one_accumulator("True", "List Int", "[]", "acc ++ []") == ["i ≤ a.size"]
