"""Spares the build for a trial, and for a text in which only the proofs of theorems are new.

A language server keeps the imports loaded, and sees the other proofs as holes. Its word only steers
the trials: a text in which it finds no error left is built.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from agent.errors import BadInput
from agent.provers.lean.checking.layout import Command
from agent.provers.lean.checking.locating import TIMED_OUT
from agent.provers.lean.checking.plain import Message
from agent.provers.lean.checking.rewriting import Rewritten
from agent.provers.lean.process.errors import Died
from agent.provers.lean.process.replies import Span
from agent.provers.lean.process.server.pool import ServerWorker
from agent.provers.lean.setup.modules import header_of
from agent.provers.lean.setup.project import Context, Projects
from agent.provers.lean.syntax.keywords import THEOREMS
from agent.provers.lean.upgrading.builder import Builder, Verdict
from agent.provers.lean.upgrading.places import Places
from agent.provers.upgrader import overlap
from agent.source import Source

_OPTIONS = re.compile(r"(?:set_option \S+ \S+ in\s+)*")


@dataclass(frozen=True)
class _Built:
    """The last text that was built, and what is known of its versions with other proofs."""

    path: Path
    frame: Sequence[str]
    fixed: Sequence[tuple[int, str]]
    """The commands with an error outside their proofs, whose mending may change what follows."""
    of_header: Sequence[Message]
    said: dict[tuple[int, str], list[Message]]
    """By a command's number and text, with offsets from its start."""


class Rechecker:
    def __init__(
        self, builder: Builder, projects: Projects, worker: ServerWorker, limit: float
    ) -> None:
        self._builder, self._projects, self._worker, self._limit = builder, projects, worker, limit
        self._built: _Built | None = None
        self._header: tuple[Path, str] | None = None
        """Of the last build that got past its imports."""
        self._context: Context | None = None

    async def check(self, places: Places, within: Sequence[Span] = ()) -> Verdict:
        built, keys = self._built, _keys(places)
        is_alike = built and (built.path, built.frame) == (places.source.path, _frame(places))
        if built and is_alike and all(key in keys for key in built.fixed):
            unknown = [c.span for key, c in keys.items() if key not in built.said]
            wanted = [s for s in unknown if not within or any(overlap(s, w) for w in within)]
            verdict = await self.part(places, wanted) if wanted else Verdict()
            if _is_settled(verdict):
                said = _by_command(places, verdict.messages)
                built.said.update({k: said[k] for k, c in keys.items() if c.span in wanted})
                messages = [
                    replace(message, offset=message.offset + command.span[0])
                    for key, command in keys.items()
                    for message in built.said.get(key, ())
                ]
                if within or any(m.is_error and not m.of_a_hole for m in messages):
                    return Verdict([*built.of_header, *messages])
            elif within:
                return verdict
        return await (self.part(places, within) if within else self._build(places))

    async def part(self, places: Places, within: Sequence[Span]) -> Verdict:
        thin = Rewritten(places.text, places.thinned(within))
        verdict = await self.aside(Source(places.source.path, thin.text))
        messages = [replace(said, offset=thin.origin(said.offset)) for said in verdict.messages]
        return replace(verdict, messages=messages)

    async def aside(self, source: Source) -> Verdict:
        """For a text that will not be kept. Other imports may have to be built first."""
        if self._header == (source.path, header_of(source.text)):
            with suppress(BadInput, Died):
                self._context = self._context or await self._projects.context(source)
                said = await self._worker.load(self._context, source.text, self._limit, each=True)
                if said is None:
                    return Verdict(failure=TIMED_OUT)
                return Verdict(sorted(map(Message.of, said), key=lambda message: message.offset))
        return await self._builder.check(source)

    async def _build(self, places: Places) -> Verdict:
        source, self._built = places.source, None
        if self._header != (header := (source.path, header_of(source.text))):
            self._header = self._context = None
            await self._worker.server.stop()
        verdict = await self._builder.check(source)
        errors = [complaint for complaint in places.complaints(verdict) if complaint.breaks]
        if not any(error.place == places.whole for error in errors):
            self._header = header
        if self._header and errors and _is_settled(verdict):
            outside = {error.place for error in errors if not error.in_proof}
            self._built = _Built(
                source.path,
                _frame(places),
                [key for key, command in _keys(places).items() if command.span in outside],
                [message for message in verdict.messages if not places.command_at(message.offset)],
                _by_command(places, verdict.messages),
            )
        return verdict


def _keys(places: Places) -> dict[tuple[int, str], Command]:
    return {(n, places.text[slice(*c.span)]): c for n, c in enumerate(places.commands)}


def _by_command(
    places: Places, messages: Sequence[Message]
) -> dict[tuple[int, str], list[Message]]:
    found: dict[Span, list[Message]] = {}
    for message in messages:
        if command := places.command_at(message.offset):
            inside = replace(message, offset=message.offset - command.span[0])
            found.setdefault(command.span, []).append(inside)
    return {key: found.get(command.span, []) for key, command in _keys(places).items()}


def _frame(places: Places) -> list[str]:
    """All that a command can see of those above it. `dsimp` sees a proof by `rfl`."""
    frame = [places.text[: places.body]]
    for command in places.commands:
        start, end = command.span
        written = command.written[0] if len(command.written) == 1 else None
        if written and written.keyword in THEOREMS and written.value:
            options = _OPTIONS.match(places.code, start)
            is_rfl = places.code[slice(*written.value)].split() == [":=", "rfl"]
            start, end = options.end() if options else start, end if is_rfl else written.value[0]
        frame.append(places.text[start:end])
    return frame


def _is_settled(verdict: Verdict) -> bool:
    """A syntax error may be reported at the next command, and hide some of those below."""
    return not verdict.failure and not any(m.problem.syntactic for m in verdict.messages)
