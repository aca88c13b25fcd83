"""Isabelle's automation for one goal, by rounds of effort."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, islice, zip_longest

from agent.provers.isabelle.automation.leftovers import probes
from agent.provers.isabelle.automation.prospect import BRIEF, USUAL, Prospect, unique
from agent.provers.isabelle.automation.splits import Opening, chain_for, openings
from agent.provers.isabelle.automation.topics import by_reasoning, by_topic
from agent.provers.isabelle.process.stepper import Fitting
from agent.provers.recipe import Recipe, plain

SLEDGEHAMMER = "sledgehammer"
_PAPER = (
    "auto", "simp", "(auto simp: field_simps)", "blast", "fastforce", "(simp add: mod_simps)",
    "eval", "sos", "arith",
)  # fmt: skip
_PATIENT = 4
_GLANCE = 0.15
_NO_FRACTIONS = Opening("(simp add: divide_simps)")


def paper() -> list[Recipe]:
    return [*(plain(f"by {method}", 10) for method in _PAPER), plain(SLEDGEHAMMER, 30)]


def quick(at: Prospect) -> Iterator[Recipe]:
    by, survey = at.by, at.survey
    facts: Sequence[str]
    if survey.of_locale:
        for opening in ("unfold_locales", "standard"):
            yield by("auto", (), at.defs, opening=Opening(opening))
    yield by("simp", limit=1)
    yield by("simp", at.calm_ground)
    for facts in (at.near, at.calm):
        yield by("simp", facts, limit=BRIEF)
    if at.arithmetic:
        yield by("linarith", at.ground, limit=BRIEF)
    if "thesis" in at.text:
        for facts in ((), at.near):
            yield by("fastforce", facts, limit=BRIEF)
    for facts in ((), at.calm_ground):
        yield by("auto", facts)
    for facts in (at.within, at.near, at.calm):
        yield by("auto", facts, limit=BRIEF)
    if not survey.variables:
        yield from islice(by_topic(at), 2)
    for rules in filter(None, (at.lemmas, at.defs)):
        for facts in ((), at.calm):
            yield by("simp", facts, rules)
            yield by("auto", facts, rules)
    if at.general:
        yield by("simp", at.calm_ground, at.general, limit=BRIEF)
    if at.arithmetic:
        yield by("simp", [f for f in at.calm_ground if f in survey.equations][:5], limit=BRIEF)
        yield by("simp", at.far, limit=BRIEF)
        for facts in ((), at.instances[:1], at.far):
            yield by("simp", facts, [*at.powers, "algebra_simps"], limit=BRIEF)
        for facts in (at.within, at.far):
            yield by("simp", facts, at.laws, limit=BRIEF)
    yield from islice(_by_ideals(at), 1)
    yield by("blast", at.facts, limit=BRIEF)
    if at.intros or survey.splits:
        yield by("auto", at.calm, at.defs, intro=at.intros, split=survey.splits)
    for count in (1, 3) if at.premises else ():
        yield by("auto", at.calm, at.premises[:count])


def structural(at: Prospect, fitting: Fitting, in_induction: bool) -> Iterator[Recipe]:
    by, survey = at.by, at.survey
    simps = [*at.defs, *at.lemmas]
    splits = list(openings(survey))
    # Where the goal is about the user's functions, an induction is the likeliest of all.
    early, late = (splits, []) if survey.near else ([], splits[:3])
    if not survey.variables:
        yield plain("by eval", 2)
    # A fact about a constant no longer applies once that is unfolded.
    rule_sets = [[*simps, *at.general], *[at.general] * bool(at.general and at.defs)]
    # Within an induction, a case split is likelier than another.
    ordered = sorted(early, key=lambda opening: in_induction and "(induction" in opening.method)
    limit = BRIEF if in_induction else USUAL
    inductions = (
        by("auto", chain, rules, opening=opening, intro=at.intros, limit=limit)
        for opening in ordered
        for rules in rule_sets
        # A fact about the variable becomes a condition of the induction hypothesis.
        for chain in dict.fromkeys((tuple(chain_for(survey, opening)), opening.subject))
    )
    on_numbers = (
        by("auto", chain, [*simps, *at.general, *laws], opening=opening)
        for opening in late
        for chain, laws in ((chain_for(survey, opening), []), (opening.subject, at.laws))
    )
    midst = in_induction or survey.using
    yield from islice(inductions, 1 if midst else 16)
    yield from probes(at, [] if midst else early[:4])
    # Subsets are cheap: three a row.
    subsets = _by_subsets(at)
    tries = by_topic(at), _numeric(at), _by_library(at, fitting), _by_few_facts(at), _special(at)
    yield from _in_step(*tries, by_reasoning(at), inductions, on_numbers, *[subsets] * 3)
    yield by("fastforce", at.calm, at.defs)
    yield by("force", at.calm, at.defs)
    if at.hinted:
        yield by("auto", unique(at.hinted, at.calm))
    yield by("metis", unique(at.lemmas, at.facts[:6]))
    for premise in at.premises[:5]:
        yield by("auto", at.calm, [*at.defs, premise])
    if at.premises:
        yield by("fastforce", [*at.calm[:6], *at.premises[:4]])
    if at.all_defs != at.defs:
        yield by("auto", at.calm, [*at.all_defs, "Let_def"], split=survey.splits)
    rich = [*simps, *at.general, *at.premises[:3], *["algebra_simps"] * ("*" in at.text)]
    rules = [*at.intros, *at.allowed(fitting.rules[:6])]
    for opening in early[: 3 if in_induction else 6]:
        attempt = partial(by, "auto", opening=opening, split=survey.splits)
        yield attempt(chain_for(survey, opening), rich, intro=at.intros)
        for equations in (at.general, at.general[:1], at.defs[:1]):
            yield attempt(opening.subject, equations, intro=at.intros, limit=BRIEF)
        yield attempt(opening.subject, at.general, intro=rules, limit=BRIEF)


def _in_step(*tries: Iterator[Recipe]) -> Iterator[Recipe]:
    """Each is a list of ever less likely tries."""
    return (recipe for row in zip_longest(*tries) for recipe in row if recipe)


def _by_ideals(at: Prospect) -> Iterator[Recipe]:
    """`algebra` fails on a fact that is no equation, or a denial that comes first."""
    equations = at.survey.equations
    if at.looks(r"[*^]") and not at.survey.near and re.search(r"=|noteq|False", at.text):
        within = [fact for fact in equations if fact in at.survey.within]
        for facts in (within, equations[:3], equations[:10]):
            ordered = sorted(facts, key=lambda fact: fact in at.survey.denials)
            yield at.by("algebra", ordered, alone=True)
        denials = [fact for fact in equations if fact in at.survey.denials][:3]
        for size in (2, 3):
            for some in combinations(at.equalities[: 7 - size], size):
                yield at.by("algebra", [*some, *denials], alone=True, limit=BRIEF)


def _numeric(at: Prospect) -> Iterator[Recipe]:
    by, survey, every = at.by, at.survey, unique(at.far, at.ground)
    if not at.arithmetic:
        return
    facts: Sequence[str]
    if survey.residues:
        unfolding = [*survey.residues, "mod_mod_trivial"]
        for facts in (at.within, at.calm_ground):
            yield by("simp", facts, unfolding=unfolding, limit=BRIEF)
        if survey.remainders:
            facts = [*survey.remainders, *at.calm_ground]
            yield by("auto", facts, ["lessThan_nat_numeral"], unfolding=unfolding, limit=2)
    yield from _by_ideals(at)
    yield by("argo", unique(every, survey.squares), limit=BRIEF)
    if at.looks(r"\b(mod|div|dvd|even|odd)\b") or survey.numbers:
        for facts in ((), at.within, at.ground[:2]):
            yield by("presburger", facts)
    if at.looks(r"\bmod\b"):
        yield by("simp", at.far, ["mod_simps"], limit=BRIEF)
    yield by("linarith", unique(at.instances[:3], survey.squares, at.ground[:8]))
    if at.looks("/"):
        yield by("simp", at.calm_ground, [*at.defs, "add_divide_distrib[symmetric]"], limit=BRIEF)
        yield by("auto", at.far, ["divide_simps"])
        yield by("simp", at.far, ["add_divide_distrib", "diff_divide_distrib"], limit=BRIEF)
        yield by("simp", at.far, [*at.powers, "algebra_simps"], opening=_NO_FRACTIONS)
    for last in ("linarith", "presburger") if survey.numbers or survey.near else ("argo",):
        for facts in (at.calm_ground, at.within, ()):
            yield by(last, facts, opening=Opening("simp"), limit=BRIEF)
    # The simplifier would turn the facts, and with them what they share with the goal, to True.
    yield by("linarith", at.within, opening=Opening("(simp (no_asm))"), limit=BRIEF)
    for number in [number for number in survey.numbers if number in survey.casewise][:2]:
        yield by("auto", at.calm_ground[:4], opening=Opening(f"(cases {number})"), limit=BRIEF)
    for bounds in filter(None, (survey.bounds[:1], survey.bounds[:2])):
        rules = ["lessThan_nat_numeral", "atMost_nat_numeral"]
        # The bound itself would rewrite its membership to True.
        listed = {bound.rpartition("[")[0] for bound in bounds}
        others = [fact for fact in (*survey.chained, *at.calm_ground) if fact not in listed]
        yield by("auto", [*bounds, *others], rules, limit=1.5, alone=True)
    if at.looks(r"[*^/]"):
        yield by("auto", at.far, [*at.defs, *at.laws])
        yield by("auto", at.far, ["eval_nat_numeral", "field_simps"])
        yield by("sos", every, limit=2)
    if at.looks(r"[*^]") and re.search(r"\\<le>|(?<!\\)<", at.text):
        pairs = combinations(survey.variables[:3], 2)
        squares = [f'zero_le_power2[of "{a} - {b}"]' for a, b in pairs]
        for facts in (*([square] for square in squares), [*squares, *survey.squares]):
            yield by("simp", [*facts, *at.within], [*at.laws, "power2_eq_square"], limit=BRIEF)


def _by_few_facts(at: Prospect) -> Iterator[Recipe]:
    """A fact that is not needed can rewrite the one that is out of its shape."""
    by, chained = at.by, at.survey.chained
    singles = [[fact] for fact in unique(at.instances[:3], at.facts[:5])]
    if chained:
        yield by("auto", chained, at.defs, alone=True, limit=BRIEF)
    for facts in [*singles[:2], at.ground[:2], *singles[2:], at.ground[:3], at.ground[:5]]:
        yield by("auto", facts, limit=BRIEF)
        if at.arithmetic:
            yield by("simp", facts, at.laws, limit=BRIEF)
    for fact in chained[:4]:
        yield by("auto", [fact], at.defs, alone=True, limit=BRIEF)


def _by_subsets(at: Prospect) -> Iterator[Recipe]:
    """An author's step mostly rests on a fact or two, and a try that fails takes milliseconds."""
    by, survey = at.by, at.survey
    calm = unique(at.calm[:4], at.instances[:2], at.calm[4:8], survey.far_instances[:2])
    every = unique(at.facts[:10], at.instances[:4], survey.far_instances[:4])
    subsets = [*zip(every), *combinations(calm, 2), *combinations(calm[:6], 3)]
    for facts in subsets:
        if len(facts) == 1:
            yield by("blast", facts, limit=_GLANCE / 2)
            yield by("fastforce", facts, limit=_GLANCE)
            if facts[0] in survey.equations:
                yield by("simp", (), [f"{facts[0]}[symmetric]"], limit=_GLANCE)
        yield by("auto", facts, at.defs, limit=_GLANCE)
        if at.arithmetic and len(facts) < 3:
            yield by("simp", facts, [*at.defs, *at.laws], limit=_GLANCE)


def _by_library(at: Prospect, fitting: Fitting) -> Iterator[Recipe]:
    by = at.by
    rules, equations, instances = map(
        at.allowed, (fitting.rules, fitting.equations, fitting.instances)
    )
    forward = [equation for equation in equations if "[" not in equation]
    for rank in range(max(len(rules), len(equations))):
        for rule in rules[rank : rank + 1]:
            opening = Opening(f"(intro {rule})")
            for facts in (at.conditions, unique(at.near, at.general), at.general):
                yield by("auto", facts, at.defs, opening=opening, limit=BRIEF)
            if rank < 4:
                if at.survey.using:
                    yield by("auto", opening=Opening(f"(rule {rule})"), limit=BRIEF)
                yield by("blast", at.facts, intro=[rule], limit=BRIEF / 2)
        for equation in equations[rank : rank + 1]:
            for facts in (at.conditions, at.near):
                yield by("auto", facts, [*at.defs, equation], limit=_GLANCE)
        if rank in (1, 3, 7):
            yield by("auto", at.near, [*at.defs, *forward[: rank + 1]], limit=BRIEF)
        for instance in instances[rank : rank + 1]:
            yield by("auto", [instance, *at.calm_ground], limit=BRIEF)
            yield by("simp", [instance], limit=BRIEF)
        if rank == 2:
            yield by("metis", [*at.facts[:4], *rules[:3], *forward[:4]])


def _special(at: Prospect) -> Iterator[Recipe]:
    """Methods for goals of one look."""
    by, text, survey = at.by, at.text, at.survey
    if survey.of_locale:
        for method in ("unfold_locales", "standard", "intro_classes"):
            rules = [*at.all_defs, *at.premises[:4]]
            yield by("auto", at.calm, rules, opening=Opening(method), limit=2)
    if "_dom" in text or "All (accp" in text:
        yield from (plain(f"by {m}", 2) for m in ("lexicographic_order", "size_change"))
    if "\\<Longrightarrow> P" in text:
        yield plain("by pat_completeness auto", 2)
    if at.intros:
        cases = [rule.replace(".intros", ".cases") for rule in at.intros]
        yield by("auto", at.calm, intro=at.intros, elim=cases, limit=BRIEF)
        for derivation in survey.derivations[:4]:
            rule, _, fact = derivation.partition(" ")
            opening = Opening(f"(cases rule: {rule.removesuffix('induct')}cases)")
            yield by("auto", unique([fact] * bool(fact), at.calm), opening=opening, intro=at.intros)
        yield by("blast", at.facts, intro=at.intros, elim=cases)
    for fact in survey.general[:3]:
        yield by("metis", [fact], limit=BRIEF)
        for method in ("auto", "force"):
            yield by(method, at.calm_ground, at.defs, opening=Opening(f"(intro {fact})"))
        yield by("auto", at.calm, dest=[fact], limit=BRIEF)
    for facts in filter(None, (survey.unfoldings[:1], survey.unfoldings)):
        yield by("auto", [*facts, *at.calm_ground], split=survey.splits)
    if at.general:
        # As conditional rules they also apply under a binder, where a fact does not.
        yield by("fastforce", at.calm_ground, at.general)
        yield by("force", at.calm_ground, at.general, limit=2)
    for equations in [rule for rule in survey.near if rule.endswith(".simps")][:2]:
        # For a function whose equations loop, or are no rules of the simplifier.
        yield by("auto", at.near, at.general, opening=Opening(f"(subst {equations})"), limit=BRIEF)
    if "\\<exists>" in text:
        yield by("presburger", at.calm, opening=Opening("simp"))
        for witness in ("0", "1", '"[]"', '"{}"'):
            opening = Opening(f"(intro exI[of _ {witness}])")
            yield by("auto", at.calm, at.defs, opening=opening, limit=BRIEF)
    if "thesis" in text:
        yield by("presburger", at.ground[:3], opening=Opening("atomize_elim"))
        for method in ("auto", "force"):
            yield by(method, at.near, at.general, opening=Opening("atomize_elim"))
    if "=" in text and not at.arithmetic:
        yield by("auto", at.calm, [*at.defs, "fun_eq_iff"])


def deep(at: Prospect) -> Iterator[Recipe]:
    """Sledgehammer, then more time for the methods that ran out of it."""
    by, simps = at.by, [*at.defs, *at.lemmas]
    ruled_out = f" (del: {' '.join(at.without)})" if at.without else ""
    yield plain(SLEDGEHAMMER + ruled_out, 20)
    slow = [by("(smt (verit))", unique(at.far, at.facts)), *_in_step(_numeric(at), quick(at))]
    slow += [by("fastforce", at.calm, at.defs), by("force", at.calm, at.defs)]
    for opening in list(openings(at.survey))[:3]:
        chain, split = chain_for(at.survey, opening), at.survey.splits
        slow.append(by("fastforce", chain, simps, opening=opening, intro=at.intros, split=split))
    yield from (replace(recipe, limit=_PATIENT) for recipe in slow)
