"""Where a proof fails. A step ends at its first error, so each is passed over to see the next."""

import re
from collections.abc import Sequence

import anyio

from agent.provers.interface import Failed, Fault, State, TimedOut
from agent.provers.isabelle.process.stepper import Stepper
from agent.provers.isabelle.syntax.commands import Command, end_of_proof
from agent.source import Edit, Source

_MOST_ERRORS = 20
_SECONDS = 5
"""For all that follows a proof's first error, which may loop."""


def error_in(
    source: Source, step: Sequence[Command], outcome: Failed | TimedOut, words: str | None = None
) -> Fault:
    failed = _failed(source, step, outcome)
    return Fault.at(source, failed.start, words or outcome.message)


def _failed(source: Source, step: Sequence[Command], outcome: Failed | TimedOut) -> Command:
    """Isabelle names only its line."""
    line = source.line_at(step[0].start) + (outcome.line - 1 if isinstance(outcome, Failed) else 0)
    there = [command for command in step if source.line_at(command.start) == line] or step[:1]
    named = re.findall(r'^Undefined \w+: "(.*?)"', outcome.message)
    has_failed = outcome.message.startswith(("Failed to finish", "Failed to apply"))
    likely = [c for c in there if any(name in c.words for name in named)]
    likely += [c for c in there if has_failed and (c.ends_goal or c.name in ("apply", "proof"))]
    return [*likely, *there][0]


async def all_errors(
    source: Source, stepper: Stepper, stated: State, goal: Sequence[Command], first: Fault
) -> tuple[Fault, ...]:
    """`goal` is a statement and its proof. What only follows from another error is left out."""
    errors, proof = [first], _Proof(goal)
    at = source.offset_at(first.line, first.column - 1)
    failed = next((command for command in goal[1:] if command.start == at), None)
    due = anyio.current_time() + _SECONDS
    while failed and len(errors) < _MOST_ERRORS and proof.pass_over(goal.index(failed)):
        if (left := due - anyio.current_time()) <= 0:
            break
        outcome = await stepper.run(stated.after(proof.text(source)), left)
        if not isinstance(outcome, Failed):
            break
        failed = _failed(source, proof.kept(), outcome)
        error = Fault.at(source, failed.start, outcome.message)
        is_repeated = (error.line, error.message) == (errors[-1].line, errors[-1].message)
        if not (is_repeated or proof.is_excused(goal.index(failed))):
            errors.append(error)
    return (*errors,)


class _Proof:
    """Its commands are known by their numbers. The statement is number 0."""

    def __init__(self, goal: Sequence[Command]) -> None:
        self._goal = goal
        self._instead: dict[int, str] = {}
        self._unfinished: set[int] = set()
        """The claims of which a case has been cut short."""

    def kept(self) -> list[Command]:
        return [c for n, c in enumerate(self._goal) if n and self._instead.get(n) != ""]

    def text(self, source: Source) -> str:
        """No line moves."""
        start, edits = self._goal[1].start, []
        for number, text in self._instead.items():
            tokens = self._goal[number].tokens
            lines = "\n" * source.text.count("\n", tokens[0].start, tokens[-1].end)
            edits.append(Edit(tokens[0].start - start, tokens[-1].end - start, text + lines))
        whole = Source(source.path, source.text[start : self._goal[-1].tokens[-1].end])
        return whole.patched(edits).text

    def is_excused(self, failed: int) -> bool:
        return self._goal[failed].name == "qed" and self._claim_of(failed) in self._unfinished

    def pass_over(self, failed: int) -> bool:
        """False if nothing is left to run then."""
        if failed in self._instead:
            # A `show` that fits no goal fails at its hole too.
            failed = self._claim_of(failed)
        goal, claim = self._goal, self._claim_of(failed)
        own = [n for n in range(claim + 1, self._end(claim)) if self._claim_of(n) == claim]
        in_block = not goal[failed].ends_goal and any(
            goal[n].name == "proof" for n in own if n < failed
        )
        following = [n for n in own if n > failed]
        if in_block and goal[failed].kind == "prf_chain" and goal[failed + 1 :]:
            self._instead[failed] = ""
            if goal[failed + 1].states_claim:
                self._assume(failed + 1)
        elif in_block and (end := next((n for n in following if goal[n].name == "next"), None)):
            start = failed - (goal[failed - 1].kind == "prf_chain")
            self._instead |= dict.fromkeys(range(start, end), "")
            self._unfinished.add(claim)
        elif claim:
            self._assume(claim)
        else:
            return False
        return True

    def _assume(self, claim: int) -> None:
        steps = range(claim + 1, self._end(claim))
        self._instead |= {n: "" if n > claim + 1 else "sorry" for n in steps}

    def _end(self, claim: int) -> int:
        return end_of_proof(self._goal, claim) if claim else len(self._goal)

    def _claim_of(self, number: int) -> int:
        """The innermost in whose proof it stands."""
        depth = 0
        for above in range(number - 1, 0, -1):
            depth += self._goal[above].ends_goal - self._goal[above].states_claim
            if depth < 0:
                return above
        return 0
