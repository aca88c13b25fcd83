"""The tactics worth trying on one goal of the search, each with its cost: the less, the sooner."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from math import log

from agent.provers.lean.automation import splits
from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.recipe import SIMP, listing
from agent.provers.lean.automation.situation import Situation, mentions
from agent.provers.lean.automation.stepwise.lists import lemmas_in
from agent.provers.lean.automation.stepwise.precedents import Habits
from agent.provers.lean.automation.stepwise.relevance import definition_cost, theorem_cost
from agent.provers.lean.process.replies import Fit, Fits, Local, Unfolding

FINISHERS = ("rfl", "assumption", "contradiction", "omega")
ANY_FINISHER = " | ".join(["first", *FINISHERS])
_OFFERED_ANYWAY = (*FINISHERS, "grind", "simp", "simp_all", "split")
_OPENS_UP = "(?:fun_)?(?:induction|cases)|generalize|ext|funext"
"""After these, a definition by cases or by `fun` can be unfolded."""
_MOST_THEOREMS = 24
_LOOSE = 0.5
"""Of the cost of a lemma, which is that of its use anywhere in a proof."""


@dataclass(frozen=True)
class Try:
    cost: float
    tactic: str
    rules: tuple[str, ...] = ()
    """What it adds to the rules of each later `simp`."""


@dataclass(frozen=True)
class Past:
    """How the search has come to a goal."""

    tactics: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    fitted: frozenset[str] = frozenset()
    """The theorems that have fitted a goal on the way."""
    own: tuple[str, ...] = ()
    """The user's definitions in the last goal that was looked at, the likeliest first."""

    def then(self, move: Try, rules: Sequence[str] = ()) -> "Past":
        tactics = (*self.tactics, move.tactic)
        return replace(self, tactics=tactics, rules=self.with_rules([*move.rules, *rules]))

    def with_rules(self, rules: Sequence[str]) -> tuple[str, ...]:
        """A rule displaces its own converse."""
        names = {rule.removeprefix("← ") for rule in rules}
        kept = (rule for rule in self.rules if rule.removeprefix("← ") not in names)
        return (*kept, *dict.fromkeys(rules))

    def count(self, pattern: str) -> int:
        return sum(bool(re.match(pattern, tactic)) for tactic in self.tactics)

    @property
    def is_simplified(self) -> bool:
        return bool(self.tactics and re.match(r"simp(?:_all)?\b(?! only)", self.tactics[-1]))


def _rules_of(step: str) -> tuple[str, ...]:
    is_plain = re.fullmatch(rf"{SIMP} \[[^\]]*\]", step)
    return tuple(rule for rule in lemmas_in(step) if is_plain and rule != "*")


def first_moves(past: Past) -> Iterator[Try]:
    """Those that take no question about the goal."""
    if not past.is_simplified:
        yield Try(0, listing("simp_all", past.rules))
    if past.tactics:
        yield Try(0.15, ANY_FINISHER)
        yield Try(1.2 if past.is_simplified else 2, "grind")
    if past.own and past.tactics and re.match(_OPENS_UP, past.tactics[-1]):
        yield Try(0.3, listing("simp_all", past.with_rules(past.own)), past.own)


@dataclass(frozen=True)
class Moves:
    goal: Situation
    fits: Fits
    habits: Habits
    past: Past

    def __iter__(self) -> Iterator[Try]:
        if self.goal.opening:
            return chain([Try(0, self.goal.opening[0])], self._like_above())
        return chain(
            self._like_above(),
            self._with_many(),
            *(self._with_theorem(cost, fit) for cost, fit in self._theorems),
            *(self._with_definition(cost, each) for cost, each in self._definitions),
            *map(self._with_fact, self._facts[-5:]),
            self._by_shape(),
            self._by_cases(),
        )

    @cached_property
    def _theorems(self) -> list[tuple[float, Fit]]:
        def cost(fit: Fit) -> float:
            is_new = bool(self.past.fitted) and fit.name not in self.past.fitted
            return theorem_cost(fit, self.habits, is_new=is_new)

        telling = (f for f in self.fits.theorems if f.matched > 3 or self.habits.citing(f.name))
        ranked = sorted(telling, key=cost)[:_MOST_THEOREMS]
        return [(_LOOSE * cost(fit) + 0.4 * log(n), fit) for n, fit in enumerate(ranked, 1)]

    @cached_property
    def _definitions(self) -> list[tuple[float, Unfolding]]:
        costs = [(definition_cost(each, self.habits), each) for each in self.fits.definitions]
        ranked = sorted(costs, key=lambda pair: pair[0])[:6]
        return [(0.7 * c + 0.4 * log(rank), d) for rank, (c, d) in enumerate(ranked, 1)]

    @property
    def _facts(self) -> list[Local]:
        return [x for x in self.goal.facts if x.name]

    @property
    def own(self) -> tuple[str, ...]:
        names = (
            d.names[0] for _, d in self._definitions if d.is_users and not self._is_operator(d)
        )
        return (*names,)[:4]

    def _is_operator(self, definition: Unfolding) -> bool:
        is_defined = definition.names[0] in self.goal.profile.definitions
        return len(definition.names) > 1 or (definition.is_users and not is_defined)

    @property
    def _has_own_operators(self) -> bool:
        return any(each.is_users and self._is_operator(each) for each in self.fits.definitions)

    def _new(self, *stems: str) -> str:
        return Names(" ".join(str(x.name) for x in self.goal.profile.locals)).new(*stems)

    def _simp(self, cost: float, *rules: str) -> Try:
        return Try(cost, listing("simp_all", self.past.with_rules(rules)), rules)

    def _like_above(self) -> Iterator[Try]:
        def best(weights: Mapping[str, float], most: int) -> Iterator[tuple[float, str]]:
            ranked = sorted(weights, key=lambda text: -weights[text])[:most]
            total = 0.3 + sum(self.habits.proofs.values())
            return ((-0.6 * log(min(weights[text] / total, 0.7)), text) for text in ranked)

        if self.past.count("(?!intro)") == 0:
            for cost, proof in best(self.habits.proofs, 6):
                if proof not in _OFFERED_ANYWAY:
                    yield Try(0.7 * cost, f"{proof}\ndone")
        for cost, step in best(self.habits.steps, 14):
            if step.removeprefix("try ") not in (*self.past.tactics, *_OFFERED_ANYWAY):
                yield Try(0.3 + cost + 0.6 * self.past.count("(?!intro)"), step, _rules_of(step))

    def _with_many(self) -> Iterator[Try]:
        """Those that the proof does without are dropped when it is written."""
        likely = [fit for cost, fit in self._theorems if cost < 2.4]
        rules = [f.name for f in likely if f.use == "forward" and not f.is_simp and not f.guesses]
        own = self.own
        if self._facts and not self.past.is_simplified:
            yield Try(1.6, listing("simp", self.past.rules))
        if len(rules) > 1:
            yield self._simp(1.3, *rules[:4])
        if len(own) > 1:
            yield self._simp(1.4, *own)
        names = [*dict.fromkeys(fit.name for cost, fit in self._theorems if cost < 3)]
        if names:
            yield Try(2, listing("grind", names[:5]))
        if predicates := self.goal.profile.predicates:
            yield Try(1.2, listing("grind", [*predicates[:2], *own[:3]]))
        if own:
            yield Try(
                1.6 if self.past.count("(?:fun_)?induction") else 2.4,
                listing("grind", [*own[:3], *names[:2]]),
            )

    def _with_theorem(self, cost: float, fit: Fit) -> Iterator[Try]:
        name = fit.name
        rule = f"← {name}" if fit.use == "backward" else name
        if fit.use == "conclusion":
            yield Try(cost, f"apply {name}")
            if fit.guesses and self._facts:
                yield Try(cost + 0.3, f"apply {name} <;> try assumption")
        elif fit.use == "bound":
            yield Try(cost + 1, listing("grind", [name]))
        else:
            is_known = rule in self.past.rules or (fit.is_simp and fit.use == "forward")
            if not is_known:
                yield self._simp(cost + 0.1 + 0.5 * fit.guesses + 0.5 * bool(fit.conditions), rule)
            if fit.in_target:
                # A known rule has a condition that `simp` cannot show, or others get there first.
                yield Try(cost + 0.7 + 0.8 * (is_known and not fit.conditions), f"rw [{rule}]")
            if fit.use == "forward":
                yield Try(cost + 2.2, f"simpa using {name}")

    def _with_definition(self, cost: float, definition: Unfolding) -> Iterator[Try]:
        name = definition.names[0]
        if name not in self.past.rules:
            yield self._simp(cost + 0.2, *definition.names)
        if self._is_operator(definition):
            # That unfolds the operator on numbers too, and a plain `simp` folds it there again.
            place = "" if definition.in_target else " at *"
            yield Try(cost + 0.3, listing("simp only", definition.names) + place)
        elif definition.in_target:
            yield Try(cost + (0.9 if definition.recursive else 1.3), f"unfold {name}")
            if definition.recursive:
                yield Try(cost + 1.8, f"rw [{name}]")

    def _with_fact(self, fact: Local) -> Iterator[Try]:
        name, is_rule = fact.name, fact.head == "∀"
        is_hypothesis = str(name).startswith("ih")
        if is_rule:
            yield Try(1.2, f"apply {name}")
            yield Try(1.9, f"apply {name} <;> try assumption")
        if (is_rule or fact.head in ("Eq", "Iff")) and re.search(r" [=↔] ", fact.type):
            yield Try(2.4 - is_hypothesis, f"rw [{name}]")
            yield Try(2.4 - is_hypothesis, listing("simp", [*self.past.rules, f"← {name}"]))
            yield Try(3.2 - is_hypothesis, f"rw [← {name}]")
        if fact.head == "Eq" and {*fact.type.split(" = ")} & {x.name for x in self.goal.variables}:
            yield Try(1, f"subst {name}")
        if fact.head == "Exists":
            yield Try(0.8, f"obtain ⟨_, _⟩ := {name}")
        elif fact.head == "Or":
            yield Try(1.5, f"cases {name}")
        elif splits.has_cases(fact):
            is_inversion = fact.fixed_indices and fact.head != "And"
            yield Try(0.8 if is_inversion else 2, f"cases {name}")
        elif not (is_rule or fact.constructors) and self._has_own_operators:
            yield Try(0.7, f"obtain ⟨_, _⟩ := {name}")
        if re.search(r"\b(?:if|match) ", fact.type):
            yield Try(1.8, f"split at {name}")

    def _by_shape(self) -> Iterator[Try]:
        profile = self.goal.profile
        if re.search(r"\b(?:if|match) ", profile.target):
            yield Try(0.5 if self.past.tactics else 0.9, "split")
        if re.search(r"\bbif ", profile.target):
            yield self._simp(0.6 if self.past.tactics else 1.6, "Bool.cond_eq_ite")
        if "↑" in profile.target:
            yield Try(1.6, "norm_cast")
        if profile.head == "Eq":
            yield Try(1.6 + self.past.count("ext"), "ext")
            yield Try(1.3 + self.past.count("funext"), f"funext {self._new('x', 'y', 'z')}")
            yield Try(1.6 if self.past.is_simplified else 3, "congr 1")
            yield Try(2.2, "ac_rfl")
        elif profile.head in ("And", "Iff"):
            yield Try(1.6, "constructor")
        elif profile.head == "Or":
            yield from (Try(2.6, side) for side in ("left", "right"))
        elif profile.witness:
            witnesses = [x.name for x in self.goal.variables if x.type == profile.witness]
            yield from (Try(1.8, f"refine ⟨{x}, ?_⟩") for x in witnesses[-3:])
        elif profile.head == "Not":
            yield Try(1.6, f"intro {self._new('h')}")
        elif profile.head not in ("LE.le", "LT.lt") or self._has_own_operators:
            yield Try(0.8, "infer_instance")
            yield Try(1.2, "constructor")
            yield Try(1.1, "constructor <;> assumption")
            yield Try(1.5, "solve_by_elim")
            yield Try(1.5, "intro _")
        if profile.witness and self._facts:
            yield Try(1.9, "solve_by_elim")

    def _inductions(self) -> Iterator[tuple[str, Try]]:
        """Each with its variable, fact or call. A needless one is written as a case split."""
        goal, subjects = self.goal, list[str]()
        named = {x.name: x for x in goal.variables}
        for opening in dict.fromkeys(splits.openings(goal)):
            if not (found := re.search(r"induction (.*?)(?: generalizing .*)?$", opening)):
                continue
            cost = self._induction_cost(subject := found[1]) + 0.5 * self.past.count("(?!intro)")
            cost += 0.3 * len({*subjects} - {subject}) + (subject in subjects)
            yield subject, Try(cost, opening)
            if subject in named and subject not in subjects:
                wider = splits.generalizing(goal, named[subject], widely=True)
                yield subject, Try(cost + 0.6, f"induction {subject}{wider}")
            subjects.append(subject)

    def _induction_cost(self, subject: str) -> float:
        calls = [call.text for call in self.goal.profile.calls if call.recursive]
        if subject in calls:
            return 1.3 + 1.2 * ("(" in subject)
        if mentions(" ".join(calls), subject) or any(x.name == subject for x in self._facts):
            return 0.8
        if not any(x.name == subject for x in self.goal.numbers):
            return 1.2
        return 1.3 if any("succ" in name for name in self.goal.premises[:6]) else 2.1

    def _by_cases(self) -> Iterator[Try]:
        goal, past = self.goal, self.past
        inductions = [] if past.count("(?:fun_)?induction|generalize") else [*self._inductions()]
        yield from (move for _, move in inductions)
        again = 0.6 * past.count("cases|rcases|obtain|fun_cases")
        taken = [subject for subject, _ in inductions]
        subjects = [x for x in goal.variables if x.in_target and splits.has_cases(x)]
        subjects = sorted((x for x in subjects if x.name not in taken), key=lambda x: x.recursive)
        for rank, x in enumerate(subjects[:4]):
            cost = 1.4 + 0.3 * rank + again + 0.6 * (x.head == "Nat")
            if x.head == "Vector":
                yield Try(cost - 0.5, f"obtain ⟨{x.name}, rfl⟩ := {x.name}")
            elif x.head in ("Array", "Fin", "Subtype"):
                fields = x.name if x.head == "Array" else f"{x.name}, _"
                yield Try(cost, f"obtain ⟨{fields}⟩ := {x.name}")
            else:
                yield Try(cost, f"cases {x.name}")
        records = [x.name for x in subjects if x.constructors == 1]
        if (sides := goal.profile.target.split(" = ")) == records:
            yield Try(0.6, "; ".join(f"cases {side}" for side in sides))
        calls = [call for call in goal.profile.calls if "✝" not in call.text]
        for call in [call for call in calls if call.two_cases][:2]:
            if mentions(goal.profile.target, call.text):
                yield Try(2 + again, f"cases {self._new('h')} : {call.text}")
        for call in [c for c in calls if c.function in goal.definitions and not c.recursive][:1]:
            yield Try(2.6 + again, f"fun_cases {call.text}")
