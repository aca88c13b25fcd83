"""One goal as automation sees it: the groups of facts to try, and how a method is written."""

import re
from collections.abc import Callable, Sequence
from math import inf

from agent.provers.isabelle.automation.inquirer import Inquirer
from agent.provers.isabelle.automation.splits import Opening
from agent.provers.isabelle.process.stepper import Library, Profile
from agent.provers.methods import Method, MethodDecorator
from agent.provers.recipe import Recipe, plain

BRIEF = 0.3
"""Seconds for one of many like tries. Nearly all that succeed take a tenth of it."""
USUAL = 0.7
"""Seconds for any other try."""
PATIENT = 4
"""Seconds for a try of the deep round."""
COMPILER = "compiled evaluation"
"""The one thing that a method may need here."""
_MOST_FACTS = 14
_MOST_INSTANCES = 8


def unique(*groups: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(fact for group in groups for fact in group))


def method_call(method: str, **modifiers: Sequence[str]) -> str:
    words = [
        f"{name.replace('_', ' ').strip()}: {' '.join(facts)}"
        for name, facts in modifiers.items()
        if facts
    ]
    return f"({method} {' '.join(words)})" if words else method


class Situation:
    def __init__(
        self,
        profile: Profile,
        inquirer: Inquirer,
        cited: Sequence[str],
        without: Sequence[str],
        library: Library,
        in_induction: bool,
        precedents: Sequence[str] = (),
    ) -> None:
        """`cited` are the facts that a failed step named, `without` those that are ruled out."""
        self.profile, self.inquirer, self.without = profile, inquirer, without
        self.library, self.in_induction = library, in_induction
        self.precedents = precedents
        """The proofs of like lemmas above."""
        self.text = " ".join(profile.goals)
        self.everything = " ".join([self.text, *profile.statements])
        """The goal, and the facts that it may rest on."""
        local = {fact.partition("(")[0] for fact in profile.facts}
        self.cited = [
            fact
            for fact in cited
            if fact not in without and not re.search(r"[._](induct|cases|exhaust|splits?)$", fact)
        ]
        self.cited_lemmas = [fact for fact in self.cited if fact not in local]
        defined = [fact for fact in profile.facts if fact.endswith("_def")]
        self.definitions = [
            *defined,
            *(rule for rule in profile.own_rules if rule.endswith("_def")),
        ]
        self.all_definitions = [
            *defined,
            *(rule for rule in profile.rules if rule.endswith("_def")),
        ]
        self.intros = [rule for rule in profile.own_rules if rule.endswith(".intros")]
        self.inversions = [rule.removesuffix("intros") + "cases" for rule in self.intros]
        self.premises = [fact for fact in profile.premises if fact not in without]

        self.facts = profile.facts[:_MOST_FACTS]
        self.ground = [fact for fact in self.facts if fact not in profile.general]
        self.within = [fact for fact in self.ground if fact in profile.within]
        self.safe = [fact for fact in self.facts if fact not in (*profile.looping, *defined)]
        """Those with which the simplifier ends."""
        self.safe_ground = [fact for fact in self.ground if fact in self.safe]
        self.conditions = [fact for fact in self.safe_ground if fact not in profile.equations]
        """They meet side conditions, and rewrite nothing."""
        self.equalities = [fact for fact in profile.equations if fact not in profile.denials]
        self.general = [fact for fact in self.safe if fact in profile.general]
        self.instances = [fact for fact in profile.instances if "_def[" not in fact]
        self.instantiated = unique(self.instances[:_MOST_INSTANCES], self.safe_ground)
        """Instances of the general facts at the goal's terms, and the safe ground facts."""
        self.widely_instantiated = unique(
            profile.wider_instances[:_MOST_INSTANCES], self.safe_ground
        )
        """The same, at the terms of the other facts too."""

        self.arithmetic = self.mentions(r"[+*/^-]|\\<le>|(?<!\\)<|\b\d")
        self.powers = ["power2_eq_square", "power3_eq_cube"] * self.mentions(r"\^")
        self.laws = [*self.powers, "field_simps" if self.mentions("/|inverse") else "algebra_simps"]
        self.residues = ["dvd_eq_mod_eq_0", *profile.residues, "mod_mod_trivial"]

    def allowed(self, facts: Sequence[str]) -> list[str]:
        return [fact for fact in facts if re.split(r"[\[(]", fact)[0] not in self.without]

    def shows(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text))

    def mentions(self, pattern: str) -> bool:
        """Whether the goal, or a fact that it may rest on, has this in it."""
        return bool(re.search(pattern, self.everything))

    def by(
        self,
        method: str,
        facts: Sequence[str] = (),
        simps: Sequence[str] = (),
        *,
        limit: float = inf,
        opening: Opening | None = None,
        unfolding: Sequence[str] = (),
        alone: bool = False,
        finish: bool = True,
        **modifiers: Sequence[str],
    ) -> Recipe:
        """The method on each subgoal. The facts and rules that it does without are not written.

        The text is `using FACTS unfolding … by OPENING (METHOD simp: SIMPS intro: …)`, where
        `intro` stands for any of the `modifiers`.
        With `alone`, it gets these facts in place of those that the proof has chained.
        Without `finish`, it may leave goals.
        """

        def write(kept: Sequence[str]) -> str:
            rules = [rule for rule in unique(simps) if rule in kept]
            banned = [rule for rule in self.without if rule in kept]
            lists = {key: [r for r in rs if r in kept] for key, rs in modifiers.items()}
            chain = " ".join(fact for fact in unique(facts) if fact in kept)
            intro = opening is not None and opening.method.startswith("(intro ")
            many = not intro and (len(self.profile.goals) > 1 or opening is not None)
            if method == "simp":
                call = method_call("simp_all" if many else "simp", add=rules, del_=banned, **lists)
            elif method in ("auto", "force", "fastforce"):
                call = method_call(method, simp=rules, simp_del=banned, **lists)
            else:
                call = method_call(method, **lists)
            call += "+" * (many and method not in ("simp", "auto"))
            if not finish:
                steps = f"apply {opening.method} apply {call}" if opening else f"apply {call}"
                return f"using {chain} {steps}" if chain else steps
            if opening:
                call = f"{opening.method[:-1]}; {call})" if intro else f"{opening.method} {call}"
            if alone and self.profile.using:
                call = call[1:-1] if call.startswith("(") and not (opening or many) else call
                return f"by (use {chain or 'nothing'} in \\<open>{call}\\<close>)"
            unfolded = " ".join(rule for rule in unfolding if rule in kept)
            clauses = {"using": chain, "unfolding": unfolded, "by": call}
            return " ".join(f"{word} {text}" for word, text in clauses.items() if text)

        parts = unique(facts, simps, unfolding, *modifiers.values(), self.without)
        return Recipe(write, tuple(parts), limit)


Condition = Callable[[Situation], object]
method = MethodDecorator[Situation]


def verbatim(text: str, limit: float, when: Condition = bool) -> Method[Situation]:
    """A method that is one fixed text."""
    needs = (COMPILER,) if text == "eval" else ()
    return Method(text, limit, lambda _: [plain(f"by {text}")], when, needs)
