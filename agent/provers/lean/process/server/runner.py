"""Has a server check some tactics at a state, and commands after them, within a limit."""

import itertools
import re
import textwrap
import time
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass

import anyio

from agent.provers.interface import Crashed, State
from agent.provers.lean.process.errors import Died, Rejected
from agent.provers.lean.process.replies import Span
from agent.provers.lean.process.server.client import LanguageServer
from agent.provers.lean.process.server.holed import HoledFile
from agent.provers.lean.process.server.messages import Diagnostic, Severity
from agent.provers.lean.process.server.pool import Servers, ServerWorker
from agent.provers.lean.process.server.scratch import Frame, Writer

_START, _TACTICS = object(), object()
_USES_SORRY = re.compile(r"declaration uses ['`‘]sorry")
_AXIOMS = re.compile(r"depends on axioms: \[(.*)\]|does not depend on any axioms", re.DOTALL)
_SLACK_SECONDS = 0.05


@dataclass(frozen=True)
class Output:
    """What Lean has said of one text."""

    diagnostics: Sequence[Diagnostic]
    marks: dict[Hashable, Span]
    declaration: Span
    commands: Sequence[Span]
    seconds: float = 0
    """Those of the tactics, and of the steps before them where Lean shows no progress."""

    def within(self, span: Span, severity: Severity) -> list[str]:
        start, end = span
        found = (d for d in self.diagnostics if start <= d.span[0] < end and d.severity is severity)
        return [d.message for d in sorted(found, key=lambda d: d.span[0])]

    def said(self, mark: Hashable) -> str:
        """Some releases join what a tactic traces each time that it runs, and others do not."""
        messages = self.within(self.marks[mark], Severity.INFORMATION)
        return "\n".join(map(textwrap.dedent, messages))

    def count(self, mark: Hashable) -> int:
        """How often a `trace` of one word has run, also in a branch that was given up."""
        return len(self.said(mark).split())

    def printed(self, command: int) -> str:
        return "\n".join(self.within(self.commands[command], Severity.INFORMATION))

    def axioms(self, command: int) -> frozenset[str] | None:
        """None where `#print axioms` does not work, as in a `module` of some releases."""
        messages = self.within(self.commands[command], Severity.INFORMATION)
        lists = [found[1] or "" for found in map(_AXIOMS.search, messages) if found]
        names = (name.strip() for listed in lists for name in listed.split(","))
        # Under some options a name is printed with its universes.
        return frozenset(re.sub(r"\.\{.*", "", name) for name in names if name) if lists else None

    @property
    def visits(self) -> int:
        """How many times the tactics have run: `<;>` runs one text on several goals."""
        return self.count(_START)

    @property
    def errors(self) -> list[str]:
        """Those of the tactics first."""
        own = self.within(self.marks[_TACTICS], Severity.ERROR)
        return list(dict.fromkeys([*own, *self.within(self.declaration, Severity.ERROR)]))

    @property
    def uses_sorry(self) -> bool:
        return any(map(_USES_SORRY.match, self.within(self.declaration, Severity.WARNING)))


Sequel = Callable[[LanguageServer, Output], Awaitable[None]]


def _late(limit: float) -> Rejected:
    return Rejected(f"no result in {limit:g} s", stopped=True)


class Runner:
    """Each call raises `Rejected` at its limit, and `Crashed` if Lean dies of it twice."""

    def __init__(self, servers: Servers, file: HoledFile, check_timeout: float) -> None:
        self.file = file
        self._servers = servers
        self._check_timeout = check_timeout
        self._frames: dict[str, Frame] = {}
        self._baselines: dict[str, Output] = {}
        self._seconds: dict[str, float] = {}
        """What the step to each state takes."""
        self._runs = itertools.count()

    def frame(self, state: State) -> Frame:
        site = state.path()[0].id
        if site not in self._frames:
            self._frames[site] = Frame(self.file, self.file.holes[site])
        return self._frames[site]

    async def baseline(self, state: State) -> Output:
        """Of the declaration with a bare hole at the site. Its one command prints its axioms."""
        site = state.path()[0]
        if site.id not in self._baselines:
            command = self.frame(site).print_axioms
            output = await self.run(site, lambda _: None, self._check_timeout, [command])
            self._baselines[site.id] = output
            self.record(site, output)
        return self._baselines[site.id]

    def record(self, state: State, output: Output) -> None:
        self._seconds[state.id] = output.seconds

    async def probe(
        self, state: State, tactics: Sequence[str], limit: float, commands: Sequence[str] = ()
    ) -> Output:
        """Each tactic is marked with its number."""

        def write(writer: Writer) -> None:
            for number, tactic in enumerate(tactics):
                writer.line(tactic, number)

        await self.baseline(state)
        return await self.run(state, write, limit, commands)

    async def run(
        self,
        state: State,
        write: Callable[[Writer], None],
        limit: float,
        commands: Sequence[str] = (),
        sequel: Sequel | None = None,
    ) -> Output:
        """`sequel` may ask the server about the text before anybody changes it."""
        failure = None
        for _ in range(2):
            subject = (self, self.frame(state).hole.command)
            async with self._servers.lend(self.file.context, subject) as worker:
                try:
                    if worker.subject != subject:
                        await self._load(worker, state)
                        worker.subject = subject
                    output = await self._check(worker, state, write, limit, commands)
                    with anyio.move_on_after(limit):
                        if sequel:
                            await sequel(worker.server, output)
                        return output
                    await worker.server.stop()
                    raise _late(limit)
                except Died as error:
                    failure = error
                    await worker.server.stop()
        raise Crashed(str(failure))

    async def _load(self, worker: ServerWorker, state: State) -> None:
        above = self.frame(state).above
        if await worker.load(self.file.context, above, self._check_timeout, each=True) is None:
            raise Died("the file no longer checks in time")

    async def _check(
        self,
        worker: ServerWorker,
        state: State,
        write: Callable[[Writer], None],
        limit: float,
        commands: Sequence[str],
    ) -> Output:
        def ending(writer: Writer) -> None:
            # Its new text makes Lean run what follows, and not reuse a run that it has given up.
            writer.line(f'trace "{next(self._runs)}"', _START)
            with writer.marked(_TACTICS):
                write(writer)

        frame, server, context = self.frame(state), worker.server, self.file.context
        writer, shift = frame.written(state, ending), len(frame.above)
        marks = {mark: (shift + a, shift + b) for mark, (a, b) in writer.marks.items()}
        text, spans = frame.above + writer.text, []
        declaration = shift, len(text)
        for command in commands:
            spans.append((len(text), len(text) + len(command) + 1))
            text += command + "\n"

        # Inside a term or a combinator, Lean runs the earlier steps again, and shows no progress.
        replay = sum(self._seconds.get(earlier.id, 0) for earlier in state.path())
        deadline = limit + 2 * replay + _SLACK_SECONDS
        resting = frame.above + frame.written(state, lambda _: None).text
        worker.resting = context, resting, 2 * replay
        await server.edit(context, text)
        started, reached = time.monotonic(), None

        def expired() -> bool:
            nonlocal reached
            now = time.monotonic() - started
            first = min((start for start, _ in server.pending), default=len(text))
            if marks[_START][0] <= first < marks[_TACTICS][1]:
                reached = now if reached is None else reached
                return now > reached + limit + _SLACK_SECONDS
            return now > deadline + (reached or 0)

        if (found := await server.checked_unless(expired)) is None:
            raise _late(limit)
        worker.resting = None
        return Output(found, marks, declaration, spans, time.monotonic() - started - (reached or 0))
