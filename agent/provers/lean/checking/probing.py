"""Runs one command on the language server, and reports on it as the REPL would."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from agent.provers.lean.checking.copying import hole_text
from agent.provers.lean.checking.layout import Command, regions
from agent.provers.lean.checking.locating import hole_at
from agent.provers.lean.checking.plain import Message
from agent.provers.lean.checking.rewriting import Rewritten
from agent.provers.lean.process.errors import Died
from agent.provers.lean.process.replies import Kept, Region, Report
from agent.provers.lean.process.server.pool import ServerWorker
from agent.provers.lean.setup.project import Context

_ANSWER = re.compile(r"^hole (\d+) is (proof|data)$", re.MULTILINE)
"""A whole line, since Mathlib's linter of unused tactics quotes both branches of the probe."""


class Stuck(Exception):
    """The text above a command does not check in time."""


@dataclass
class Prober:
    worker: ServerWorker
    context: Context
    limit: float
    """For one command."""
    text: str
    """The file."""
    command: Command
    above: str
    """What stands for the file before the command."""
    has_hole: bool = False
    """Lean has warned of one in the command as it is written."""

    has_hung: bool = False

    def __post_init__(self) -> None:
        self._regions = tuple(regions(self.text, self.command))

    async def as_written(self, limit: float) -> Report:
        await self._reach()
        return await self.with_holes((), limit)

    async def with_holes(self, cuts: Sequence[Region], limit: float | None = None) -> Report:
        edits = [hole_at(cut, _probe(self.text, cut, number)) for number, cut in enumerate(cuts)]
        probed, above = Rewritten(self.text, edits, self.command.span), self.above
        if not self.worker.server.serves(self.context):
            await self._reach()
        limit = self.limit if limit is None else limit
        said = await self._messages(above + probed.text, limit, each=False)
        late = said is None
        self.has_hung |= late
        if said is None:
            # Lean runs a proof as far as it parses, and that part may loop.
            said = [
                m for m in map(Message.of, self.worker.server.diagnostics) if m.problem.syntactic
            ]
        own = [
            replace(message, offset=probed.origin(message.offset - len(above)))
            for message in said
            if message.offset >= len(above.rstrip() if message.problem.syntactic else above)
        ]
        self.has_hole |= not cuts and any(message.of_a_hole for message in own)
        answers = [found for m in own if not m.is_error for found in _ANSWER.findall(m.text)]
        holes = (
            Kept(
                handle=number,
                goals=tuple(1 for reached, _ in answers if reached == str(number)),
                data=(str(number), "data") in answers,
            )
            for number in range(len(cuts))
        )
        errors = [m for m in own if m.is_error and not (m.of_a_hole or m.of_a_linter)]
        found = {"regions": self._regions, "holes": (*holes,), "timed_out": late and not own}
        return failing(self.command, errors).model_copy(update=found)

    async def _reach(self) -> None:
        if await self._messages(self.above, self.limit, each=True) is None:
            raise Stuck

    async def _messages(self, text: str, limit: float, *, each: bool) -> list[Message] | None:
        """None if Lean hangs, or ends twice. The limit is for `each` command, or for all."""
        for _ in range(2):
            with suppress(Died):
                said = await self.worker.load(self.context, text, limit, each=each)
                return said if said is None else [*map(Message.of, said)]
        return None


def failing(command: Command, errors: Sequence[Message]) -> Report:
    problems = sorted((m.problem for m in errors), key=lambda p: (not p.syntactic, p.offset))
    return Report(
        span=command.span,
        last=False,
        problems=tuple(problems),
        written=command.written,
        regions=(),
        constants=(),
        timed_out=False,
    )


def _probe(text: str, cut: Region, number: int) -> str:
    """`trace` is undone with the tactic around it, so it tells which passages count."""
    say = f'trace "hole {number} is'
    probe = f'(first | (refine @_root_.id (_ : Prop) ?_; {say} proof") | {say} data"); sorry'
    probe = hole_text(text, cut).replace("sorry", f"({probe})")
    return probe if cut.kind in ("block", "tactic") else f"(by {probe})"
