"""Isabelle's methods for any goal, and at the end the order in which each round tries them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, islice
from math import inf

from agent.provers.interface import Effort
from agent.provers.isabelle.automation import (
    arithmetic,
    finite,
    inductions,
    multiples,
    numerals,
    shapes,
)
from agent.provers.isabelle.automation.inquirer import REPLAY_SECONDS
from agent.provers.isabelle.automation.precedents import by_precedent
from agent.provers.isabelle.automation.situation import (
    BRIEF,
    COMPILER,
    PATIENT,
    USUAL,
    Situation,
    method,
    unique,
    verbatim,
)
from agent.provers.isabelle.automation.splits import Opening
from agent.provers.isabelle.automation.topics import by_consequences, by_topic
from agent.provers.methods import Inquiry, Interleaved, Method, Offer, Round
from agent.provers.recipe import Recipe, plain

_GLANCE = 0.15
_INTO_INTEGERS = (
    "of_nat_add", "of_nat_mult", "of_nat_power", "zmod_int", "zdiv_int", "of_nat_sum",
    "of_nat_numeral",
)  # fmt: skip
_PAPER = (
    "auto", "simp", "(auto simp: field_simps)", "blast", "fastforce", "(simp add: mod_simps)",
    "eval", "sos", "arith",
)  # fmt: skip


def sledgehammer(seconds: float) -> Method[Situation]:
    async def recipes(goal: Situation) -> list[Recipe]:
        # Its own choice of facts goes by their symbols alone, and can miss the goal's definitions.
        likely = goal.allowed([*goal.profile.own_rules[:8], *goal.premises[:12]])
        proof = await goal.inquirer.sledgehammer(seconds, goal.without, likely)
        return [plain(proof)] if proof else []

    return Method("sledgehammer", REPLAY_SECONDS, lambda goal: [Inquiry(partial(recipes, goal))])


def patiently(methods: Sequence[Method[Situation]]) -> list[Method[Situation]]:
    """The same tries with more time. Only those that ran out of it are run again."""

    def offers(hasty: Method[Situation], goal: Situation) -> Iterator[Offer]:
        return (replace(r, limit=inf) for r in hasty.offers(goal) if isinstance(r, Recipe))

    return [replace(m, limit=PATIENT, offers=partial(offers, m)) for m in methods]


@method("locale", USUAL, when=lambda goal: goal.profile.of_locale)
def locale(goal: Situation) -> Iterator[Recipe]:
    if goal.shows("OFCLASS"):
        yield plain("..")
    for opening in ("standard",) if goal.shows("OFCLASS") else ("unfold_locales", "standard"):
        yield goal.by("simp", (), goal.definitions, opening=Opening(opening))
        yield goal.by("auto", (), goal.definitions, opening=Opening(opening))


@method("simp with facts", USUAL)
def simp_with_facts(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("simp", goal.safe_ground)
    for facts in (goal.instantiated, goal.safe):
        yield goal.by("simp", facts, limit=BRIEF)


@method("obtain by fastforce", BRIEF, when=lambda goal: goal.shows("thesis"))
def obtain_by_fastforce(goal: Situation) -> Iterator[Recipe]:
    for facts in ((), goal.instantiated):
        yield goal.by("fastforce", facts)


@method("obtain a quotient", BRIEF, when=lambda goal: goal.shows("thesis") and goal.arithmetic)
def obtain_quotient(goal: Situation) -> Iterator[Recipe]:
    if goal.mentions(r"\bmod\b"):
        yield goal.by("metis", [*goal.ground[:2], "div_mult_mod_eq", "mult.commute"])
    for facts in ((), goal.ground[:3]):
        yield goal.by("presburger", facts, opening=Opening("atomize_elim"))


@method("auto with facts", USUAL)
def auto_with_facts(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("auto", goal.safe_ground)
    for facts in (goal.within, goal.instantiated, goal.safe):
        yield goal.by("auto", facts, limit=BRIEF)


@method("cited lemmas, definitions", USUAL)
def lemmas_and_definitions(goal: Situation) -> Iterator[Recipe]:
    for rules in filter(None, (goal.cited_lemmas, goal.definitions)):
        for facts in ((), goal.safe):
            yield goal.by("simp", facts, rules)
            yield goal.by("auto", facts, rules)


@method("unfolded definitions", BRIEF, when=lambda goal: goal.definitions)
def unfolded(goal: Situation) -> Iterator[Recipe]:
    """Also in the facts, and for methods that do not simplify."""
    for name in ("blast", "auto", "meson", "force", "metis"):
        yield goal.by(name, goal.facts, unfolding=goal.definitions)
    yield goal.by("auto", goal.safe, goal.definitions, intro=["order_trans"], limit=_GLANCE)


@method("intros and splits", USUAL, when=lambda goal: goal.intros or goal.profile.splits)
def intros_and_splits(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("auto", goal.safe, goal.definitions, intro=goal.intros, split=goal.profile.splits)


@method("premises", USUAL, when=lambda goal: goal.premises)
def premises(goal: Situation) -> Iterator[Recipe]:
    for count in (1, 3):
        yield goal.by("auto", goal.safe, goal.premises[:count])


@method("many premises", _GLANCE, when=lambda g: g.premises and g.profile.own_rules)
def many_premises(goal: Situation) -> Iterator[Recipe]:
    """Most of a library's short proofs cite a few lemmas from just above."""
    by, best = goal.by, goal.premises
    for rules in ([*goal.definitions, *best[:4]], best[:6], [*goal.definitions, *best[:10]]):
        yield by("simp", goal.safe, rules)
    yield by("metis", [*goal.facts[:4], *goal.definitions[:2], *best[:5]])


@method("transfer", BRIEF, when=lambda goal: goal.definitions and not goal.profile.using)
def transfer(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("auto", goal.safe_ground, opening=Opening("transfer"))


@method("force", USUAL)
def force(goal: Situation) -> Iterator[Recipe]:
    for name in ("fastforce", "force"):
        yield goal.by(name, goal.safe, goal.definitions)


@method("cited facts", USUAL, when=lambda goal: goal.cited)
def cited_facts(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("auto", unique(goal.cited, goal.safe))


@method("smt", PATIENT)
def smt(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("(smt (verit))", unique(goal.widely_instantiated, goal.facts))


@method("each premise", USUAL, when=lambda goal: goal.premises)
def each_premise(goal: Situation) -> Iterator[Recipe]:
    for premise in goal.premises[:5]:
        yield goal.by("auto", goal.safe, [*goal.definitions, premise])
    yield goal.by("fastforce", [*goal.safe[:6], *goal.premises[:4]])


@method("all definitions", USUAL, when=lambda goal: goal.all_definitions != goal.definitions)
def all_definitions(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("auto", goal.safe, [*goal.all_definitions, "Let_def"], split=goal.profile.splits)


@method("subsets of facts", _GLANCE)
def subsets(goal: Situation) -> Iterator[Recipe]:
    """An author's step mostly rests on a fact or two, and a try that fails takes milliseconds."""
    by, wider = goal.by, goal.profile.wider_instances
    safe = unique(goal.safe[:4], goal.instances[:2], goal.safe[4:8], wider[:2])
    every = unique(goal.facts[:10], goal.instances[:4], wider[:4])
    for facts in [*zip(every), *combinations(safe, 2), *combinations(safe[:6], 3)]:
        if len(facts) == 1:
            yield by("blast", facts, limit=_GLANCE / 2)
            yield by("fastforce", facts)
            if facts[0] in goal.profile.equations:
                yield by("simp", (), [f"{facts[0]}[symmetric]"])
        yield by("auto", facts, goal.definitions)
        if goal.arithmetic and len(facts) < 3:
            yield by("simp", facts, [*goal.definitions, *goal.laws])


@method("library", USUAL)
def library(goal: Situation) -> Iterator[Recipe]:
    by, found = partial(goal.by, limit=BRIEF), goal.library
    rules, equations, instances = map(goal.allowed, (found.rules, found.equations, found.instances))
    forward = [equation for equation in equations if "[" not in equation]
    for rank in range(max(len(rules), len(equations))):
        for rule in rules[rank : rank + 1]:
            for facts in (goal.conditions, unique(goal.instantiated, goal.general), goal.general):
                yield by("auto", facts, goal.definitions, opening=Opening(f"(intro {rule})"))
            if rank < 4:
                if goal.profile.using:
                    yield by("auto", opening=Opening(f"(rule {rule})"))
                yield by("blast", goal.facts, intro=[rule], limit=_GLANCE)
            if rank < 2 and goal.premises:
                yield by("blast", goal.facts, intro=[rule, *goal.premises[:4]], limit=_GLANCE)
        for equation in equations[rank : rank + 1]:
            for facts in (goal.conditions, goal.instantiated):
                yield by("auto", facts, [*goal.definitions, equation], limit=_GLANCE)
            if rank < 2 and goal.premises:
                yield by("simp", goal.safe, [equation, *goal.premises[:3]], limit=_GLANCE)
        if rank in (1, 3, 7):
            yield by("auto", goal.instantiated, [*goal.definitions, *forward[: rank + 1]])
        if rank == 1 and goal.premises:
            yield by("simp", goal.safe, [*forward[:5], *goal.premises[:4]])
        for instance in instances[rank : rank + 1]:
            yield by("auto", [instance, *goal.safe_ground])
            yield by("simp", [instance])
        if rank == 2:
            yield goal.by("metis", [*goal.facts[:4], *rules[:3], *forward[:4]])


def _in_integers(rules: Sequence[str]) -> str:
    """Compiled natural numbers are unary, unless the theory imports better ones."""
    return f"by (rule int_int_eq[THEN iffD1]) (simp only: {' '.join(rules)}; eval)"


@method("eval", 2, when=lambda goal: not goal.profile.variables, needs=(COMPILER,))
def evaluation(goal: Situation) -> Iterator[Recipe]:
    if goal.shows(r"\^ \d\d"):
        yield Recipe(_in_integers, _INTO_INTEGERS)
    yield plain("by eval")
    yield goal.by("eval", alone=True)


@method("eval with values", 2, when=lambda g: g.arithmetic and g.facts, needs=(COMPILER,))
def evaluation_with_values(goal: Situation) -> Iterator[Recipe]:
    """The facts give each variable and function its value."""
    rules = [fact for fact in goal.safe if fact in (*goal.equalities, *goal.general)]
    if rules:
        yield Recipe(lambda kept: f"by (simp only: {' '.join(kept)}) eval", (*rules,))


@method("try0", BRIEF)
def try0(goal: Situation) -> Iterator[Recipe]:
    """Those of its methods that the quick round lacks."""
    names = ("presburger", "argo", "algebra", "order", "satx", "fastforce", "force", "fast")
    for name in (*names, "metis", "meson"):
        for facts in ((), goal.facts):
            yield goal.by(name, facts)


arithmetic_smt = replace(smt, limit=BRIEF, when=lambda goal: goal.arithmetic)


_QUICK: list[Method[Situation]] = [
    locale,
    numerals.by_squaring,
    Method("simp", 1, lambda goal: [goal.by("simp")]),
    simp_with_facts,
    Method(
        "linarith",
        BRIEF,
        lambda goal: [goal.by("linarith", goal.ground)],
        lambda goal: goal.arithmetic,
    ),
    obtain_by_fastforce,
    obtain_quotient,
    Method("auto", USUAL, lambda goal: [goal.by("auto")]),
    auto_with_facts,
    Method("topics", USUAL, lambda g: islice(by_topic(g), 2), lambda g: not g.profile.variables),
    lemmas_and_definitions,
    arithmetic.laws,
    arithmetic.first_algebra,
    arithmetic.products_and_squares(0.3, most=2),
    Method("blast", BRIEF, lambda goal: [goal.by("blast", goal.facts)]),
    intros_and_splits,
    premises,
]
_LIKELIEST = [many_premises, by_precedent, unfolded]
"""They come before the search for lemmas too, which takes seconds."""
ROUNDS: Mapping[Effort, Round[Situation]] = {
    Effort.PAPER: [*(verbatim(text, 10) for text in _PAPER), sledgehammer(30)],
    Effort.QUICK: _QUICK,
    Effort.STRUCTURAL: [
        evaluation,
        finite.least_value,
        finite.finite_set,
        *_LIKELIEST,
        transfer,
        inductions.first_inductions,
        shapes.rule_inversion,
        inductions.with_inversion,
        arithmetic.simp_in_goal,
        arithmetic.algebra,
        arithmetic.without_denominators,
        numerals.factored,
        arithmetic.products_and_squares(2, most=16),
        multiples.by_quotient,
        finite.each_value,
        finite.evaluate_each_value,
        evaluation_with_values,
        finite.unrolled,
        Interleaved(
            [
                [Method("topics", USUAL, by_topic)],
                arithmetic.IN_ORDER,
                [library],
                shapes.IN_ORDER,
                [inductions.what_induction_leaves, inductions.what_auto_leaves],
                [Method("consequences", USUAL, by_consequences)],
                [inductions.later_inductions],
                [inductions.library_induction],
                *[[subsets]] * 3,
            ]
        ),
        force,
        cited_facts,
        each_premise,
        all_definitions,
        inductions.rich_induction,
    ],
    Effort.SEARCH: [replace(try0, limit=_GLANCE), arithmetic_smt, sledgehammer(5), try0],
    Effort.PROGRAMS: _LIKELIEST,
    Effort.DEEP: [
        sledgehammer(20),
        smt,
        Interleaved([patiently([arithmetic.algebra, *arithmetic.IN_ORDER]), patiently(_QUICK)]),
        *patiently([force]),
        inductions.fastforce_induction,
    ],
}
