"""One step at a state: the goals that it leaves, those of its slots, and what it rests on."""

import re

from agent.provers.interface import State
from agent.provers.lean.process.errors import Rejected
from agent.provers.lean.process.server.catalog import Catalog
from agent.provers.lean.process.server.goals import visits_in
from agent.provers.lean.process.server.messages import Severity
from agent.provers.lean.process.server.runner import Output, Runner
from agent.provers.lean.process.server.scratch import OURS, Writer
from agent.provers.lean.process.stepper import Move, Moved, Reached
from agent.provers.lean.syntax.containment import escape, uncommented
from agent.provers.lean.syntax.fence import reliance_on_compiler
from agent.provers.lean.syntax.lexer import masked

_BACKTRACKS = re.compile(r"\b(?:first|try|repeat|iterate|any_goals|solve|fail_if_success)\b|<\|>")
_ADMITS = re.compile(r"(?<![\w.'])(?:sorry|sorryAx|admit|stop|apply\?)(?![\w'])")
_NO_TERMINATION = re.compile(
    r"fail(?:ed)? to (?:show|prove) termination|well-founded recursion cannot|structural recursion"
)
_USED_UNNAMED = re.compile(r"@\[|\binstance\b")


class Stepping:
    def __init__(
        self, runner: Runner, catalog: Catalog, state: State, move: Move, *, trust_compiler: bool
    ) -> None:
        self._trust_compiler = trust_compiler
        self._runner, self._catalog, self._state, self._move = runner, catalog, state, move
        self._frame = runner.frame(state)
        self._inlined: set[int] = set()
        """The slots whose drafts stand in place of holes."""
        self._unreached: set[int] = set()

    async def run(self, limit: float) -> Moved:
        move, state = self._move, self._state
        self._check(move.text)
        baseline = await self._runner.baseline(state)
        commands = [self._frame.print_axioms] if self._holed() else []
        while True:
            output = await self._runner.run(state, self._write, limit, commands)
            holes = [number for number in range(len(move.slots)) if number not in self._inlined]
            # Once a witness is filled in, the claim about it stands alone. So one at a time.
            if wanted := [number for number in holes if self._is_entangled(output, number)][:1]:
                self._inline(wanted)
                continue
            self._judge(output, baseline)
            # What no goal reaches is never run, but it still has to parse when it is written.
            if not (wanted := [number for number in holes if not self._met(output, number).goals]):
                break
            self._unreached.update(wanted)
            self._inline(wanted)

        goals = tuple(map(len, visits_in(output.said("goals"), output.visits)))
        met = [self._met(output, number) for number in range(len(move.slots))]
        after, slots = move.states(state, goals, met)
        for reached in (after, *slots):
            self._runner.record(reached, output)
        notes = output.within(output.marks["step"], Severity.INFORMATION) if not move.slots else []
        uses = self._uses(output, baseline) if commands else ()
        return Moved(after, slots, goals, uses, tuple(notes))

    def _check(self, text: str) -> None:
        code = uncommented(text)
        if OURS in code:
            raise Rejected(f"`{OURS}` is not allowed in a proof")
        if reason := escape(code) or (not self._trust_compiler and reliance_on_compiler(code)):
            raise Rejected(reason)

    def _write(self, writer: Writer) -> None:
        def fill(number: int) -> None:
            if number in self._inlined:
                writer.draft(self._move.slots[number].draft or "")
                return
            writer.line('trace "here"', ("visits", number))
            writer.line("trace_state", ("goals", number))
            if _BACKTRACKS.search(self._move.text):
                # A trace outlives the branch that `first` gives up. This message does not.
                writer.line("show_term skip", ("kept", number))
            as_proof = f"exact @{writer.axiom}.{{0}} _"
            writer.line(
                f'all_goals first | {as_proof} | (trace "data"; exact {writer.axiom})',
                ("data", number),
            )

        with writer.marked("step"):
            writer.step(self._move, fill)
        writer.line('trace "done"', "visits")
        writer.line("trace_state", "goals")

    def _inline(self, numbers: list[int]) -> None:
        for number in numbers:
            if (draft := self._move.slots[number].draft) is None:
                raise Rejected("a part of this step is not allowed")
            self._check(draft)
        self._inlined.update(numbers)

    def _met(self, output: Output, number: int) -> Reached:
        if number in self._inlined:
            return Reached((), inlined=number not in self._unreached)
        if ("kept", number) in output.marks and not output.said(("kept", number)):
            return Reached(())
        visits = visits_in(output.said(("goals", number)), output.count(("visits", number)))
        return Reached(tuple(map(len, visits)))

    def _is_entangled(self, output: Output, number: int) -> bool:
        """Whether solving its goal could decide something that other goals depend on."""
        visits = visits_in(output.said(("goals", number)), output.count(("visits", number)))
        has_unknown = any(goal.has_unknown for goals in visits for goal in goals)
        return has_unknown or output.count(("data", number)) > 0

    def _judge(self, output: Output, baseline: Output) -> None:
        if errors := [error for error in output.errors if error not in baseline.errors]:
            if _NO_TERMINATION.search(errors[0]):
                raise Rejected(f"the step uses the theorem to prove itself:\n{errors[0]}")
            raise Rejected(errors[0])
        # Around the state there may be a `first` or a `try`, which has swallowed the error.
        if not output.visits or output.count("visits") != output.visits:
            raise Rejected("the tactic failed")
        slots = range(len(self._move.slots))
        if any(0 in self._met(output, number).goals for number in slots):
            raise Rejected("no goals to be solved")
        if baseline.uses_sorry:
            admits = len(_ADMITS.findall(masked(self._text))) > len(slots)
        else:
            admits = output.uses_sorry
        if admits:
            raise Rejected("the step leaves a `sorry`")

    @property
    def _text(self) -> str:
        return "\n".join(
            [self._move.text, *(self._move.slots[n].draft or "" for n in self._inlined)]
        )

    def _holed(self) -> dict[str, list[str]]:
        """The constants above that have holes, by the axiom that stands for those."""
        holed = {axiom: [name] for axiom, name in self._frame.holed_above.items()}
        sited = {*self._frame.holed_above.values()}
        own = self._catalog.own(self._state).values()
        others = [c.name for c in own if c.has_sorry and c.name not in sited]
        return holed | ({"sorryAx": others} if others else {})

    def _uses(self, output: Output, baseline: Output) -> tuple[str, ...]:
        """Lean tells only what the whole declaration rests on. Where its other parts rest on a hole
        already, or Lean does not tell, the step counts as using all that its text could."""
        holed, now, before = self._holed(), output.axioms(0), baseline.axioms(0)
        if now is None or before is None:
            return self._possible_uses()
        certain = [name for axiom in (now - before) & holed.keys() for name in holed[axiom]]
        return (*certain, *(self._possible_uses() if before & holed.keys() else ()))

    def _possible_uses(self) -> tuple[str, ...]:
        words = set(re.findall(r"[\w'!?]+", self._text))
        attributes = re.findall(r"\battribute\b.*", masked(self._frame.above))
        words.update(re.findall(r"[\w'!?]+", " ".join(attributes)))
        return tuple(
            constant.name
            for name, constant in self._catalog.own(self._state).items()
            if name.rpartition(".")[2] in words
            or _USED_UNNAMED.search(masked(self._catalog.source(constant)))
        )
