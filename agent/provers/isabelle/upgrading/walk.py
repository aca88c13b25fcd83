"""One pass through a theory, which mends each command where it fails and then goes on."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from agent.provers.interface import State, TimedOut
from agent.provers.isabelle.checking.blockage import declared_by
from agent.provers.isabelle.checking.free_names import fixed_by
from agent.provers.isabelle.process.stepper import Expected
from agent.provers.isabelle.syntax.commands import Command, theorem_name
from agent.provers.isabelle.upgrading import terms
from agent.provers.isabelle.upgrading.holes import rests_on_new_hole
from agent.provers.isabelle.upgrading.memory import Memory
from agent.provers.isabelle.upgrading.news import Renaming
from agent.provers.isabelle.upgrading.proofs import Block, Mender, first_failing
from agent.provers.isabelle.upgrading.prose import (
    comments_of,
    mended_comment,
    mended_remark,
    with_citations_mended,
)
from agent.provers.isabelle.upgrading.records import Records, is_coined, with_constants
from agent.provers.isabelle.upgrading.steps import Failure, Step, commented_out, text_of
from agent.source import Source

UNFINISHED = "Its proof does not end"
_WHOLE_SECONDS = 5
"""A proof that takes longer is run again step by step, where a loop can be told from its length."""
_AS_STATED_SECONDS = 8


@dataclass(frozen=True)
class Place:
    """A command that was broken, with its proof."""

    step: Step
    """As mended. What still fails in it has a `failure`."""
    error: str
    """About the text as its author wrote it."""
    in_proof: bool = False
    """That error is."""
    needs: str | None = None
    """The broken command that it depends on."""


@dataclass
class _Captured(Exception):
    names: dict[str, str]
    """Of variables that are now read as constants, each with its evidence."""
    error: str


@dataclass
class Walk:
    source: Source
    records: Records
    seconds: float
    """For the trials in one proof."""
    whole_limit: float
    """For a command outside a proof, which nothing could replace."""
    citable: Collection[str] = ()
    places: list[Place] = field(default_factory=list)
    _hidden: set[str] = field(default_factory=set)

    @property
    def _memory(self) -> Memory:
        return self.records.memory

    async def through(self, start: int, steps: Sequence[Step]) -> None:
        """The steps between the `begin` of the theory, which ends at `start`, and its `end`."""
        hiding = Step(Command("thy_decl", "hide_const", (), start, start), "", None)
        blocked = dict(self.records.blockage.places)
        while True:
            try:
                return await self._from(hiding, steps)
            except _Captured as captured:
                # Only here, outside any locale, can a name be hidden.
                for name, evidence in captured.names.items():
                    text = hiding.text or "\n\nhide_const (open)"
                    hiding = hiding.becoming(f"{text} {name}", evidence)
                self.places = [Place(hiding, captured.error)]
                self.records.blockage.places = dict(blocked)
                self._memory.hopeless.clear()

    async def _from(self, first: Step, steps: Sequence[Step]) -> None:
        stepper = self.records.runner.stepper
        hidden = await self.records.runner.run(stepper.root, first.text)
        state, skipped = hidden if isinstance(hidden, State) else stepper.root, 0
        plan = deque(expected for step in steps for expected in self._expected(step))
        for step in steps:
            opens = step.command.words[-1:] == ["begin"]
            if skipped:
                skipped += opens - (step.name == "end")
                continue
            while plan and plan[0].start <= step.command.start:
                plan.popleft()
            stepper.expect(plan)
            if step.name in ("locale", "class", "context", "experiment"):
                self._memory.own.update(fixed_by(step.command))
            elif step.command.kind != "thy_goal_stmt" and step.name != "lemmas":
                self._memory.own.update(declared_by(step.command))
            after = await self._command(state, step)
            skipped += opens and after is None
            state = after or state
            for comment in comments_of(self.source.text, step):
                if (new := await mended_comment(self.records, state, comment)).evidence:
                    self.places.append(Place(new, "An antiquotation in this comment fails"))

    def _expected(self, step: Step) -> Iterator[Expected]:
        yield Expected(step.command.start, step.text, self.whole_limit)
        if step.proof:
            yield Expected(step.proof[0].command.start, text_of(step.proof), _WHOLE_SECONDS)

    async def _command(self, state: State, step: Step) -> State | None:
        """The state after it, unless it is broken."""
        records, runner = self.records, self.records.runner
        first = await runner.run(state, step.text, self.whole_limit)
        error = "" if isinstance(first, State) else first.message
        if step.command.is_remark:
            cited = with_citations_mended(step, self.citable)
            if error or cited != step:
                new = await mended_remark(records, state, cited)
                self._note(Place(new, error or "Bad bibtex_entry"))
            return first if isinstance(first, State) else state
        new, after = await records.run(state, self._with_quotes(step))
        if new.text != step.text and not error:
            error = "Its notation has lost a quote"
        if not isinstance(after, State):
            if (captors := await records.captors(state, new)).keys() - self._hidden:
                self._hidden.update(captors)
                raise _Captured(captors, error)
            self._note(Place(new, error))
            self._block(step)
            return None
        old = await records.old_constants(state, new)
        if old and step.states_goal:
            free = dict(await runner.stepper.variables(after))
            old = {name: renamings for name, renamings in old.items() if name in free}
        # Without a proof, nothing would ever show that a constant has become a variable.
        plain = {
            name: renamings[0]
            for name, renamings in old.items()
            if name in records.memory.constants
            or (not step.states_goal and len(renamings) == 1 and is_coined(name, new))
        }
        if plain and isinstance(
            (renamed := await records.run(state, with_constants(new, plain)))[1], State
        ):
            new, after, error = renamed[0], renamed[1], error or _has_become_free(plain)
            old = {name: renamings for name, renamings in old.items() if name not in plain}
        if step.proof or (step.states_goal and runner.in_proof(after)):
            return await self._theorem(state, new, after, error, old)
        if error:
            self._note(Place(new, error))
        return after

    def _with_quotes(self, step: Step) -> Step:
        if step.command.kind == "thy_goal_stmt":
            return step
        is_used = partial(terms.is_written, texts=self._memory.texts)
        text = terms.with_quotes_escaped(step.text, is_used)
        evidence = text != step.text and self.records.news.cite("A literal single quote needs")
        return step.becoming(text, evidence) if evidence else step

    async def _theorem(
        self, state: State, step: Step, stated: State, error: str, old: dict[str, list[Renaming]]
    ) -> State:
        """`error` is that of the statement before it was mended."""
        runner = self.records.runner
        whole = await runner.run(stated, text_of(step.proof), _WHOLE_SECONDS)
        if isinstance(whole, State) and not (
            step.command.states_theorem and runner.in_proof(whole)
        ):
            if error:
                self._note(Place(step, error))
            return whole
        if step.proof and step.proof[-1].name == "oops":
            attempt = await self._abandoned(stated, step.proof)
            said = "" if isinstance(whole, State) else whole.message
            self._note(Place(replace(step, proof=attempt), error or said))
            return state
        mender = Mender(self.records, self._memory.lessons, 0)
        if grouped := await mender.as_grouped(state, step, stated):
            self._note(Place(grouped[0], error or "Its proof fails"))
            return grouped[1]
        new, end = await self._proof(stated, step, _AS_STATED_SECONDS if old else self.seconds)
        in_proof = not error
        if old and first_failing(new.proof):
            if found := await self._with_constants(state, step, old):
                (stated, new, end), error, in_proof = found, error or _has_become_free(old), False
            else:
                self._memory.hopeless.discard(text_of([new]))
                new, end = await self._proof(stated, new, self.seconds)
        if error or first_failing([new]) or text_of([new]) != text_of([step]):
            said = UNFINISHED if isinstance(whole, State) else whole.message
            if isinstance(whole, TimedOut):
                said = "Its proof fails or loops"
            self._note(Place(new, error or said, in_proof))
        after = end or await runner.run(stated, "sorry")
        return after if isinstance(after, State) else state

    async def _proof(self, stated: State, step: Step, seconds: float) -> tuple[Step, State | None]:
        runner = self.records.runner
        runner.stepper.pin(stated)
        if step.is_schematic or self._needs(step) or text_of([step]) in self._memory.hopeless:
            seconds = 0
        mender = Mender(self.records, self._memory.lessons, seconds)
        proof, end = await mender.block(stated, step.proof, theorem_name(step.command))
        may_rest = seconds and self._memory.has_holes and text_of(proof) != text_of(step.proof)
        if may_rest and await rests_on_new_hole(self.records, stated, step.proof, proof):
            return await self._proof(stated, step, 0)  # The search can avoid that hole.
        new = replace(step, proof=proof)
        if end and step.command.states_theorem and runner.in_proof(end):
            new, end = replace(new, failure=Failure(UNFINISHED)), None
        if first_failing([new]):
            self._memory.hopeless.add(text_of([new]))
        return new, end

    async def _with_constants(
        self, state: State, step: Step, old: dict[str, list[Renaming]]
    ) -> tuple[State, Step, State | None] | None:
        """The theorem about the constants that its variables are named after, if it was meant so.

        It cannot be proved as it stands. A short name, which may be a variable's, counts only if
        the author's own proof then checks.
        """
        if any(len(renamings) > 1 for renamings in old.values()):
            return None
        renamings = {name: found[0] for name, found in old.items()}
        new, stated = await self.records.run(state, with_constants(step, renamings))
        if not isinstance(stated, State):
            return None
        is_certain = all(is_coined(name, step) for name in old)
        new, end = await self._proof(stated, new, self.seconds if is_certain else 0)
        if not is_certain and first_failing([new]):
            return None
        self._memory.constants |= renamings
        return stated, new, end

    async def _abandoned(self, stated: State, proof: Block) -> Block:
        """Nothing rests on it, and it fails a build all the same."""
        steps, _ = await Mender(self.records, Counter(), 0).block(stated, proof[:-1])
        failing = next((i for i, step in enumerate(steps) if step.failure), len(steps))
        rest = commented_out(steps[failing:], "this attempt ends in `oops`, and fails from here on")
        return (*steps[:failing], *rest, proof[-1])

    def _block(self, broken: Step) -> None:
        """By its name, since its line moves as the text above it is mended."""
        command = broken.command
        is_theorem = command.kind == "thy_goal_stmt"
        names = [*filter(None, [theorem_name(command)] if is_theorem else declared_by(command))]
        needs = self._needs(broken)
        for name in names:
            self.records.blockage.add_name(
                name, needs or f"`{names[0]}` of {self.source.path.name}"
            )

    def _needs(self, step: Step) -> str | None:
        return self.records.blockage.cause(inner.command for inner in step.walk())

    def _note(self, place: Place) -> None:
        self.places.append(replace(place, needs=self._needs(place.step)))


def _has_become_free(names: Iterable[str]) -> str:
    return f'Undefined constant: "{next(iter(names))}", which is now read as a variable'
