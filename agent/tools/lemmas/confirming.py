"""Has the prover follow a plan. Each claim in it is proved by an agent of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import anyio

from agent.graph.results import Closed, GaveUp, Result
from agent.provers.helper import Helper, in_use, mentions
from agent.provers.interface import Effort, State, Target, digest
from agent.provers.recipe import Sketch
from agent.tally import MethodCount
from agent.task import Hole, Task
from agent.tools.closers.hammer import first_recipe, hammer
from agent.tools.closers.splits import shortest
from agent.tools.helping import Below, Broken, below, is_taken
from agent.tools.lemmas.conjectures import Origin
from agent.tools.lemmas.nodes import Clause
from agent.tools.lemmas.planner import Planner, Proof
from agent.tools.lemmas.wording import Wording, names_for
from agent.tools.race import in_turn
from agent.tools.semi_proof import SemiProof, find_semi_proof

_STEP_SECONDS = 1.5
_MOST_TIME_OUTS = 2
_MENDING_SECONDS = 4
"""For automation on the cases of one claim that do not go as planned."""


@dataclass
class Confirmer:
    """For one goal, through all the plans that the planner makes for it."""

    task: Task
    planner: Planner
    lemmas: dict[Clause, Helper] = field(default_factory=dict)
    """Each claim that has a name, with a hole for its proof."""
    proved: dict[Clause, Closed] = field(default_factory=dict)
    effort: Effort = Effort.QUICK
    """Of automation on the cases that do not go as planned."""
    _keys: dict[Clause, str] = field(default_factory=dict)

    async def confirm(self, proof: Proof) -> Result:
        """If the prover does not follow some part, the planner is told."""
        goal, task = self.planner.theory.goal, self.task
        claims = [*dict.fromkeys(self._beneath(proof))]
        with task.attempting(task.key, "lemmas") as (task, end):
            if not claims:
                return end(await self._follow(task, goal, proof))
            helpers = [await self._stated(claim) for claim in claims]
            async with below(task, helpers) as place:
                if isinstance(place, Broken):
                    self.planner.refuse(goal, proof)
                    return end(GaveUp(f"its claims could not be stated: {place.errors[0][1]}"))
                with place.task.attempting(place.task.key, "plan") as (inner, inner_end):
                    result = inner_end(await self._with_claims(inner, place, goal, proof))
                if not isinstance(result, Closed):
                    return end(result)
                return end(self._joined(result, claims, place))

    def _claims(self, proof: Proof | None) -> list[Clause]:
        lemmas = proof.lemmas if proof else ()
        return [*dict.fromkeys(self._first(c) for c in lemmas if c not in self.planner.given)]

    def _first(self, claim: Clause) -> Clause:
        """One lemma may be planned at several types, and then it is stated once for all."""
        alike = (c for c, proof in self.planner.proofs.items() if proof and c.size == claim.size)
        says = self._lemma(claim, "claim").says
        return next((other for other in alike if self._lemma(other, "claim").says == says), claim)

    def _lemma(self, claim: Clause, name: str) -> Helper:
        theory, terms = self.planner.theory, self.task.document.terms
        assert terms
        return terms.lemma(theory.problem, name, Wording(theory, claim).claim, None)

    def _beneath(self, proof: Proof | None) -> Iterator[Clause]:
        """Each after those that it uses."""
        for claim in self._claims(proof):
            yield from self._beneath(self.planner.proofs[claim])
            yield claim

    async def _stated(self, claim: Clause) -> Helper:
        names = names_for(self.planner.theory, claim)
        used = {helper.name for helper in self.lemmas.values()}
        while claim not in self.lemmas:
            name = next(names)
            helper = self._lemma(claim, name)
            if name not in used and not await is_taken(self.task, helper, name):
                self.lemmas[claim] = helper
        return self.lemmas[claim]

    async def _with_claims(self, task: Task, place: Below, claim: Clause, proof: Proof) -> Result:
        """Its own step goes first, since a claim that does not help is not worth proving."""
        result = await self._follow(task, claim, proof)
        if not isinstance(result, Closed):
            return result
        limit, todo = task.settings.max_depth, self._claims(proof)
        if task.depth >= limit:
            todo = []
        elif task.depth == limit - 1:
            # Its children can have none, so it proves for them the lemmas that the planner had.
            todo = [*dict.fromkeys(self._beneath(proof))]
        for lemma in todo:
            if not isinstance(child := await self._child(task, place, lemma), Closed):
                return GaveUp(f"the claim `{self.lemmas[lemma].name}` stayed open")
            result = result.including([child])
        return result

    async def _child(self, parent: Task, place: Below, claim: Clause) -> Result:
        graph, name = parent.run.graph, self.lemmas[claim].name
        if claim not in self.proved and parent.settings.reuse:
            self._recall(claim)
        if known := self.proved.get(claim):
            key = self._keys[claim]
            if parent.attempt and graph.need(parent.attempt, key):
                graph.mark_reuse(parent.attempt, key)
            text = graph.knowledge(key).text
            parent.log.info("goal_reused", key=key, goal=text, proof=known.proof, lemma=name)
            return replace(known, reused=1, depth=parent.depth)

        proof, origin = self.planner.proofs[claim], self.planner.origins[claim]
        target = _target_of(place, name)
        assert proof

        async def policy(task: Task) -> Result:
            with task.attempting(task.key, "plan") as (inner, end):
                return end(await self._with_claims(inner, place, claim, proof))

        asking = replace(place, task=replace(place.task, attempt=parent.attempt))
        there = await asking.task_at(target, target.sites[0])
        graph.digraph.nodes[there.key].update(lemma=name, origin=str(origin))
        hole = Hole(there.state, lemma=name, origin=origin)
        result = await parent.spawn(replace(parent, theorem=there.theorem), hole, policy)
        if isinstance(result, Closed):
            self.proved[claim], self._keys[claim] = result, there.key
            self._share(claim)
            if origin is Origin.EARLIER_THEOREM:
                graph.mark_reuse(parent.attempt, there.key)
                return replace(result, reused=result.reused + 1)
        elif claim in self.planner.proofs and proof is self.planner.proofs[claim]:
            self.planner.refuse(claim, proof)
        return result

    def _with_beneath(self, claim: Clause) -> list[Clause]:
        return [*dict.fromkeys(self._beneath(self.planner.proofs[claim])), claim]

    def _digest(self, claim: Clause) -> str:
        seat, path = self.task.theorem.target.seat, self.task.document.source.path
        texts = (self.lemmas[c].text for c in self._with_beneath(claim))
        return digest(str(path), repr(seat and (seat.scope, seat.context)), *texts)

    def _share(self, claim: Clause) -> None:
        closed, own = self.proved[claim], self._with_beneath(claim)
        others = (lemma.name for c, lemma in self.lemmas.items() if c not in own)
        if not any(mentions(closed.proof, name) for name in others):
            line = self.task.theorem.target.line
            self.task.run.claims.setdefault(self._digest(claim), (line, self._keys[claim], closed))

    def _recall(self, claim: Clause) -> None:
        """What a theorem above has had proved needs no agent, unless the final check objects."""
        theorem, found = self.task.theorem, {}
        for part in self._with_beneath(claim):
            line, key, closed = theorem.run.claims.get(self._digest(part), (0, "", None))
            if not closed or line > theorem.target.line or closed.uses & theorem.avoid:
                return
            found[part] = key, closed
        for part, (key, closed) in found.items() if not theorem.refused else ():
            self.proved[part], self._keys[part] = closed, key

    async def _follow(self, task: Task, claim: Clause, proof: Proof) -> Result:
        planner, theory, terms = self.planner, self.planner.theory, task.document.terms
        assert terms
        names = {c: planner.given.get(c) or self.lemmas[self._first(c)].name for c in proof.lemmas}
        rewrites = [name for lemma, name in names.items() if planner.rules(lemma)]
        facts = [name for lemma, name in names.items() if not planner.rules(lemma)]
        wording = Wording(theory, claim, is_goal=claim is theory.goal)
        plan = wording.plan(proof, [*dict.fromkeys(rewrites)], [*dict.fromkeys(facts)])
        stated = theory.problem.goal if claim is theory.goal else wording.claim

        started = anyio.current_time()
        result = await _first_that_works(
            task, terms.proofs(theory.problem, stated, plan), self.effort
        )
        is_closed = isinstance(result, Closed)
        seconds = anyio.current_time() - started
        self.task.theorem.tally.add("lemmas/following", MethodCount(1, is_closed, seconds))
        if isinstance(result, Closed):
            result = await shortest(task, task.hole, result)
        if not isinstance(result, Closed) or (task.key, result.proof) in task.theorem.refused:
            planner.refuse(claim, proof)
            return GaveUp("the prover did not follow the plan")
        return replace(result, by=result.by | {"lemmas"})

    def _joined(self, main: Closed, claims: Sequence[Clause], place: Below) -> Closed:
        syntax = self.task.document.helpers
        assert syntax
        helpers = [syntax.with_proof(self.lemmas[c], self.proved[c].proof) for c in claims]
        own = {declaration.id for declaration in self.task.document.examination.declarations}
        uses = frozenset(id for id in main.uses if id in own or not self._is_claim(id, place))
        return replace(main, uses=uses, pieces=frozenset(), helpers=in_use(main.proof, helpers))

    def _is_claim(self, id: str, place: Below) -> bool:
        names = {helper.name for helper in self.lemmas.values()}
        return id.rpartition(".")[2] in names or any(id == t.id for _, t in place.unproved)


def _target_of(place: Below, name: str) -> Target:
    return next(target for helper, target in place.unproved if helper.name == name)


async def _plainest(task: Task, sketch: Sketch, proof: Closed) -> Closed:
    recipe = sketch.plainer(proof.proof)
    other = recipe and await first_recipe(task, Hole(task.state), "plainer", [recipe])
    return other if isinstance(other, Closed) and other.uses <= proof.uses else proof


async def _first_that_works(task: Task, texts: Sequence[str | Sketch], effort: Effort) -> Result:
    """Or else the one that gets furthest, with automation on the cases that it leaves."""
    semis, proofs = list[SemiProof](), dict[State, Closed]()
    sketches = [text if isinstance(text, Sketch) else Sketch(text, ()) for text in texts]
    for sketch in sketches:
        # What loops in one text mostly loops in the next.
        if sum(not b.conclusive for semi in semis for b in semi.blocks()) >= _MOST_TIME_OUTS:
            break
        block = await task.document.syntax.outline(sketch.text)
        semis.append(semi := await find_semi_proof(task, task.state, block, _STEP_SECONDS))
        if not semi.holes():
            return semi.assemble(task)
        if len(semi.holes()) == len(sketch.closers):
            for hole, recipes in reversed([*zip(semi.holes(), sketch.closers, strict=True)]):
                if isinstance(closed := await first_recipe(task, hole, "planned", recipes), Closed):
                    proofs[hole.state] = closed
            if all(hole.state in proofs for hole in semi.holes()):
                return await _plainest(task, sketch, semi.filled(proofs).assemble(task))
        task.log.info("plan_failed", proof=sketch.text, message=semi.holes()[0].message)

    def left(semi: SemiProof) -> list[Hole]:
        return [hole for hole in reversed(semi.holes()) if hole.state not in proofs]

    if best := min(semis, key=lambda semi: (not semi.kept, len(left(semi))), default=None):
        with anyio.move_on_after(_MENDING_SECONDS) as mending:
            for hole in left(best):
                rounds = (partial(hammer, task, hole, e) for e in effort.rounds)
                if not isinstance(result := await in_turn(rounds), Closed):
                    return result
                proofs[hole.state] = result
            mended = best.filled(proofs).assemble(task)
        if not mending.cancelled_caught:
            return await _plainest(task, sketches[semis.index(best)], mended)
    return GaveUp("the prover did not follow the plan")
