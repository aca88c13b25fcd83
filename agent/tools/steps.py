"""The AND/OR tree of a step search: the model's next steps, run on the prover and put together."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from math import log

from agent.graph.results import Closed, GaveUp, Result
from agent.provers.interface import Advanced, Goal, State
from agent.provers.outline import Block
from agent.task import Task
from agent.tools.ask import ask_for_steps
from agent.tools.race import all_of
from agent.tools.reuse import work_once
from agent.tools.semi_proof import STEP_SECONDS, Kept, find_semi_proof, keep

_MAX_LENGTH = 100


@dataclass(eq=False)
class Node:
    """A goal. One of its moves has to succeed."""

    state: State
    goal: Goal
    key: str
    parent: "Move | None"
    is_new: bool
    """No other node of the search had this goal."""
    moves: "list[Move] | None" = None
    """None until it is expanded."""
    proof: Closed | None = None

    def lineage(self) -> Iterator["Node"]:
        node: Node | None = self
        while node:
            yield node
            node = node.parent.origin if node.parent else None

    @property
    def is_dead(self) -> bool:
        return not self.proof and self.moves is not None and all(m.is_dead for m in self.moves)

    @property
    def matters(self) -> bool:
        """Whether a proof of it could still become a part of the root's."""
        return not any(n.proof or (n.parent and n.parent.is_dead) for n in self.lineage())


@dataclass(eq=False)
class Move:
    """A step that ran. Each of its goals has to be proved."""

    origin: Node
    kept: Kept
    logprob: float
    goals: list[Node] = field(default_factory=list)
    is_dead: bool = False


class StepTree:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.root = Node(task.state, task.goal, task.key, None, is_new=True)
        self._seen = {task.goal.text}

    @property
    def is_finished(self) -> bool:
        spent = self.task.budget.calls_left == 0
        return bool(self.root.proof) or self.root.is_dead or spent

    @property
    def result(self) -> Result:
        return self.root.proof or GaveUp(f"step search over {len(self._seen)} goals")

    async def expand(self, node: Node) -> list[Move]:
        """Ask for next steps, and keep those that run and lead somewhere, the likeliest first."""
        width = self.task.samples if node is self.root else self.task.child_samples
        if sum(1 for _ in node.lineage()) > _MAX_LENGTH:
            width = 0
        steps = await ask_for_steps(self.task, node.state, node.goal, width)
        tried = await all_of(partial(self._try, node, *step) for step in _ranked(steps))
        # Steps that leave the same goals are one move.
        moves = {tuple(g.goal.text for g in move.goals): move for move in tried[::-1] if move}
        node.moves = sorted(moves.values(), key=lambda move: -move.logprob)
        for move in node.moves:
            for goal in move.goals:
                goal.is_new = goal.goal.text not in self._seen
                self._seen.add(goal.goal.text)
            await self._settle(move)
        for above in node.lineage():
            if above.is_dead and above.parent:
                above.parent.is_dead = True
        return node.moves

    async def _try(self, node: Node, text: str, logprob: float) -> Move | None:
        task = self.task
        steps = (await task.document.syntax.outline(text)).steps
        outcome = await task.step(node.state, steps[0], STEP_SECONDS) if steps else None
        if not isinstance(outcome, Advanced):
            return None
        slots = [
            await find_semi_proof(task, state, block)
            for state, block in zip(outcome.slots, steps[0].slots, strict=True)
        ]
        move = Move(node, replace(keep(steps[0], outcome), slots=tuple(slots)), logprob)
        states = [hole.state for slot in slots for hole in slot.holes()]
        for state in states if outcome.state.done else [*states, outcome.state]:
            goal, key = await task.theorem.locate(state)
            above = (n.goal.text for n in node.lineage() if n.state.takes_hole)
            if state.takes_hole and goal.text in above:
                return None
            move.goals.append(Node(state, goal, key, move, is_new=False))
        for new in move.goals:
            new.proof = await self._through_graph(new, GaveUp("no stored proof"))
        return move

    async def _settle(self, move: Move | None) -> None:
        """Pass a proof upwards, as far as it completes moves."""
        while move and not move.origin.proof and all(goal.proof for goal in move.goals):
            proof = self._joined(move)
            with self.task.attempting(move.origin.key, "step", draft=move.kept.step.text) as opened:
                inner, end = opened
                for goal in move.goals:
                    assert inner.attempt is not None
                    self.task.run.graph.need(inner.attempt, goal.key)
                end(proof)
            move.origin.proof = await self._through_graph(move.origin, proof) or proof
            move = move.origin.parent

    def _joined(self, move: Move) -> Closed:
        proofs = {goal.state: goal.proof for goal in move.goals if goal.proof}
        kept = move.kept
        slots = tuple(slot.filled(proofs).outline() for slot in kept.slots)
        step = replace(kept.step, lead="", slots=slots)
        text = self.task.document.syntax.render(Block((step,)))
        if rest := proofs.get(kept.outcome.state):
            text += f"\n{rest.proof}"
        inner = [k for slot in kept.slots for block in slot.blocks() for k in block.kept]
        uses = kept.outcome.uses.union(*(k.outcome.uses for k in inner))
        return Closed(text, frozenset({"model"}), uses, self.task.depth).including(proofs.values())

    async def _through_graph(self, node: Node, result: Result) -> Closed | None:
        """The graph's proof of a goal, or else `result`, which it keeps if that is one."""

        async def work() -> Result:
            return result

        if node is self.root or not node.state.takes_hole:
            return None
        kind = f"steps {type(result).__name__}"
        known = await work_once(self.task, node.state, node.goal, node.key, kind, (), work)
        return known if isinstance(known, Closed) else None


def _ranked(steps: list[tuple[str, float | None]]) -> list[tuple[str, float]]:
    """Distinct steps, likeliest first. Without log-probabilities, rank r counts as 1 / (r + 1)."""
    texts = Counter(text for text, _ in steps if text)
    given = {text: logprob for text, logprob in steps if logprob is not None}
    if texts.keys() <= given.keys():
        return sorted(((text, given[text]) for text in texts), key=lambda s: (-s[1], s[0]))
    return [(text, -log(rank + 1)) for rank, (text, _) in enumerate(texts.most_common(), 1)]
