"""What is guessed of a loop, with no prover."""

from agent.provers.lean.automation.invariants import Claim, guesses
from agent.provers.lean.automation.loops import Loop, Path, Variable

INDEX = Variable("i", "Nat", "0", 1)


def guessed(claim, variables, turn, *exits):
    loop = Loop("go a 0", "go a i", "Int", variables, (turn,), exits, induction=())
    return guesses(loop, Claim(claim, "result", (), {"a": "Array"}, "k"))


def test_a_claim_about_each_position_is_made_of_those_visited_and_the_rest_is_unchanged():
    found = guessed(
        "∀ (n : Nat), n < a.size → result[n]! = -a[n]!",
        (INDEX, Variable("acc", "Array Int", "a")),
        Path(("i < a.size",), "go (i + 1) (acc.set! i (-acc[i]!))"),
        Path(("¬i < a.size",), "acc"),
    )
    assert found == [
        "i ≤ a.size",
        "∀ (n : Nat), n < i → n < a.size → acc[n]! = -a[n]!",
        "acc.size = a.size",
        "∀ (k : Nat), k < a.size → ¬k < i → acc[k]! = a[k]!",
    ]


def test_an_accumulator_is_the_total_of_a_prefix():
    found = guessed(
        "result = a.toList.sum",
        (INDEX, Variable("acc", "Int", "0")),
        Path(("i < a.size",), "go a (i + 1) (acc + a[i]!)"),
        Path(("¬i < a.size",), "acc"),
    )
    assert found == ["i ≤ a.size", "acc = (a.toList.take i).sum"]


def test_a_search_downwards_has_passed_the_positions_above():
    found = guessed(
        "result ≤ a.size",
        (Variable("j", "Nat", "a.size", -1),),
        Path(("¬a[j] = 0",), "go a j"),
        *(Path((), "0"), Path(("a[j] = 0",), "j")),
    )
    assert found == ["j ≤ a.size", "∀ (k : Nat), j ≤ k → k < a.size → ¬a[k]! = 0"]
