"""Isabelle's methods, and at the end the order in which each round tries them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, islice
from math import inf

from agent.provers.interface import Effort
from agent.provers.isabelle.automation.inquirer import REPLAY_SECONDS
from agent.provers.isabelle.automation.lookahead import look_ahead
from agent.provers.isabelle.automation.situation import BRIEF, USUAL, Situation, unique
from agent.provers.isabelle.automation.splits import Opening, chain_for, openings
from agent.provers.isabelle.automation.topics import by_consequences, by_topic
from agent.provers.methods import Inquiry, Interleaved, Method, MethodDecorator, Offer, Round
from agent.provers.recipe import Recipe, plain

COMPILER = "compiled evaluation"
"""The one thing that a method may need here."""

Condition = Callable[[Situation], object]
method = MethodDecorator[Situation]

_PATIENT = 4
_GLANCE = 0.15
_PAPER = (
    "auto", "simp", "(auto simp: field_simps)", "blast", "fastforce", "(simp add: mod_simps)",
    "eval", "sos", "arith",
)  # fmt: skip


def fixed(text: str, limit: float, when: Condition = bool) -> Method[Situation]:
    """A method that is one fixed text."""
    needs = (COMPILER,) if text == "eval" else ()
    return Method(text, limit, lambda _: [plain(f"by {text}")], when, needs)


def sledgehammer(seconds: float) -> Method[Situation]:
    async def recipes(goal: Situation) -> list[Recipe]:
        proof = await goal.inquirer.sledgehammer(seconds, goal.without)
        return [plain(proof)] if proof else []

    return Method("sledgehammer", REPLAY_SECONDS, lambda goal: [Inquiry(partial(recipes, goal))])


def patiently(methods: Sequence[Method[Situation]]) -> list[Method[Situation]]:
    """The same tries with more time. Only those that ran out of it are run again."""

    def offers(hasty: Method[Situation], goal: Situation) -> Iterator[Offer]:
        return (replace(r, limit=inf) for r in hasty.offers(goal) if isinstance(r, Recipe))

    return [replace(m, limit=_PATIENT, offers=partial(offers, m)) for m in methods]


def _arithmetic(pattern: str = "") -> Condition:
    return lambda goal: goal.arithmetic and goal.mentions(pattern)


def _shows(pattern: str) -> Condition:
    return lambda goal: re.search(pattern, goal.text)


# Goals in general


@method("locale", USUAL, when=lambda goal: goal.profile.of_locale)
def locale(goal: Situation) -> Iterator[Recipe]:
    for opening in ("unfold_locales", "standard"):
        yield goal.by("auto", (), goal.defs, opening=Opening(opening))


@method("simp with facts", USUAL)
def simp_with_facts(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("simp", goal.safe_ground)
    for facts in (goal.instantiated, goal.safe):
        yield goal.by("simp", facts, limit=BRIEF)


@method("obtain by fastforce", BRIEF, when=_shows("thesis"))
def obtain_by_fastforce(goal: Situation) -> Iterator[Recipe]:
    for facts in ((), goal.instantiated):
        yield goal.by("fastforce", facts)


@method("auto with facts", USUAL)
def auto_with_facts(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("auto", goal.safe_ground)
    for facts in (goal.within, goal.instantiated, goal.safe):
        yield goal.by("auto", facts, limit=BRIEF)


@method("cited lemmas, definitions", USUAL)
def lemmas_and_definitions(goal: Situation) -> Iterator[Recipe]:
    for rules in filter(None, (goal.lemmas, goal.defs)):
        for facts in ((), goal.safe):
            yield goal.by("simp", facts, rules)
            yield goal.by("auto", facts, rules)


@method("general facts as rules", BRIEF, when=lambda goal: goal.general)
def general_facts_simp(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("simp", goal.safe_ground, goal.general)


@method("intros and splits", USUAL, when=lambda goal: goal.intros or goal.profile.splits)
def intros_and_splits(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("auto", goal.safe, goal.defs, intro=goal.intros, split=goal.profile.splits)


@method("premises", USUAL, when=lambda goal: goal.premises)
def premises(goal: Situation) -> Iterator[Recipe]:
    for count in (1, 3):
        yield goal.by("auto", goal.safe, goal.premises[:count])


@method("force", USUAL)
def force(goal: Situation) -> Iterator[Recipe]:
    for name in ("fastforce", "force"):
        yield goal.by(name, goal.safe, goal.defs)


@method("cited facts", USUAL, when=lambda goal: goal.hinted)
def cited_facts(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("auto", unique(goal.hinted, goal.safe))


@method("metis", USUAL)
def metis(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("metis", unique(goal.lemmas, goal.facts[:6]))


@method("smt", _PATIENT)
def smt(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("(smt (verit))", unique(goal.widely_instantiated, goal.facts))


@method("each premise", USUAL, when=lambda goal: goal.premises)
def each_premise(goal: Situation) -> Iterator[Recipe]:
    for premise in goal.premises[:5]:
        yield goal.by("auto", goal.safe, [*goal.defs, premise])
    yield goal.by("fastforce", [*goal.safe[:6], *goal.premises[:4]])


@method("all definitions", USUAL, when=lambda goal: goal.all_defs != goal.defs)
def all_definitions(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("auto", goal.safe, [*goal.all_defs, "Let_def"], split=goal.profile.splits)


@method("few facts", BRIEF)
def few_facts(goal: Situation) -> Iterator[Recipe]:
    """A fact that is not needed can rewrite a needed one out of its shape."""
    by, chained, ground = goal.by, goal.profile.chained, goal.ground
    singles = [[fact] for fact in unique(goal.instances[:3], goal.facts[:5])]
    if chained:
        yield by("auto", chained, goal.defs, alone=True)
    for facts in [*singles[:2], ground[:2], *singles[2:], ground[:3], ground[:5]]:
        yield by("auto", facts)
        if goal.arithmetic:
            yield by("simp", facts, goal.laws)
    for fact in chained[:4]:
        yield by("auto", [fact], goal.defs, alone=True)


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
        yield by("auto", facts, goal.defs)
        if goal.arithmetic and len(facts) < 3:
            yield by("simp", facts, [*goal.defs, *goal.laws])


@method("library", USUAL)
def library(goal: Situation) -> Iterator[Recipe]:
    by, found = partial(goal.by, limit=BRIEF), goal.library
    rules, equations, instances = map(goal.allowed, (found.rules, found.equations, found.instances))
    forward = [equation for equation in equations if "[" not in equation]
    for rank in range(max(len(rules), len(equations))):
        for rule in rules[rank : rank + 1]:
            for facts in (goal.conditions, unique(goal.instantiated, goal.general), goal.general):
                yield by("auto", facts, goal.defs, opening=Opening(f"(intro {rule})"))
            if rank < 4:
                if goal.profile.using:
                    yield by("auto", opening=Opening(f"(rule {rule})"))
                yield by("blast", goal.facts, intro=[rule], limit=_GLANCE)
        for equation in equations[rank : rank + 1]:
            for facts in (goal.conditions, goal.instantiated):
                yield by("auto", facts, [*goal.defs, equation], limit=_GLANCE)
        if rank in (1, 3, 7):
            yield by("auto", goal.instantiated, [*goal.defs, *forward[: rank + 1]])
        for instance in instances[rank : rank + 1]:
            yield by("auto", [instance, *goal.safe_ground])
            yield by("simp", [instance])
        if rank == 2:
            yield goal.by("metis", [*goal.facts[:4], *rules[:3], *forward[:4]])


# Inductions and case splits


def _own_openings(goal: Situation) -> list[Opening]:
    """For a goal about the user's functions, where an induction is the likeliest of all."""
    return [*openings(goal.profile)] if goal.profile.own_rules else []


def _is_mid_argument(goal: Situation) -> bool:
    return goal.in_induction or goal.profile.using


def _inductions(goal: Situation, *, first: bool) -> Iterator[Recipe]:
    """Those that come before any other structural method, or the rest."""
    # A fact about a constant no longer applies once that is unfolded.
    rule_sets = [[*goal.defs, *goal.lemmas, *goal.general]]
    rule_sets += [goal.general] * bool(goal.general and goal.defs)
    # Within an induction, a case split is likelier than another.
    ordered = sorted(
        _own_openings(goal), key=lambda o: goal.in_induction and "(induction" in o.method
    )
    limit = BRIEF if goal.in_induction else USUAL
    every = (
        goal.by("auto", chain, rules, opening=opening, intro=goal.intros, limit=limit)
        for opening in ordered
        for rules in rule_sets
        # A fact about the variable becomes a condition of the induction hypothesis.
        for chain in dict.fromkeys((tuple(chain_for(goal.profile, opening)), opening.subject))
    )
    count = 1 if _is_mid_argument(goal) else 16
    return islice(every, count) if first else islice(every, count, None)


@method("what auto leaves", USUAL, when=lambda goal: goal.profile.own_rules)
def what_auto_leaves(goal: Situation) -> Iterator[Inquiry]:
    yield look_ahead(goal, goal.conditions, None, ())
    yield look_ahead(goal, goal.safe_ground, None, goal.profile.splits)


@method("what an induction leaves", USUAL, when=lambda goal: not _is_mid_argument(goal))
def what_induction_leaves(goal: Situation) -> Iterator[Inquiry]:
    for opening in _own_openings(goal)[:4]:
        yield look_ahead(goal, chain_for(goal.profile, opening), opening, goal.profile.splits)


@method("induction on library types", USUAL, when=lambda goal: not goal.profile.own_rules)
def library_induction(goal: Situation) -> Iterator[Recipe]:
    rules = [*goal.defs, *goal.lemmas, *goal.general]
    for opening in islice(openings(goal.profile), 3):
        yield goal.by("auto", chain_for(goal.profile, opening), rules, opening=opening)
        yield goal.by("auto", opening.subject, [*rules, *goal.laws], opening=opening)


@method("induction with more rules", USUAL)
def rich_induction(goal: Situation) -> Iterator[Recipe]:
    simps = [*goal.defs, *goal.lemmas, *goal.general, *goal.premises[:3]]
    simps += ["algebra_simps"] * ("*" in goal.text)
    rules = [*goal.intros, *goal.allowed(goal.library.rules[:6])]
    for opening in _own_openings(goal)[: 3 if goal.in_induction else 6]:
        auto = partial(goal.by, "auto", opening=opening, split=goal.profile.splits)
        yield auto(chain_for(goal.profile, opening), simps, intro=goal.intros)
        for equations in (goal.general, goal.general[:1], goal.defs[:1]):
            yield auto(opening.subject, equations, intro=goal.intros, limit=BRIEF)
        yield auto(opening.subject, goal.general, intro=rules, limit=BRIEF)


@method("induction by fastforce", _PATIENT)
def fastforce_induction(goal: Situation) -> Iterator[Recipe]:
    by = partial(goal.by, "fastforce", intro=goal.intros, split=goal.profile.splits)
    for opening in islice(openings(goal.profile), 3):
        yield by(chain_for(goal.profile, opening), [*goal.defs, *goal.lemmas], opening=opening)


# Arithmetic


@method("laws of arithmetic", BRIEF, when=_arithmetic())
def laws(goal: Situation) -> Iterator[Recipe]:
    by, wide = goal.by, goal.widely_instantiated
    yield by("simp", [fact for fact in goal.safe_ground if fact in goal.profile.equations][:5])
    yield by("simp", wide)
    for facts in ((), goal.instances[:1], wide):
        yield by("simp", facts, [*goal.powers, "algebra_simps"])
    for facts in (goal.within, wide):
        yield by("simp", facts, goal.laws)


def _by_algebra(goal: Situation) -> Iterator[Recipe]:
    """`algebra` fails on a fact that is no equation, or a denial that comes first."""
    profile, equations = goal.profile, goal.profile.equations
    within = [fact for fact in equations if fact in profile.within]
    for facts in (within, equations[:3], equations[:10]):
        yield goal.by("algebra", sorted(facts, key=lambda f: f in profile.denials), alone=True)
    denials = [fact for fact in equations if fact in profile.denials][:3]
    for size in (2, 3):
        for some in combinations(goal.equalities[: 7 - size], size):
            yield goal.by("algebra", [*some, *denials], alone=True, limit=BRIEF)


def _is_polynomial(goal: Situation) -> object:
    is_equation = re.search(r"=|noteq|False", goal.text)
    return goal.mentions(r"[*^]") and not goal.profile.own_rules and is_equation


@method("residues", 2, when=lambda goal: goal.arithmetic and goal.profile.residues)
def residues(goal: Situation) -> Iterator[Recipe]:
    unfolding = [*goal.profile.residues, "mod_mod_trivial"]
    for facts in (goal.within, goal.safe_ground):
        yield goal.by("simp", facts, unfolding=unfolding, limit=BRIEF)
    if goal.profile.remainders:
        facts = [*goal.profile.remainders, *goal.safe_ground]
        yield goal.by("auto", facts, ["lessThan_nat_numeral"], unfolding=unfolding)


@method("argo", BRIEF, when=_arithmetic())
def argo(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("argo", unique(goal.widely_instantiated, goal.ground, goal.profile.squares))


@method("presburger", USUAL, when=_arithmetic())
def presburger(goal: Situation) -> Iterator[Recipe]:
    if goal.profile.numbers or goal.mentions(r"\b(mod|div|dvd|even|odd)\b"):
        for facts in ((), goal.within, goal.ground[:2]):
            yield goal.by("presburger", facts)


@method("mod_simps", BRIEF, when=_arithmetic(r"\bmod\b"))
def mod_simps(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("simp", goal.widely_instantiated, ["mod_simps"])


@method("linarith with squares", USUAL, when=_arithmetic())
def linarith_with_squares(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("linarith", unique(goal.instances[:3], goal.profile.squares, goal.ground[:8]))


@method("fractions", USUAL, when=_arithmetic("/"))
def fractions(goal: Situation) -> Iterator[Recipe]:
    by, wide = goal.by, goal.widely_instantiated
    yield by("simp", goal.safe_ground, [*goal.defs, "add_divide_distrib[symmetric]"], limit=BRIEF)
    yield by("auto", wide, ["divide_simps"])
    yield by("simp", wide, ["add_divide_distrib", "diff_divide_distrib"], limit=BRIEF)
    cleared = Opening("(simp add: divide_simps)")
    yield by("simp", wide, [*goal.powers, "algebra_simps"], opening=cleared)


@method("simp, then arithmetic", BRIEF, when=_arithmetic())
def simp_then_arithmetic(goal: Situation) -> Iterator[Recipe]:
    is_discrete = goal.profile.numbers or goal.profile.own_rules
    for last in ("linarith", "presburger") if is_discrete else ("argo",):
        for facts in (goal.safe_ground, goal.within, ()):
            yield goal.by(last, facts, opening=Opening("simp"))
    # The simplifier would turn the facts, and with them what they share with the goal, to True.
    yield goal.by("linarith", goal.within, opening=Opening("(simp (no_asm))"))


@method("cases on a number", BRIEF, when=_arithmetic())
def cases_on_number(goal: Situation) -> Iterator[Recipe]:
    for number in [n for n in goal.profile.numbers if n in goal.profile.casewise][:2]:
        yield goal.by("auto", goal.safe_ground[:4], opening=Opening(f"(cases {number})"))


@method("each value", 1.5, when=_arithmetic())
def each_value(goal: Situation) -> Iterator[Recipe]:
    rules = ["lessThan_nat_numeral", "atMost_nat_numeral"]
    for bounds in filter(None, (goal.profile.bounds[:1], goal.profile.bounds[:2])):
        # The bound itself would rewrite its membership to True.
        listed = {bound.rpartition("[")[0] for bound in bounds}
        others = [fact for fact in (*goal.profile.chained, *goal.safe_ground) if fact not in listed]
        yield goal.by("auto", [*bounds, *others], rules, alone=True)


@method("normal forms", USUAL, when=_arithmetic(r"[*^/]"))
def normal_forms(goal: Situation) -> Iterator[Recipe]:
    for rules in ([*goal.defs, *goal.laws], ["eval_nat_numeral", "field_simps"]):
        yield goal.by("auto", goal.widely_instantiated, rules)


@method("sos", 2, when=_arithmetic(r"[*^/]"))
def sos(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("sos", unique(goal.widely_instantiated, goal.ground))


@method("squares", BRIEF, when=lambda g: g.mentions(r"[*^]") and _shows(r"\\<le>|(?<!\\)<")(g))
def squares(goal: Situation) -> Iterator[Recipe]:
    pairs = combinations(goal.profile.variables[:3], 2)
    found = [f'zero_le_power2[of "{a} - {b}"]' for a, b in pairs]
    for facts in (*([square] for square in found), [*found, *goal.profile.squares]):
        yield goal.by("simp", [*facts, *goal.within], [*goal.laws, "power2_eq_square"])


# Goals of one shape


@method("locale", 2, when=lambda goal: goal.profile.of_locale)
def locale_with_premises(goal: Situation) -> Iterator[Recipe]:
    rules = [*goal.all_defs, *goal.premises[:4]]
    for opening in ("unfold_locales", "standard", "intro_classes"):
        yield goal.by("auto", goal.safe, rules, opening=Opening(opening))


@method("rule inversion", USUAL, when=lambda goal: goal.intros)
def rule_inversion(goal: Situation) -> Iterator[Recipe]:
    by = partial(goal.by, intro=goal.intros)
    cases = [rule.replace(".intros", ".cases") for rule in goal.intros]
    yield by("auto", goal.safe, elim=cases, limit=BRIEF)
    for derivation in goal.profile.derivations[:4]:
        rule, _, fact = derivation.partition(" ")
        opening = Opening(f"(cases rule: {rule.removesuffix('induct')}cases)")
        yield by("auto", unique([fact] * bool(fact), goal.safe), opening=opening)
    yield by("blast", goal.facts, elim=cases)


@method("each general fact", USUAL)
def each_general_fact(goal: Situation) -> Iterator[Recipe]:
    for fact in goal.profile.general[:3]:
        yield goal.by("metis", [fact], limit=BRIEF)
        for name in ("auto", "force"):
            yield goal.by(name, goal.safe_ground, goal.defs, opening=Opening(f"(intro {fact})"))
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


@method("witnesses", USUAL, when=_shows(r"\\<exists>"))
def witnesses(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("presburger", goal.safe, opening=Opening("simp"))
    for witness in ("0", "1", '"[]"', '"{}"'):
        opening = Opening(f"(intro exI[of _ {witness}])")
        yield goal.by("auto", goal.safe, goal.defs, opening=opening, limit=BRIEF)


@method("obtain as an existential", USUAL, when=_shows("thesis"))
def obtain_as_existential(goal: Situation) -> Iterator[Recipe]:
    opening = Opening("atomize_elim")
    yield goal.by("presburger", goal.ground[:3], opening=opening)
    for name in ("auto", "force"):
        yield goal.by(name, goal.instantiated, goal.general, opening=opening)


@method("extensionality", USUAL, when=lambda goal: "=" in goal.text and not goal.arithmetic)
def extensionality(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("auto", goal.safe, [*goal.defs, "fun_eq_iff"])


_QUICK: list[Method[Situation]] = [
    locale,
    Method("simp", 1, lambda goal: [goal.by("simp")]),
    simp_with_facts,
    Method("linarith", BRIEF, lambda goal: [goal.by("linarith", goal.ground)], _arithmetic()),
    obtain_by_fastforce,
    Method("auto", USUAL, lambda goal: [goal.by("auto")]),
    auto_with_facts,
    Method("topics", USUAL, lambda g: islice(by_topic(g), 2), lambda g: not g.profile.variables),
    lemmas_and_definitions,
    general_facts_simp,
    laws,
    Method("algebra", USUAL, lambda goal: islice(_by_algebra(goal), 1), _is_polynomial),
    Method("blast", BRIEF, lambda goal: [goal.by("blast", goal.facts)]),
    intros_and_splits,
    premises,
]
_ARITHMETIC: list[Method[Situation]] = [
    residues,
    Method("algebra", USUAL, _by_algebra, _is_polynomial),
    argo,
    presburger,
    mod_simps,
    linarith_with_squares,
    fractions,
    simp_then_arithmetic,
    cases_on_number,
    each_value,
    normal_forms,
    sos,
    squares,
]
_BY_SHAPE: list[Method[Situation]] = [
    locale_with_premises,
    fixed("lexicographic_order", 2, when=_shows(r"_dom|All \(accp")),
    fixed("size_change", 2, when=_shows(r"_dom|All \(accp")),
    fixed("pat_completeness auto", 2, when=_shows(r"\\<Longrightarrow> P")),
    rule_inversion,
    each_general_fact,
    one_unfolding,
    general_facts_force,
    subst,
    witnesses,
    obtain_as_existential,
    extensionality,
]

ROUNDS: Mapping[Effort, Round[Situation]] = {
    Effort.PAPER: [*(fixed(text, 10) for text in _PAPER), sledgehammer(30)],
    Effort.QUICK: _QUICK,
    Effort.STRUCTURAL: [
        fixed("eval", 2, when=lambda goal: not goal.profile.variables),
        Method("induction", USUAL, partial(_inductions, first=True)),
        what_auto_leaves,
        what_induction_leaves,
        Interleaved(
            [
                [Method("topics", USUAL, by_topic)],
                _ARITHMETIC,
                [library],
                [few_facts],
                _BY_SHAPE,
                [Method("consequences", USUAL, by_consequences)],
                [Method("later inductions", USUAL, partial(_inductions, first=False))],
                [library_induction],
                *[[subsets]] * 3,
            ]
        ),
        force,
        cited_facts,
        metis,
        each_premise,
        all_definitions,
        rich_induction,
    ],
    Effort.DEEP: [
        sledgehammer(20),
        smt,
        Interleaved([patiently(_ARITHMETIC), patiently(_QUICK)]),
        *patiently([force]),
        fastforce_induction,
    ],
}
