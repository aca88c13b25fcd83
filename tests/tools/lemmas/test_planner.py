"""The planner, on problems that no prover has exported."""

import pytest

from agent.provers.terms import (
    BOOL,
    NAT,
    Call,
    Claim,
    Constructor,
    Datatype,
    Equation,
    Function,
    Number,
    Problem,
    Type,
    Variable,
)
from agent.tools.lemmas.accumulators import from_any_start
from agent.tools.lemmas.conjectures import Origin
from agent.tools.lemmas.effort import Meter, Spent
from agent.tools.lemmas.planner import Planner
from agent.tools.lemmas.testing import Tester as ClaimTester
from agent.tools.lemmas.theory import Theory
from agent.tools.lemmas.wording import names_for

ROW = Type("row")
NIL, ZERO = Call("nil", (), ROW), Number(0, NAT)
x, y, z = (Variable(name, NAT) for name in "xyz")
xs, ys = Variable("xs", ROW), Variable("ys", ROW)


def symbol(name, type_):
    return lambda *arguments: Call(name, arguments, type_)


cons, join, flip, onto, unknown = (
    symbol(name, ROW) for name in ("cons", "join", "flip", "onto", "unknown")
)
add, total, spin = symbol("+", NAT), symbol("total", NAT), symbol("spin", NAT)
equal, below = symbol("=", BOOL), symbol("<=", BOOL)
level, pad = symbol("level", BOOL), symbol("pad", ROW)
run, work, less = symbol("run", ROW), symbol("work", NAT), symbol("<", BOOL)
DEFINITIONS = [
    (run(NIL, ys), cons(ZERO, ys)),
    (run(cons(x, xs), ys), run(xs, cons(x, ys))),
    (work(NIL, ys), total(ys)),
    (work(cons(x, xs), ys), work(xs, cons(x, ys))),
    (level(NIL), Call("true", (), BOOL)),
    (level(cons(x, xs)), Call("and", (equal(x, ZERO), level(xs)), BOOL)),
    (pad(NIL, ys), ys),
    (pad(cons(x, xs), ys), pad(xs, cons(ZERO, ys))),
    (join(NIL, ys), ys),
    (join(cons(x, xs), ys), cons(x, join(xs, ys))),
    (flip(NIL), NIL),
    (flip(cons(x, xs)), join(flip(xs), cons(x, NIL))),
    (onto(NIL, ys), ys),
    (onto(cons(x, xs), ys), onto(xs, cons(x, ys))),
    (total(NIL), ZERO),
    (total(cons(x, xs)), add(x, total(xs))),
    (spin(x), spin(add(x, Number(1, NAT)))),
]


def theory_of(conclusion, *premises):
    functions = {}
    for call, _ in DEFINITIONS:
        equations = [Equation(c.arguments, b) for c, b in DEFINITIONS if c.symbol == call.symbol]
        parameters = tuple(argument.type for argument in call.arguments)
        functions[call.symbol] = Function(
            call.symbol, parameters, call.type, tuple(equations), call.symbol
        )
    rows = Datatype(ROW, (Constructor("nil", ()), Constructor("cons", (NAT, ROW))))
    return Theory(Problem(Claim(premises, conclusion), {"row": rows}, functions))


def planner_for(conclusion, *premises):
    return Planner(theory_of(conclusion, *premises), Meter(3_000_000))


def names(planner, proof):
    return [next(names_for(planner.theory, lemma)) for lemma in proof.lemmas]


def test_a_plain_induction_gets_no_lemma():
    proof = planner_for(equal(join(xs, NIL), xs)).plan(3)
    assert len(proof.scheme.variables) == 1
    assert proof.lemmas == proof.scheme.arbitrary == ()


def test_a_stuck_induction_gets_a_lemma_that_is_named_for_what_it_says():
    planner = planner_for(equal(total(flip(xs)), total(xs)))
    assert names(planner, planner.plan(3)) == ["total_join"]


def test_an_accumulator_is_generalised_and_made_arbitrary():
    planner = planner_for(equal(onto(onto(xs, NIL), NIL), xs))
    (lemma,) = planner.plan(3).lemmas
    assert planner.origins[lemma] is Origin.ACCUMULATOR
    assert len(planner.proofs[lemma].scheme.arbitrary) == 1


def test_the_start_of_an_accumulator_may_have_to_meet_what_is_said_of_the_result():
    planner = planner_for(level(pad(xs, NIL)))
    (lemma,) = planner.plan(3).lemmas
    assert planner.origins[lemma] is Origin.ACCUMULATOR
    assert [premise.head.name for premise in lemma.premises] == ["level"]


def first_start(conclusion):
    theory = theory_of(conclusion)
    tester = ClaimTester(theory, Meter(10**7))
    return repr(next(from_any_start(theory, tester, theory.goal, theory.signature)))


def as_claim(conclusion, *premises):
    return repr(theory_of(conclusion, *premises).goal.renamed())


def test_a_machine_that_wraps_its_result_goes_on_with_more_code():
    rest = Variable("rest", ROW)
    goal = equal(run(flip(xs), ys), cons(ZERO, join(xs, ys)))
    continued = equal(run(join(flip(xs), rest), ys), run(rest, join(xs, ys)))
    assert first_start(goal) == as_claim(continued)


def test_a_state_that_the_goal_mentions_twice_starts_with_the_goals_property():
    def holds(state):
        return below(add(total(state), total(state)), y)

    assert first_start(holds(pad(xs, NIL))) == as_claim(holds(pad(xs, ys)), holds(ys))


def test_a_bound_makes_room_for_a_measure_of_the_start():
    planner = planner_for(below(work(xs, NIL), total(xs)))
    (lemma,) = planner.plan(3).lemmas
    assert repr(lemma) == as_claim(below(work(xs, ys), add(total(xs), total(ys))))
    assert not planner.rules(lemma)


def test_a_contradiction_may_take_five_premises():
    apart = [less(x, z), less(z, x), less(y, z), less(z, y), equal(x, y)]
    theory = theory_of(Call("false", (), BOOL), *(Call("not", (p,), BOOL) for p in apart))
    assert ClaimTester(theory, Meter(10**7)).is_logic(theory.goal)


def test_no_claim_is_made_at_depth_zero():
    assert planner_for(equal(total(flip(xs)), total(xs))).plan(0) is None


def test_a_false_goal_is_given_up_at_once():
    planner = planner_for(equal(flip(xs), xs))
    assert planner.plan(3) is None
    assert not planner.origins


def test_a_plan_that_the_prover_refuses_is_not_made_again():
    planner = planner_for(equal(total(flip(xs)), total(xs)))
    (lemma,) = planner.plan(3).lemmas
    refused = planner.proofs[lemma]
    planner.refuse(lemma, refused)
    assert planner.plan(3)
    assert planner.proofs.get(lemma) != refused


def test_a_search_whose_work_is_spent_goes_on_with_more():
    planner = Planner(theory_of(equal(total(flip(xs)), total(xs))), meter := Meter(2000))
    with pytest.raises(Spent):
        planner.plan(3)
    meter.limit = 3_000_000
    assert names(planner, planner.plan(3)) == ["total_join"]


def test_a_function_that_cannot_be_run_is_still_reasoned_about():
    planner = planner_for(equal(total(flip(unknown(xs))), total(unknown(xs))))
    assert planner.plan(3).lemmas


@pytest.mark.parametrize(
    ("claim", "passes"),
    [
        ((equal(flip(flip(xs)), xs),), True),
        ((equal(join(xs, ys), join(ys, xs)),), False),
        ((equal(flip(xs), NIL), equal(xs, NIL)), True),
        ((equal(xs, ys), equal(cons(x, xs), NIL)), False),
        ((equal(spin(x), ZERO),), True),
    ],
    ids=["true", "false", "conditional", "vacuous", "endless"],
)
def test_claims_are_tested_on_small_values(claim, passes):
    theory = theory_of(*claim)
    assert ClaimTester(theory, Meter(10**7)).passes(theory.goal) == passes


@pytest.mark.parametrize(
    ("goal", "holds"),
    [
        ((below(x, total(xs)), below(x, y), below(y, total(xs))), True),
        ((below(total(xs), total(join(xs, ys))),), False),
        ((below(z, total(xs)), equal(add(x, x), add(y, Number(9, NAT))), below(y, z)), False),
    ],
    ids=["by arithmetic", "by the definitions", "with rare premises"],
)
def test_only_what_holds_for_any_functions_is_left_to_arithmetic(goal, holds):
    theory = theory_of(*goal)
    assert ClaimTester(theory, Meter(10**7)).is_logic(theory.goal) == holds
