"""Isabelle's methods for goals of one shape, such as an instance, and at the end their order."""

from collections.abc import Iterator
from functools import partial
from itertools import permutations

from agent.provers.isabelle.automation.lookahead import look_ahead
from agent.provers.isabelle.automation.situation import (
    BRIEF,
    USUAL,
    Situation,
    method,
    unique,
    verbatim,
)
from agent.provers.isabelle.automation.splits import Opening
from agent.provers.methods import Inquiry, Method
from agent.provers.recipe import Recipe


@method("locale", 2, when=lambda goal: goal.profile.of_locale)
def locale_with_premises(goal: Situation) -> Iterator[Recipe]:
    rules = [*goal.all_definitions, *goal.premises[:4]]
    for opening in ("unfold_locales", "standard", "intro_classes"):
        yield goal.by("auto", goal.safe, rules, opening=Opening(opening))


@method("what a locale leaves", USUAL, when=lambda goal: goal.profile.of_locale)
def what_locale_leaves(goal: Situation) -> Iterator[Inquiry]:
    opening = Opening("standard" if goal.shows("OFCLASS") else "unfold_locales")
    yield look_ahead(goal, goal.conditions, opening, goal.profile.splits)


@method("rule inversion", USUAL, when=lambda goal: goal.intros)
def rule_inversion(goal: Situation) -> Iterator[Recipe]:
    by = partial(goal.by, intro=goal.intros)
    yield by("auto", goal.safe, elim=goal.inversions, limit=BRIEF)
    chained = goal.profile.chained
    derivations = sorted(goal.profile.derivations, key=lambda d: d.split(" ", 1)[1] not in chained)
    for derivation in derivations[:4]:
        rule, _, fact = derivation.partition(" ")
        opening = Opening(f"(cases rule: {rule.removesuffix('induct')}cases)")
        yield by("auto", unique([fact] * bool(fact), goal.safe), opening=opening)
        yield goal.by(
            "blast", unique([fact] * bool(fact), goal.facts), opening=opening, limit=BRIEF
        )
    yield by("blast", goal.facts, elim=goal.inversions)


@method("each general fact", USUAL)
def each_general_fact(goal: Situation) -> Iterator[Recipe]:
    for fact in goal.profile.general[:3]:
        yield goal.by("metis", [fact], limit=BRIEF)
        for name in ("auto", "force"):
            yield goal.by(
                name, goal.safe_ground, goal.definitions, opening=Opening(f"(intro {fact})")
            )
        yield goal.by("auto", goal.safe, dest=[fact], limit=BRIEF)


@method("one unfolding", USUAL)
def one_unfolding(goal: Situation) -> Iterator[Recipe]:
    for facts in filter(None, (goal.profile.unfoldings[:1], goal.profile.unfoldings)):
        yield goal.by("auto", [*facts, *goal.safe_ground], split=goal.profile.splits)


@method("general facts as rules", 2, when=lambda goal: goal.general)
def general_facts_force(goal: Situation) -> Iterator[Recipe]:
    """As conditional rules they also apply under a binder, where a fact does not."""
    yield goal.by("fastforce", goal.safe_ground, goal.general, limit=USUAL)
    yield goal.by("force", goal.safe_ground, goal.general)


@method("subst", BRIEF)
def subst(goal: Situation) -> Iterator[Recipe]:
    """For a function whose equations loop, or are no rules of the simplifier."""
    for equations in [rule for rule in goal.profile.own_rules if rule.endswith(".simps")][:2]:
        opening = Opening(f"(subst {equations})")
        yield goal.by("auto", goal.instantiated, goal.general, opening=opening)


@method("witnesses", USUAL, when=lambda goal: goal.shows(r"\\<exists>"))
def witnesses(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("presburger", goal.safe, opening=Opening("simp"))
    for witness in ("0", "1", '"[]"', '"{}"'):
        opening = Opening(f"(intro exI[of _ {witness}])")
        yield goal.by("auto", goal.safe, goal.definitions, opening=opening, limit=BRIEF)


@method("obtain as an existential", USUAL, when=lambda goal: goal.shows("thesis"))
def obtain_as_existential(goal: Situation) -> Iterator[Recipe]:
    opening = Opening("atomize_elim")
    yield goal.by("presburger", goal.ground[:3], opening=opening)
    for name in ("auto", "force"):
        yield goal.by(name, goal.instantiated, goal.general, opening=opening)


@method("extensionality", USUAL, when=lambda goal: "=" in goal.text and not goal.arithmetic)
def extensionality(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("auto", goal.safe, [*goal.definitions, "fun_eq_iff"])


def _is_termination(goal: Situation) -> bool:
    return goal.shows(r"_dom|All \(accp")


@method("measure", BRIEF, when=_is_termination)
def measure(goal: Situation) -> Iterator[Recipe]:
    """For an argument that counts up to another, or down through the integers.

    The goal does not show the arguments. A measure of the wrong type fails at once.
    """
    gaps = ("Suc y - x", "length y - x", "nat (y + 1 - x)")
    for count in range(1, 5):
        choices = [({x: "x"}, "nat x") for x in range(count)]
        choices += [({x: "x", y: "y"}, g) for x, y in permutations(range(count), 2) for g in gaps]
        for names, size in choices:
            pattern = ", ".join(names.get(place, "_") for place in range(count))
            function = rf"\<lambda>{f'({pattern})' if count > 1 else pattern}. {size}"
            opening = Opening(f'(relation "measure ({function})")')
            yield goal.by("auto", (), goal.definitions, opening=opening)


IN_ORDER: list[Method[Situation]] = [
    locale_with_premises,
    what_locale_leaves,
    verbatim("lexicographic_order", 2, when=_is_termination),
    verbatim("size_change", 2, when=_is_termination),
    verbatim("pat_completeness auto", 2, when=lambda goal: goal.shows(r"\\<Longrightarrow> P")),
    measure,
    each_general_fact,
    one_unfolding,
    general_facts_force,
    subst,
    witnesses,
    obtain_as_existential,
    extensionality,
]
