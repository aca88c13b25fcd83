"""The search for products and squares, on formulas that no prover has read."""

import ast
import random
from fractions import Fraction

import pytest

from agent.provers.isabelle.automation.finite import ranges_in
from agent.provers.isabelle.automation.multiples import Congruence, quotient_for
from agent.provers.isabelle.automation.nonlinear.constraints import Formulas, Node
from agent.provers.isabelle.automation.nonlinear.polynomials import number, product
from agent.provers.isabelle.automation.nonlinear.search import hints_for

HEADS = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "divide", ast.Pow: "power"},
    **{ast.Mod: "modulo", ast.Lt: "<", ast.LtE: "<=", ast.Eq: "=", ast.Or: "or", ast.And: "and"},
}


def claim(text, type="real"):
    def node(tree):
        match tree:
            case ast.Constant(value):
                return Node("#", type, str(value), ())
            case ast.Name(name):
                return Node("", type, name, ())
            case ast.Call(ast.Name(head), arguments):
                return Node(head, type, ast.unparse(tree), (*map(node, arguments),))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return Node(HEADS[op.__class__], type, ast.unparse(tree), (node(left), node(right)))
        return Node(HEADS[tree.op.__class__], "bool", "", (*map(node, tree.values),))

    body = node(ast.parse(text, mode="eval").body)
    return Node("claim", "prop", text, (body, *dict.fromkeys(n for n in body.walk() if not n.head)))


def hints(goal, **facts):
    return hints_for(Formulas(claim(goal), [], {n: claim(t) for n, t in facts.items()}), 60)


def test_a_tight_bound_gets_the_square_that_vanishes_there():
    assert hints("12 * t <= 4 * t**2 + 9").lemmas == ['zero_le_power2[of "2 * t - 3"]']


def test_only_the_facts_that_have_a_part_are_cited():
    found = hints("0 < v", u="0 < u", uv="0 < u * v", idle="w < 7")
    assert found.facts == ["u", "uv"]


def test_an_equation_is_split_into_its_factors():
    found = hints("t == 2 or t == 5", root="t**2 + 10 == 7 * t")
    assert found.lemmas == ['mult_eq_0_iff[of "t - 2" "t - 5"]']


def test_a_quotient_is_cancelled_where_its_denominator_is_not_zero():
    found = hints("6 <= t + 9 / t", positive="0 < t")
    assert 'nonzero_divide_eq_eq[of t 9 "9 / t"]' in found.lemmas


@pytest.mark.parametrize(
    "goal", ["13 * t <= 4 * t**2 + 9", "6 <= t + 9 / t", "0 < t**2", f"{10**400} * t < t * t"]
)
def test_a_false_goal_gets_no_hints(goal):
    assert hints(goal) is None


@pytest.mark.parametrize("seed", range(25))
def test_a_goal_that_is_false_where_its_facts_hold_gets_no_hints(seed):
    dice = random.Random(seed)
    values = {"u": Fraction(dice.randint(-3, 3)), "v": Fraction(dice.randint(-3, 3))}

    def term(depth):
        if not depth:
            return dice.choice(["u", "v", "u", "v", "2", "3"])
        form = dice.choice(["{} + {}", "{} - {}", "{} * {}", "{} ** 2", "abs({})"])
        return f"({form.format(term(depth - 1), term(depth - 1))})"

    def comparison(holds):
        low, high = sorted((term(2), term(1)), key=lambda text: eval(text, {**values}))
        return f"{low} <= {high}" if holds else f"{high} < {low}"

    facts = {"first": claim(comparison(True)), "second": claim(comparison(True))}
    assert hints_for(Formulas(claim(comparison(False)), [], facts), 0.1) is None


def test_a_polynomial_is_written_with_the_brackets_that_it_needs():
    x, root, ratio = product("x"), product("sqrt 2"), product("a / b")
    assert (
        str(ratio - number(2) * x * ratio + root * root) == "(sqrt 2)^2 + a / b - 2 * (a / b) * x"
    )


def test_bounds_come_from_sums_of_natural_numbers_and_from_divisors():
    claims = [claim(text, "nat") for text in ("u == v", "3 * u + 7 * v == 29", "dvd(d, 35)")]
    ranges, lemmas = ranges_in(claims)
    assert ranges == {"u": range(10), "v": range(5), "d": range(36)}
    assert lemmas == ["dvd_imp_le[of d 35]"]


def test_an_integer_with_one_bound_has_no_range_nor_has_a_divisor_of_a_huge_number():
    assert ranges_in([claim("d == 1", "nat"), claim(f"dvd(d, {10**400})", "nat")])[0] == {}
    assert ranges_in([claim("i == j", "int"), claim("i < 4", "int")])[0] == {}


def test_a_quotient_uses_a_multiple_of_what_is_known_to_be_divisible():
    goal, known = (
        Congruence.read(claim(t, "nat")) for t in ("dvd(4, 5**(n+1)+3)", "dvd(4, 5**n+3)")
    )
    assert quotient_for(goal, {}) is None
    quotient, fact = quotient_for(goal, {"step": known})
    assert (str(quotient), fact) == ("(5 ** n + 3) div 4 + 5 ^ n", "step")
