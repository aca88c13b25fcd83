"""Plans a proof by induction, with the lemmas that it needs and theirs. It asks no prover."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from heapq import heappop, heappush
from itertools import count, dropwhile, islice
from math import prod
from typing import NamedTuple

from agent.tools.lemmas.conjectures import Conjecture, Conjecturer, Origin
from agent.tools.lemmas.effort import Meter
from agent.tools.lemmas.inductions import Row, Scheme, schemes
from agent.tools.lemmas.nodes import Clause, Kind, Node, embeds, has_instance, is_above, parts_of
from agent.tools.lemmas.residue import Automation, by_cases, follows
from agent.tools.lemmas.rewriting import Definitions, Loops, Rewriter, Rule, reached_by
from agent.tools.lemmas.shapes import is_over_operator
from agent.tools.lemmas.testing import Tester
from agent.tools.lemmas.theory import Theory

Lemmas = tuple[Clause, ...]

_MOST_SPLITS, _MOST_CASES = 3, 12
_MOST_LEMMAS = 6
_FOR_ACCUMULATORS = 2_000_000
_LARGEST_CLAIMS = 28, 36, 48
"""At each width of the search."""
_LEAST_ENUMERATED = 9
"""About what the cheapest claim from enumeration costs."""


class Way(NamedTuple):
    """How one case is closed."""

    splits: Row = ()
    lemmas: Lemmas = ()


@dataclass(frozen=True)
class Proof:
    scheme: Scheme
    cases: tuple[tuple[Row, Row, bool], ...]
    """The variables of each, its splits, and whether it takes a search."""
    lemmas: Lemmas


class Outcome(NamedTuple):
    goals: tuple[Clause, ...]
    searches: bool

    @property
    def weight(self) -> int:
        return sum(goal.conclusion.size + len(goal.premises) + 2 for goal in self.goals)


def _doubt(scheme: Scheme, claim: Clause) -> int:
    """Least for the rule of a call that recurs on several of the claim's variables."""
    if not scheme.has_hypotheses:
        return 6
    call = scheme.rule(*scheme.variables) if scheme.rule else None
    return 1 if call and len(call.arguments) > 1 and call in parts_of(claim.terms) else 3


def _takes_a_predicate_apart(lemma: Clause) -> bool:
    """As `sorted (xs @ ys) = …` does. That makes a goal longer, and is still the way on."""
    left, *_ = lemma.conclusion.arguments or (lemma.conclusion,)
    return lemma.conclusion.op == "=" and left.sort.is_bool and is_over_operator(left)


class Planner:
    def __init__(self, theory: Theory, meter: Meter, hints: Iterable[Clause] = ()) -> None:
        """`hints` are claims that were proved for other goals, each after those that it uses."""
        self.theory, self.meter, self.tester = theory, meter, Tester(theory, meter)
        self.origins: dict[Clause, Origin] = {}
        automatic = (clause for fact, clause in theory.facts if fact.automatic)
        self.rules = lru_cache(None)(self._rules)
        self._fact = lru_cache(None)(lambda lemma: theory.implication(lemma.renamed(Kind.HOLE)))
        self._definitions = Definitions(theory)
        self._base = Rewriter(theory, self._definitions, meter).knowing(self._rules_of(automatic))
        self._conjecturer = Conjecturer(self._base, self.tester)
        self._outcome = lru_cache(20_000)(self._automated)
        self._rewriter = lru_cache(200)(lambda lemmas: self._base.knowing(self._rules_of(lemmas)))

        self.given = {clause: fact.name for fact, clause in theory.facts if not fact.automatic}
        self.proofs: dict[Clause, Proof | None] = dict.fromkeys(self.given)
        """None for a lemma that came with its proof."""
        self._refused = defaultdict[Clause, list[Proof]](list)
        self._failed: dict[Clause, tuple[int, int]] = {}
        self._width = 1
        self._ambient: Lemmas = (*filter(_takes_a_predicate_apart, self.given),)
        """Proved lemmas with which each case starts."""
        self._hints = [*dict.fromkeys(hints)]

    def plan(self, depth: int) -> Proof | None:
        """For the goal, with claims at most `depth` below it. Raises `Spent`, and can go on."""
        goal = self.theory.goal
        if self.tester.refutes(goal):
            return None
        if proof := self._prove(goal, 0, ()):
            return proof
        self._recall(depth)
        for claim in self._conjecturer.definitions() if depth else ():
            self.origins.setdefault(claim, Origin.SHAPE)
            if not self._is_barred(claim, (goal,)) and self._lemma(claim, 0, ()):
                self._ambient = (*dict.fromkeys((*self._ambient, claim)),)
        if depth > 1 and not (proof := self._prove(goal, 0, ())):
            self._from_any_start(depth)
        if proof:
            return proof
        while True:
            if proof := self._prove(goal, depth, ()):
                return proof
            if not depth or self._width == 3:
                return None
            known = len(self.proofs)
            for claim in self._conjecturer.recurring():
                if not self._is_barred(claim, (goal,)) and self._outcome_of(claim, self._safe()):
                    self.origins.setdefault(claim, Origin.SHAPE)
                    self._lemma(claim, min(depth - 1, 1), (goal,))
            self._width += len(self.proofs) == known
            self._failed.clear()

    def _from_any_start(self, depth: int) -> None:
        """A claim about an accumulator is mostly right, so it gets all the depth at once."""
        goal = self.theory.goal
        outcome = self._outcome(goal, Way())
        with self.meter.until(_FOR_ACCUMULATORS):
            for stuck in outcome.goals[:1] if outcome else ():
                found = self._conjecturer.generalisations(stuck)
                starts = (each for each in found if each[0] is Origin.ACCUMULATOR)
                for (claim,) in islice(self._admitted(starts, depth, (goal,)), 1):
                    self._lemma(claim, depth - 1, (goal,))

    def _recall(self, depth: int) -> None:
        known = {*self.theory.signature}
        for _ in range(2 if depth else 0):
            for claim in self._hints:
                fits = all(call.head in known for call in parts_of(claim.terms, Kind.FUNCTION))
                if fits and not self._is_barred(claim, (self.theory.goal,)):
                    self.origins.setdefault(claim, Origin.EARLIER_THEOREM)
                    self._lemma(claim, 0, ())

    def refuse(self, claim: Clause, proof: Proof) -> None:
        """The prover does not follow this plan. It goes, with all that rests on it."""
        self._refused[claim].append(proof)
        self._failed.clear()
        lost = {claim}
        for lemma, known in [*self.proofs.items()]:
            if lemma in lost or (known and lost.intersection(known.lemmas)):
                lost.add(lemma)
                del self.proofs[lemma]

    def _lemma(self, claim: Clause, depth: int, above: Lemmas) -> bool:
        if claim not in self.proofs and (proof := self._prove(claim, depth, above)):
            self.proofs[claim] = proof
        return claim in self.proofs

    def _prove(self, claim: Clause, depth: int, above: Lemmas) -> Proof | None:
        tried, known = self._failed.get(claim, (-1, 0))
        again = [0] if tried >= 0 and known < len(self.proofs) else []
        for level in [*again, *range(tried + 1, depth + 1)]:
            if proof := self._attempt(claim, level, (*above, claim), hasty=level == 1 < depth):
                return proof
            self._failed[claim] = max(level, tried), len(self.proofs)
        return None

    def _attempt(self, claim: Clause, depth: int, above: Lemmas, *, hasty: bool) -> Proof | None:
        """It is `hasty` if a deeper one follows, which tries all of this again."""
        breadth = 1 if hasty else 1 + self._width
        ranked, ambient = [], (*(lemma for lemma in self._ambient if lemma in self.proofs),)
        for scheme in [Scheme(), *schemes(claim, self._base)]:
            cases = scheme.cases(claim, self.theory)
            outcomes = [self._outcome(goal, Way((), ambient)) for _, goal in cases]
            if None not in outcomes and not self._is_hopeless(claim, scheme, depth):
                weight = sum(outcome.weight for outcome in outcomes if outcome)
                ranked.append((weight * _doubt(scheme, claim), scheme, cases))
                if not weight:
                    break
        ranked.sort(key=lambda entry: entry[0])
        plain = [entry for entry in ranked if not entry[1].variables]
        others = [entry for entry in ranked if entry[1].variables][: breadth + 1 + (not depth)]
        # A goal is often a special case of the lemma that it needs. A claim seldom is.
        ranked = plain + others if len(above) == 1 else others + plain
        if not depth:
            ranked.sort(key=lambda entry: entry[0])

        for _, scheme, cases in ranked:
            ways: list[Way] = []
            # The last case is mostly the hard one, and so the first to show a wrong induction.
            for variables, goal in reversed(cases):
                scope = {*variables, *claim.variables} - {*scheme.variables}
                if depth and not scheme.variables:
                    scope = set()
                start = ways[0].lemmas if ways else ambient
                if (way := self._close(goal, scope, start, depth, above, breadth)) is None:
                    break
                ways.insert(0, way)
            else:
                proof = self._tidied(claim, scheme, ways)
                if proof and proof not in self._refused.get(claim, ()):
                    return proof
        return None

    def _is_hopeless(self, claim: Clause, scheme: Scheme, depth: int) -> bool:
        """An induction that the prover did not finish gets one more try, with other lemmas."""
        refused = [proof.scheme for proof in self._refused.get(claim, ())]
        same = sum((s.variables, s.rule) == (scheme.variables, scheme.rule) for s in refused)
        return same > 1 if depth else bool(refused)

    def _close(
        self, goal: Clause, scope: set[Node], start: Lemmas, depth: int, above: Lemmas, breadth: int
    ) -> Way | None:
        """Best first, by the cost of what is assumed and the size of what is left."""
        queue: list[tuple[float, int, Way, float, bool]] = []
        seen, numbers = set[tuple[Clause, ...]](), count()

        def offer(way: Way, outcome: Outcome | None, cost: float) -> None:
            if outcome and (not outcome.goals or outcome.goals not in seen):
                seen.add(outcome.goals)
                priority = cost + 4 * outcome.searches + 1.5 * outcome.weight
                heappush(queue, (priority, next(numbers), way, cost, False))

        def assume(way: Way, outcome: Outcome, cost: float, groups: Iterable[Lemmas]) -> None:
            for group in groups:
                new = [claim for claim in group if claim not in way.lemmas]
                # With no induction, a claim as long as the rewritten goal only says it again.
                is_rewritten = goal is above[-1] and way.lemmas != start
                too_long = (c.size >= goal.size for c in new if c not in self.proofs)
                if new and not (is_rewritten and any(too_long)):
                    more = Way(way.splits, (*way.lemmas, *new))
                    extra = max(self._cost(claim, above) for claim in new) + min(len(new), 1.5)
                    offer(more, self._estimate(outcome, more.lemmas, len(way.lemmas)), cost + extra)

        offer(Way((), start), self._outcome(goal, Way((), start)), 0)
        expansions = 2 * breadth if depth else 2 + breadth
        split_cost = 40 if above[-1] in self._refused else 2
        tries = (4 if depth < 2 else 2) * breadth
        while queue and tries:
            _, _, way, cost, is_expanded = heappop(queue)
            if any(self._has_failed(claim, depth - 1) for claim in way.lemmas):
                continue
            if (outcome := self._outcome(goal, way)) is None:
                continue
            if not outcome.goals:
                tries -= 1
                way = way._replace(lemmas=self._needed([(goal, way.splits)], way.lemmas, start))
                claims = sorted(way.lemmas, key=lambda claim: claim.size)
                if all(self._lemma(claim, depth - 1, above) for claim in claims):
                    return way
                continue

            stuck = outcome.goals[0]
            if is_expanded:
                found = self._conjecturer.about(stuck, partial(self._is_out, depth, above))
                assume(way, outcome, cost, self._admitted(found, depth, above))
            elif expansions:
                expansions -= 1
                for more in self._splits(way, stuck, scope):
                    offer(more, self._outcome(goal, more), cost + split_cost)
                fitting = [(lemma,) for lemma in self.proofs if self._may_apply(lemma, stuck)]
                assume(way, outcome, cost, [*fitting, self._safe()])
                if depth and sum(claim not in self.proofs for claim in way.lemmas) < _MOST_LEMMAS:
                    general = self._conjecturer.generalisations(stuck)
                    assume(way, outcome, cost, self._admitted(general, depth, above))
                    heappush(queue, (cost + _LEAST_ENUMERATED, next(numbers), way, cost, True))
        return None

    def _admitted(self, found: Iterable[Conjecture], depth: int, above: Lemmas) -> Iterator[Lemmas]:
        for origin, claims in found:
            for claim in claims:
                self.origins.setdefault(claim, origin)
            if not any(self._is_out(depth, above, claim) for claim in claims):
                yield claims

    def _is_out(self, depth: int, above: Lemmas, claim: Clause) -> bool:
        return self._is_barred(claim, above) or self._has_failed(claim, depth - 1)

    def _estimate(self, earlier: Outcome, lemmas: Lemmas, old: int) -> Outcome | None:
        """Goes on from what the `old` first lemmas have left, and does not start over."""
        goals, searches = list[Clause](), earlier.searches
        for goal in earlier.goals:
            outcome: Outcome | None = Outcome((goal,), searches=False)
            if any(self._may_apply(lemma, goal) for lemma in lemmas[old:]):
                outcome = self._outcome(goal, Way((), lemmas))
            if not outcome:
                return None
            goals += outcome.goals
            searches |= outcome.searches
        return Outcome((*goals,), searches)

    def _splits(self, way: Way, stuck: Clause, scope: set[Node]) -> Iterator[Way]:
        # Under a quantifier, a lemma about the elements does what splits do only slowly.
        if any(part.op in ("all", "all_in") for part in stuck.conclusion.parts):
            return
        for blocker in self._definitions.blockers(stuck.terms)[:4]:
            can_be_named = scope.issuperset(parts_of([blocker], Kind.VARIABLE))
            splits = (*way.splits, blocker)
            cases = prod(len(term.sort.cases) for term in splits)
            if can_be_named and 0 < cases <= _MOST_CASES and len(splits) <= _MOST_SPLITS:
                yield Way(splits, way.lemmas)

    def _cost(self, claim: Clause, above: Lemmas) -> float:
        """A long claim is seldom the lemma that a person would state, and seldom provable."""
        if claim in self.proofs:
            return 0
        if claim in self._refused:
            return 3 * claim.size
        if self.origins[claim] is Origin.ACCUMULATOR:
            return claim.size / 2
        # Such a premise is mostly what is left of a case split.
        equations = sum(p.op == "=" and p.arguments[1].is_value for p in claim.premises)
        excess = max(0, claim.size - 12)
        return claim.size + 1.5 * excess + 8 * equations + 6 * self._repeats(claim, above)

    def _repeats(self, claim: Clause, above: Lemmas) -> int:
        """How many claims above it are the same with less in them: a sign of no progress."""
        if self.origins.get(claim, Origin.STUCK_GOAL) is not Origin.STUCK_GOAL:
            return 0
        ends = claim.conclusion, claim.flipped().conclusion
        return sum(any(embeds(other.conclusion, end) for end in ends) for other in above)

    def _safe(self) -> Lemmas:
        """The proved lemmas that cannot loop with each other."""
        return (
            *(
                lemma
                for lemma in self.proofs
                if (rules := self.rules(lemma))
                and all(rule.permutes or is_above(rule.left, rule.right) for rule in rules)
            ),
        )

    def _may_apply(self, lemma: Clause, goal: Clause) -> bool:
        if (rules := self.rules(lemma)) and not lemma.premises:
            return any(has_instance(term, rule.left) for rule in rules for term in goal.terms)
        heads = {part.head for part in parts_of(goal.terms)}
        terms = lemma.conclusion.arguments[:1] if self._is_wider_bound(lemma) else lemma.terms
        return all(call.head in heads for call in parts_of(terms, Kind.FUNCTION))

    def _is_wider_bound(self, lemma: Clause) -> bool:
        """A bound from any start has a term that the goal's bound lacks, so it rewrites nothing."""
        is_bound = lemma.conclusion.op == "<=" and not lemma.premises
        return is_bound and self.origins.get(lemma) is Origin.ACCUMULATOR

    def _is_barred(self, claim: Clause, above: Lemmas) -> bool:
        same = claim, claim.flipped()
        is_circular = any(other.renamed() in same for other in above)
        return (
            is_circular
            or claim.size > _LARGEST_CLAIMS[self._width - 1]
            or self._repeats(claim, above) > 1
        )

    def _has_failed(self, claim: Clause, depth: int) -> bool:
        return claim not in self.proofs and self._failed.get(claim, (-1, 0))[0] >= depth

    def _rules(self, lemma: Clause) -> list[Rule]:
        """None, unless it can be used from left to right as it stands."""
        if self._is_wider_bound(lemma):
            return []
        rules = self._definitions.rules_of(self._fact(lemma))
        conclusion = lemma.renamed(Kind.HOLE).conclusion
        is_turned = conclusion.op == "=" and rules and rules[0].left is not conclusion.arguments[0]
        return [] if is_turned or any(rule.left.is_value for rule in rules) else rules

    def _rules_of(self, lemmas: Iterable[Clause]) -> list[Rule]:
        return [rule for lemma in lemmas for rule in self.rules(lemma)]

    def _outcome_of(self, claim: Clause, lemmas: Lemmas) -> bool:
        """Whether anything is left of it."""
        outcome = self._outcome(claim, Way((), lemmas))
        return not outcome or bool(outcome.goals)

    def _automated(self, goal: Clause, way: Way) -> Outcome | None:
        """None if it loops."""
        rewriter, goals = self._rewriter(way.lemmas), [goal]
        for term in way.splits:
            goals = [case for whole in goals for case in by_cases(whole, term, rewriter)]
        try:
            left = [r for case in goals for r in Automation(rewriter, self.tester).residue(case)]
        except Loops:
            return None
        facts = [self._fact(c) for c in way.lemmas if c.premises or not self.rules(c)]
        stuck = [*dropwhile(lambda goal: follows(goal, facts, rewriter, self.tester), left)]
        return Outcome((*stuck,), len(stuck) < len(left))

    def _closes(self, cases: Sequence[tuple[Clause, Row]], lemmas: Lemmas) -> int | None:
        """How many of the cases take a search, if all are closed."""
        searches = 0
        for goal, splits in cases:
            outcome = self._outcome(goal, Way(splits, lemmas))
            if not outcome or outcome.goals:
                return None
            searches += outcome.searches
        return searches

    def _needed(
        self, cases: Sequence[tuple[Clause, Row]], lemmas: Lemmas, kept: Lemmas = ()
    ) -> Lemmas:
        searches = self._closes(cases, lemmas) or 0
        for lemma in sorted(lemmas, key=lambda lemma: (lemma in self.proofs, -lemma.size)):
            fewer = (*(other for other in lemmas if other != lemma),)
            if lemma not in kept and (now := self._closes(cases, fewer)) is not None:
                lemmas = fewer if now <= searches else lemmas
        return lemmas

    def _tidied(self, claim: Clause, scheme: Scheme, ways: Sequence[Way]) -> Proof | None:
        """With one set of lemmas for all cases, and no lemma or arbitrary variable to spare."""

        def cases_of(scheme: Scheme) -> list[tuple[Clause, Row]]:
            pairs = zip(scheme.cases(claim, self.theory), ways, strict=True)
            return [(goal, way.splits) for (_, goal), way in pairs]

        lemmas = ways[0].lemmas
        if (searches := self._closes(cases_of(scheme), lemmas)) is None:
            return None
        for variable in scheme.arbitrary:
            fixed = replace(
                scheme, arbitrary=(*(v for v in scheme.arbitrary if v is not variable),)
            )
            if (now := self._closes(cases_of(fixed), lemmas)) is not None and now <= searches:
                scheme = fixed
        # A search is far likelier to end where the connectives are the prover's own.
        met = {head for call in parts_of(claim.terms) for head in reached_by(call.head)}
        own = (lemma for lemma in self._ambient if lemma not in self.given)
        kept = (c for c in own if searches and c.conclusion.arguments[0].head in met)
        lemmas = self._needed(cases_of(scheme), lemmas, (*kept,))
        cases = (
            (variables, way.splits, bool(self._closes([(goal, way.splits)], lemmas)))
            for (variables, goal), way in zip(scheme.cases(claim, self.theory), ways, strict=True)
        )
        return Proof(scheme, (*cases,), lemmas)
