"""Checks the files of a working copy by building them, so that no file is compiled just to be seen.

Files whose imports are settled are built together, which keeps Lake's parallelism and builds
nothing that a later change would outdate.
"""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from subprocess import CompletedProcess

import anyio

from agent import launcher
from agent.provers.interface import encoding_faults
from agent.provers.lean.checking.locating import TIMED_OUT
from agent.provers.lean.checking.plain import Message, read_messages
from agent.provers.lean.setup import lake, lakefile
from agent.provers.lean.setup.copied import CopiedProject
from agent.provers.lean.setup.modules import imports_of
from agent.provers.lean.setup.toolchain import BUILD_SECONDS, Toolchain, run
from agent.settings import Settings
from agent.source import Source

_AT = r"(?P<file>[^\n]*?\.lean):(?P<line>\d+):(?P<column>\d+): "
_KIND = r"(?P<kind>error|warning|info)(?:\([\w.]+\))?: "
_SAID = re.compile(_KIND + _AT)
_NEXT = re.compile(
    r"^(?=(?:error|warning|info|trace): |. \[\d+/\d+\] |Some (?:required|builds) |Build completed"
    r"|All targets up)",
    re.MULTILINE,
)
_BUILT = re.compile(r"^. \[\d+/\d+\] (?:Built|Replayed) (\S+)", re.MULTILINE)
_JOB = re.compile(r"^(?=. \[\d+/\d+\] )", re.MULTILINE)
WORTH_ANSWERING = re.compile(r"been deprecated|^Ambiguous namespace")
"""Of the warnings."""
_PRECOMPILES = re.compile(r"(\bprecompileModules *:?= *)true\b")


@dataclass(frozen=True)
class Verdict:
    messages: Sequence[Message] = ()
    failure: str | None = None
    """Why the file as a whole is refused, where no error has a position."""


class Builder:
    def __init__(
        self, toolchain: Toolchain, root: Path, project: CopiedProject | None, settings: Settings
    ) -> None:
        self.files: Sequence[Path] = ()
        self.settled: set[Path] = set()
        """Those that will not change again, and that build."""
        self._toolchain, self._root, self._project = toolchain, root, project
        self._names = {file: name for name, file in project.modules.items()} if project else {}
        self._settings = settings
        self._environment = toolchain.environment | {"LEAN_NUM_THREADS": str(settings.jobs)}
        self._verdicts: dict[Source, Verdict] = {}
        self._seen: set[Path] = set()
        self._first: dict[Path, Source] = {}
        """The text in which each file was first built, and so its importers may have seen it."""

    @cached_property
    def _imports(self) -> dict[Path, set[Path]]:
        return {file: self.imports(Source.read(file)) for file in self.files}

    def imports(self, source: Source) -> set[Path]:
        modules = self._project.modules if self._project else {}
        return {modules[name] for name in imports_of(source.text) if name in modules}

    async def check(self, source: Source) -> Verdict:
        """The text may be left in the file."""
        if faults := encoding_faults(source, "Lean"):
            return Verdict(failure=faults[0].message)
        if source not in self._verdicts:
            source.write(source.path)
            others = [] if source.path in self._seen else self._ready_beside(source)
            await self._build([source, *others])
            if source not in self._verdicts:
                await self._build([source])
        return self._verdicts[source]

    async def build_all(self, *, default: bool, first: bool) -> str | None:
        """With `default`, the project's default targets too, which may link programs."""
        if not self._project:
            if first:
                return "not checked yet"
            verdicts = [await self.check(Source.read(file)) for file in self.files]
            said = [m.text for verdict in verdicts for m in verdict.messages if m.is_error]
            return "\n".join(filter(None, [*said, *(v.failure for v in verdicts)])) or None
        command = await self._command(self.files)
        for words in [command] * bool(self.files) + [command[:2]] * default:
            if first and words is command:
                result = await self._first_build(command)
                self._record([*map(Source.read, self.files)], result, alone=False)
            else:
                result = await run(words, self._root, self._environment, BUILD_SECONDS)
            if result.returncode:
                return lake.errors(result) or "it was not finished"
        return None

    async def _first_build(self, command: Sequence[str]) -> CompletedProcess[str]:
        """It ends at a deprecation, whose mending would outdate what is built next, and when it
        falls silent. A file with an error holds up only those that import it."""
        built = await run([*command, "--no-build"], self._root, self._environment, BUILD_SECONDS)
        if not built.returncode:
            return built
        sources, output = [*map(Source.read, self.files)], b""
        async with launcher.launch(command, cwd=self._root, env=self._environment) as process:
            assert process.stdout is not None
            with anyio.move_on_after(self._settings.check_limit) as silence:
                async for chunk in process.stdout:
                    output += chunk
                    silence.deadline = anyio.current_time() + self._settings.check_limit
                    said = messages_in(chunk.decode(errors="replace"), self._root, sources)
                    if any(WORTH_ANSWERING.search(m.text) for ms in said.values() for m in ms):
                        break
                else:
                    status = await process.wait()
                    return CompletedProcess(command, status, output.decode(errors="replace"))
        # What Lake has said of the last module may be cut short.
        return CompletedProcess(
            command, 1, "".join(_JOB.split(output.decode(errors="replace"))[:-1])
        )

    def leave(self, path: Path, *, is_usable: bool) -> None:
        """It is saved as it will stay. If that is new, its importers have to be built again."""
        self.settled |= {path} if is_usable else set()
        outdated = {path} if self._first.get(path) != Source.read(path) else set()
        while more := {f for f, uses in self._imports.items() if uses & outdated} - outdated:
            outdated |= more
        outdated.discard(path)
        self._verdicts = {s: said for s, said in self._verdicts.items() if s.path not in outdated}
        self._seen -= outdated
        self.settled -= outdated

    def stop_precompiling(self) -> None:
        """A constant with a hole would end each process that loads its module as a library."""
        for file in (self._root / name for name in lakefile.NAMES):
            if file.is_file() and _PRECOMPILES.search((old := Source.read(file)).saved):
                Source(file, _PRECOMPILES.sub(r"\1false", old.saved)).write(file)

    def _ready_beside(self, source: Source) -> list[Source]:
        if not self._project:
            return []
        self.settled |= self.imports(source)
        waiting = (f for f in self.files if f not in self._seen and f != source.path)
        return [Source.read(f) for f in waiting if self._imports[f] <= self.settled]

    async def _command(self, files: Sequence[Path]) -> list[str]:
        if not self._project:
            # Only with a position can the answer to a `#check` be told from the next.
            return [str(self._toolchain.lean), "--json", *map(str, files)]
        names = await lake.targets(self._toolchain, self._root, [self._names[f] for f in files])
        return [str(self._toolchain.lake), "build", *names]

    async def _build(self, sources: Sequence[Source]) -> None:
        command = await self._command([source.path for source in sources])
        self._seen.update(source.path for source in sources)
        turns = math.ceil(len(sources) / self._settings.jobs)
        with anyio.move_on_after(self._settings.check_limit * (1 + turns)):
            result = await launcher.run(command, cwd=self._root, env=self._environment)
            self._record(sources, result, alone=len(sources) == 1)
            return
        if len(sources) == 1:
            self._verdicts[sources[0]] = Verdict(failure=TIMED_OUT)

    def _record(
        self, sources: Sequence[Source], result: CompletedProcess[str], *, alone: bool
    ) -> None:
        """Lake may not have come to each file of a build that fails."""
        built = {*_BUILT.findall(result.stdout)}
        if self._project:
            messages = messages_in(result.stdout, self._root, sources)
        else:
            messages = {sources[0].path: read_messages(result.stdout, sources[0])[0]}
        for source in sources:
            said = messages.get(source.path, [])
            is_built = not result.returncode or self._names.get(source.path) in built
            if is_built or any(message.is_error for message in said):
                self._verdicts[source] = Verdict(said)
                is_new = self._first.setdefault(source.path, source) is source
                self._seen.add(source.path)
                if is_new and is_built and not any(WORTH_ANSWERING.search(m.text) for m in said):
                    self.settled.add(source.path)
            elif alone:
                self._verdicts[source] = Verdict(said, lake.errors(result))


def messages_in(output: str, root: Path, sources: Sequence[Source]) -> dict[Path, list[Message]]:
    """The messages about some files, from what Lake has printed."""
    by_path = {source.path: source for source in sources}
    found: dict[Path, list[Message]] = {}
    for part in _NEXT.split(output):
        head = _SAID.match(part)
        if head and (source := by_path.get(Path(os.path.normpath(root / head["file"])))):
            offset = source.offset_at(int(head["line"]), int(head["column"]))
            message = Message(offset, head["kind"] == "error", part[head.end() :].strip())
            found.setdefault(source.path, []).append(message)
    return found
