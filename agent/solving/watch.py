"""Solves files again each time that one of them, or an import, is saved."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import anyio

from agent.errors import AgentError, BadInput
from agent.failure import plain_errors
from agent.provers import back_end_for
from agent.provers.extent import FEW_LINES
from agent.provers.text import common_length
from agent.record.events import Listener
from agent.record.result import RunResult
from agent.settings import Settings
from agent.solving.files import read_files, sources_in
from agent.solving.memory import Memory
from agent.solving.stamps import Stamps
from agent.solving.workspace import Workspace
from agent.source import Source

_POLL_SECONDS = 0.04
_POLL_SHARE = 0.02
"""The most of the time that goes into looking at a large folder."""


@dataclass
class Watch:
    workspace: Workspace
    paths: Sequence[Path]
    report: Callable[[RunResult | AgentError], None]
    progress: Callable[[], AbstractContextManager[Listener]]
    _memory: Memory = field(default_factory=Memory)
    _imports: dict[Path, Stamps] = field(default_factory=dict)
    _pending: dict[Path, str | None] = field(default_factory=dict)
    """The files to solve, each with the text that was last solved."""

    async def run(self) -> NoReturn:
        """Raises `BadInput` only for what is wrong at its start."""
        settings = self.workspace.settings
        if settings.lines:
            raise BadInput("Lines move as you edit. With --watch, give --theorem and not --line.")
        read_files(self.paths, settings)
        stamps = self._stamps()
        self._read(stamps)
        while True:
            with plain_errors():
                async with anyio.create_task_group() as group:
                    group.start_soon(self._work)
                    stamps = await self._next_save(stamps)
                    group.cancel_scope.cancel()

    async def _next_save(self, known: Stamps) -> Stamps:
        """An editor may write a file in several steps, so it has to look the same twice."""
        last, pause = known, _POLL_SECONDS
        while True:
            await anyio.sleep(pause)
            started = time.monotonic()
            now, news = self._stamps(), False
            if now == last:
                news = now != known and self._read(now)
                news = self._notice_imports() or news
                known = now
            if news:
                return known
            last, pause = now, max(_POLL_SECONDS, (time.monotonic() - started) / _POLL_SHARE)

    def _stamps(self) -> Stamps:
        runs = self.workspace.settings.runs_dir
        found = ([*sources_in(path, runs)] if path.is_dir() else [path] for path in self.paths)
        return Stamps.of(file for files in found for file in files)

    def _read(self, stamps: Stamps) -> bool:
        """Whether some file has a text that we have neither read nor written."""
        news = False
        for path in (path for path, stamp in stamps.by_path.items() if stamp):
            try:
                saved = Source.read(path).saved
            except BadInput as error:
                saved = str(error)  # The run reports it.
            if saved != (before := self._memory.saved.get(path)):
                self._pending.setdefault(path, before)
                self._memory.saved[path], news = saved, True
        return news

    def _notice_imports(self) -> bool:
        """Our own write into an import is no reason to stop: the same run goes on to this file."""
        changed = {path: found for path, s in self._imports.items() if (found := s.changed())}
        own = {path.resolve() for path in self._memory.saved}
        for path in changed:
            self._imports[path] = Stamps.of(self._imports[path].by_path)
        foreign = [path for path, imports in changed.items() if imports - own]
        for path in foreign:
            self._pending.setdefault(path, None)
        return bool(foreign)

    async def _work(self) -> None:
        """New holes first, each as far down as it needs. Then all that the saves may affect."""
        sources = self._affected()
        reported = False
        for source in sources if not self.workspace.settings.theorems else ():
            if lines := _new_holes(self._pending.get(source.path), source):
                settings = self.workspace.settings.model_copy(update={"lines": lines})
                # A line that selects no target is bad input, and the whole run says all else.
                with suppress(AgentError):
                    self.report(await self._solve([source.path], settings))
                    reported = True
        if paths := [path for path in self._pending if path.exists()]:
            try:
                result = await self._solve(paths, self.workspace.settings)
            except AgentError as error:
                self.report(error)
            else:
                if not reported or result.theorems or result.exit_status:
                    self.report(result)
        self._pending.clear()
        self.workspace.provers.announce("Watching for changes. Ctrl-C ends.")

    def _affected(self) -> list[Source]:
        """Adds to the pending files those that import them. Gives those that were saved."""
        saved = {path.resolve() for path in self._pending}
        sources = []
        for path in [*self._pending]:
            with suppress(BadInput):
                sources.append(Source.read(path))
        for path, imports in self._imports.items():
            if saved & imports.by_path.keys():
                self._pending.setdefault(path, None)
        for path in self._pending:
            with suppress(BadInput):
                self._imports[path] = self.workspace.imports(Source.read(path))
        return sources

    async def _solve(self, paths: Sequence[Path], settings: Settings) -> RunResult:
        with self.progress() as listener, plain_errors():
            return await self.workspace.solve(paths, settings, [listener], memory=self._memory)


def _new_holes(before: str | None, source: Source) -> tuple[int, ...]:
    """The lines of those in the stretch that has changed, in a file too long to check at once."""
    if before is None or source.text.count("\n") <= FEW_LINES:
        return ()
    old, new = Source(source.path, before).text, source.text
    head = common_length(old, new)
    tail = common_length(old[head:][::-1], new[head:][::-1])
    start, end = new.rfind("\n", 0, head) + 1, new.find("\n", len(new) - tail) % (len(new) + 1)
    language = back_end_for(source.path).language
    hidden = [(span.start, span.end) for span in language.enclosed(new)]
    holes = re.compile("|".join(rf"(?<![\w.']){re.escape(h)}(?![\w'])" for h in language.holes))
    found = (hole.start() for hole in holes.finditer(new, start, end))
    return (*{source.line_at(n) for n in found if not any(a <= n < b for a, b in hidden)},)
