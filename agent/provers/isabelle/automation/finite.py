"""Isabelle's methods that try each value of a small number, or of a remainder."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from math import ceil, floor, inf, prod

from agent.provers.isabelle.automation.nonlinear.constraints import Node, Reader, Sign, instance
from agent.provers.isabelle.automation.situation import (
    COMPILER,
    Situation,
    method,
    method_call,
    unique,
)
from agent.provers.methods import Inquiry
from agent.provers.recipe import Recipe, plain

_MOST_VALUES = 10_000
_LARGEST_MODULUS = 12
_MOST_UNROLLED = 20
_BY_LEAST = r"""proof -
  have least: "(LEAST k. P k) = n" if "P n" and "\<forall>k < n. \<not> P k" for P and n :: nat
    using that by (intro Least_equality) (auto simp flip: not_less)
  show ?thesis
    by (rule least; eval)
qed"""
_LISTS = ["lessThan_nat_numeral", "atMost_nat_numeral"]


@method("each value", 1.5, when=lambda goal: goal.arithmetic)
def each_value(goal: Situation) -> Iterator[Recipe]:
    for bounds in filter(None, (goal.profile.bounds[:1], goal.profile.bounds[:2])):
        # The bound itself would rewrite its membership to True.
        listed = {bound.rpartition("[")[0] for bound in bounds}
        others = [fact for fact in (*goal.profile.chained, *goal.safe_ground) if fact not in listed]
        yield goal.by("auto", [*bounds, *others], _LISTS, alone=True)


@method("each remainder", 2, when=lambda goal: goal.profile.residues)
def each_remainder(goal: Situation) -> Iterator[Recipe]:
    """For integers, whose remainders are in no set that the simplifier lists."""
    moduli = re.findall(r"\bmod (\d+)|\b(\d+) dvd ", goal.text)
    modulus = int("".join(moduli[0])) if moduli else 0
    if goal.profile.remainders or not 1 < modulus <= _LARGEST_MODULUS:
        return
    values = ", ".join(map(str, range(modulus)))
    cases = " ".join(rf'"{n} mod {modulus} \<in> {{{values}}}"' for n in goal.profile.numbers[:2])
    facts = unique(goal.profile.chained, goal.within)
    last = goal.by("auto", facts, unfolding=goal.residues)
    claim = f"proof -\n  have {cases}\n    by auto\n  then show ?thesis\n"
    yield Recipe(lambda kept: f"{claim}    {last.write(kept)}\nqed", last.parts)


@method("evaluate each value", 4, lambda g: g.arithmetic and g.profile.numbers, needs=(COMPILER,))
def evaluate_each_value(goal: Situation) -> Iterator[Inquiry]:
    async def recipes() -> list[Recipe]:
        formulas = await goal.inquirer.formulas(unique(goal.profile.chained, goal.ground))
        if not formulas:
            return []
        ranges, lemmas = ranges_in([formulas.goal, *formulas.facts.values()])
        wanted = {variable.text for variable in formulas.goal.arguments[1:]}
        chosen = {name: values for name, values in ranges.items() if name in wanted}
        if prod(map(len, ranges.values())) <= _MOST_VALUES:
            chosen = ranges
        if not wanted <= chosen.keys() or prod(map(len, chosen.values())) > _MOST_VALUES:
            return []
        facts = {
            name: fact.text
            for name, fact in formulas.facts.items()
            if fact.arguments[1:] and {v.text for v in fact.arguments[1:]} <= chosen.keys()
        }
        claims = (formulas.goal, *formulas.facts.values())
        types = {v.text: v.type for claim in claims for v in claim.arguments[1:]}
        binders = {name: _binder(name, types[name], values) for name, values in chosen.items()}
        write = partial(_evaluation, binders, facts, formulas.goal)
        return [Recipe(write, (*unique([*formulas.facts], lemmas),))]

    yield Inquiry(recipes)


@method("least value", 3, when=lambda goal: goal.shows(r"^\(LEAST .* = \d+$"), needs=(COMPILER,))
def least_value(_: Situation) -> Iterator[Recipe]:
    yield plain(_BY_LEAST)


@method("finite set", 3, lambda g: g.shows(r"\{\w+\. |\| ") and g.arithmetic, needs=(COMPILER,))
def finite_set(goal: Situation) -> Iterator[Inquiry]:
    """A set of numbers is cut down to an interval that the goal's numerals suggest."""

    async def recipes() -> list[Recipe]:
        formulas = await goal.inquirer.formulas([])
        nodes = [*formulas.goal.walk()] if formulas else []
        sets = (re.fullmatch(r"\{(\w+)\. (.*)\}", n.text) for n in nodes if n.head == "Collect")
        if not (found := next(filter(None, sets), None)):
            return []
        most = max(map(int, re.findall(r"\b\d+\b", found[2])), default=0)
        bounds = [bound for bound in (most, 10 * most) if 0 < bound <= _MOST_VALUES]
        ranges = [pair for n in bounds for pair in (("nat", f"..{n}"), ("int", f"-{n}..{n}"))]
        writers = (partial(_within, found[1], found[2], type, values) for type, values in ranges)
        return [Recipe(write, (*goal.general,)) for write in writers]

    yield Inquiry(recipes, seconds=4)


def _within(name: str, condition: str, type: str, values: str, definitions: Sequence[str]) -> str:
    whole = f"{{{name}::{type}. {condition}}}"
    part = rf"Set.filter (\<lambda>{name}. {condition}) {{{values}}}"
    rules = [*definitions, *["dvd_imp_le"] * (" dvd " in condition)]
    then = f" unfolding {' '.join(definitions)}" if definitions else ""
    return (
        f'proof -\n  have bounded: "{whole} = {part}"\n    by {method_call("auto", simp=rules)}\n'
        f"  show ?thesis\n    unfolding bounded{then} by eval\nqed"
    )


@method("unrolled recurrence", 2, when=lambda goal: goal.profile.general and goal.arithmetic)
def unrolled(goal: Situation) -> Iterator[Recipe]:
    places = [int(digits) for digits in re.findall(r"\b[a-zA-Z]\w* (\d+)\b", goal.everything)]
    recurrences = [fact for fact in goal.profile.general if fact in goal.profile.looping]
    if 2 < (last := max(places, default=0)) <= _MOST_UNROLLED:
        for fact in (recurrences or goal.profile.general)[:2]:
            steps = [f"{fact}[rule_format, of {n}]" for n in range(last + 1)]
            yield goal.by("simp", [*steps, *goal.safe_ground], ["eval_nat_numeral"])


def ranges_in(claims: Sequence[Node]) -> tuple[dict[str, range], list[str]]:
    """Of the variables that have few values, with the lemmas that make those linear.

    The first claim is the goal, of which only the premises count.
    """
    lower: dict[str, int] = {}
    upper: dict[str, int] = {}
    lemmas = []
    known = [*_premises(claims[0].arguments[0]), *(claim.arguments[0] for claim in claims[1:])]
    for formula in known:
        match formula.head, formula.arguments:
            case "dvd", [Node(head="", type="nat", text=name), Node(head="#", text=multiple)]:
                upper[name] = min(upper.get(name, _MOST_VALUES), int(multiple))
                lemmas.append(instance("dvd_imp_le", name, multiple))
        for type in ("nat", "int"):
            for sign in Reader(type).constraints(formula, ""):
                for name, most, squared in _upper_bounds(sign, type):
                    upper[name] = min(upper.get(name, most), most)
                    lemmas += [instance("le_square", name)] * squared
                for name, least in _lower_bounds(sign):
                    lower[name] = max(lower.get(name, least), least)
    variables = {v.text: v.type for claim in claims for v in claim.arguments[1:]}
    lower |= {name: 0 for name, type in variables.items() if type == "nat"}
    bounded = [n for n in variables if upper.get(n, inf) - lower.get(n, -inf) < _MOST_VALUES]
    return {name: range(lower[name], upper[name] + 1) for name in bounded}, lemmas


def _premises(formula: Node) -> Iterator[Node]:
    while formula.head == "implies":
        premise, formula = formula.arguments
        yield premise


def _sides(sign: object) -> Iterator[tuple[int, dict[tuple[str, ...], int]]]:
    """The constant and the other terms of each sum that this says is not negative."""
    if isinstance(sign, Sign):
        for side in (sign.polynomial, -sign.polynomial)[: 1 + (sign.relation == "=")]:
            yield int(side.constant), {m: int(c) for m, c in side.terms if m}


def _upper_bounds(sign: object, type: str) -> Iterator[tuple[str, int, bool]]:
    """Each with whether it rests on a square."""
    for constant, terms in _sides(sign):
        if max(terms.values(), default=0) < 0 and (type == "nat" or len(terms) == 1):
            for (name, *others), coefficient in terms.items():
                if not others or (others == [name] and type == "nat"):
                    yield name, floor(constant / -coefficient), bool(others)


def _lower_bounds(sign: object) -> Iterator[tuple[str, int]]:
    for constant, terms in _sides(sign):
        match [*terms.items()]:
            case [((name,), coefficient)] if coefficient > 0:
                yield name, ceil(-constant / coefficient)


def _binder(name: str, type: str, values: range) -> str:
    if type == "nat":
        return rf"\<forall>{name}::nat \<le> {values.stop - 1}."
    return rf"\<forall>{name}::int \<in> {{{values.start}..{values.stop - 1}}}."


def _evaluation(
    binders: Mapping[str, str], facts: Mapping[str, str], goal: Node, kept: Sequence[str]
) -> str:
    parts = [*(text for name, text in facts.items() if name in kept), goal.text]
    claim = r" \<longrightarrow> ".join(
        f"({text})" if re.search(r"rightarrow>|forall>|exists>", text) else text for text in parts
    )
    by = "\\<open>auto simp: power2_eq_square\\<close>" if "le_square" in str(kept) else "auto"
    by = f"(use {' '.join(kept)} in {by})" if kept else by
    rule = f"(rule each[rule_format, of {' '.join(binders)}])"
    if goal.arguments[0].head in ("implies", "All"):
        rule = f"(insert each[rule_format, of {' '.join(binders)}])"
    return (
        f'proof -\n  have each: "{" ".join(binders.values())} {claim}"\n    by eval\n'
        f"  show ?thesis\n    by {rule} {by}\nqed"
    )
