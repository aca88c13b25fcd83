"""One REPL process, driven through lean-interact. Its calls block, so they run on threads."""

import threading
from collections import OrderedDict, deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TypeVar

import psutil
from lean_interact import LeanREPLConfig, LeanServer

from agent import launcher
from agent.provers.lean.process.errors import Died, Hung, Rejected
from agent.provers.lean.process.replies import Reply, Report
from agent.provers.lean.setup.accelerator import PROGRAM, repl_folder
from agent.provers.lean.setup.project import Imports

R = TypeVar("R", bound=Reply)

MAX_HANDLES = 500
"""And `_PER_STEP` more for each step of the longest row, whose slots are looked at after it."""
_PER_STEP = 4
GRACE_SECONDS = 5
"""How long after its limit a request that ignores interrupts may go on, before it is killed."""


class _Server(LeanServer):
    """lean-interact sends each request, reads its reply, and ends a process that overruns.

    The rest is replaced, as of its 0.11.6:
    - Its `start` takes no environment, argument or file descriptor, so the REPL would get our
      secrets, and have no sandbox, no guard and no file by which to interrupt it.
    - It reads stderr only after the end, and a pipe that fills with panics blocks the process.
    - Its `kill` runs Python's collector, which stops every thread for 0.1 s.
    - Its `async_run` takes only the community REPL's requests, and goes on when it is cancelled.
      So `Pool` calls `run_dict` on a thread, and interrupts through `Worker.stop_file`.
    """

    def __init__(self, imports: Imports, command: Sequence[str | Path], scratch: Path) -> None:
        self._launch = command, imports.root, imports.environment
        self._scratch = scratch
        self._errors: deque[str] = deque(maxlen=5)
        folder = repl_folder(imports.toolchain)
        super().__init__(LeanREPLConfig(local_repl_path=folder, build_repl=False))

    def start(self) -> None:
        command, cwd, env = self._launch
        self._proc = launcher.popen(command, cwd=cwd, env={**env, "TMPDIR": str(self._scratch)})
        threading.Thread(target=self._drain, args=(self._proc.stderr,), daemon=True).start()

    def kill(self) -> None:
        process, self._proc = self._proc, None
        if process:
            with suppress(OSError), process:
                process.terminate()

    def _drain(self, stream: IO[str]) -> None:
        with suppress(ValueError):
            self._errors.extend(line[:300] for line in stream)

    def get_stdout_stderr(self) -> tuple[str, str]:
        return "", "".join(self._errors).strip()

    @property
    def pid(self) -> int | None:
        process = self._proc
        return process.pid if process and process.returncode is None else None


@dataclass(frozen=True, eq=False)
class Entry:
    """A request that moves a file on."""

    request: Mapping[str, object]
    sites: tuple[str, ...] = ()
    """The ids of the states that its holes capture."""
    outcome: object = None
    """What the scan has made of the command, if this is the last entry for that."""


@dataclass
class Opened:
    """A version of a file, as far as one process has gone through it."""

    opening: Mapping[str, object]
    entries: list[Entry] = field(default_factory=list)
    sites: dict[str, int] = field(default_factory=dict)
    """Their handles, which stay as long as a version has them."""
    replayed: bool = False
    """Another process has made the report of some entry."""

    def advance(self, entry: Entry, report: Report | None) -> None:
        self.entries.append(entry)
        handles = (hole.handle for hole in report.holes) if report else ()
        self.sites.update(zip(entry.sites, handles, strict=False))

    def start(self, count: int) -> "Opened":
        entries = self.entries[:count]
        sites = {s: self.sites[s] for entry in entries for s in entry.sites if s in self.sites}
        return Opened(self.opening, entries, sites, self.replayed)


class Worker:
    """One REPL of the pool. Its process starts on demand, and again after it has died."""

    def __init__(self, scratch: Path, sandbox: Sequence[str | Path]) -> None:
        self.imports: Imports | None = None
        self.files: dict[int, Opened] = {}
        self.exposed_to: Path | None = None
        """The file whose code it may have run."""
        self.handles: OrderedDict[tuple[int, str], int] = OrderedDict()
        """By file and state, the least recently used first."""
        self._scratch = scratch
        self._sandbox = sandbox
        self._server: _Server | None = None
        self._closed: list[int] = []
        self._forgotten: list[int] = []
        self._retired = False
        self._longest = 0

    @property
    def stop_file(self) -> Path:
        return self._scratch / "stop"

    def ask(self, reply: type[R], limit: float, request: Mapping[str, object]) -> R:
        server = self._server or self._start()
        garbage = {"close": self._closed, "forget": self._forgotten}
        self._closed, self._forgotten = [], []
        try:
            answer = server.run_dict(
                {**request, **garbage, "limit": int(1000 * limit)}, timeout=limit + GRACE_SECONDS
            )
        except TimeoutError as error:
            self.reset()
            raise Hung(f"Lean did not stop after {limit:g} s") from error
        except (OSError, ValueError) as error:
            self.reset()
            raise Died.saying(server.get_stdout_stderr()[1]) from error
        if "error" in answer:
            raise Rejected(answer["error"], stopped=answer["stopped"])
        return reply.model_validate(answer)

    def _start(self) -> _Server:
        assert self.imports is not None
        if self._retired:
            raise Died("the prover has been shut down")
        repl = repl_folder(self.imports.toolchain) / PROGRAM
        command = [*self._sandbox, repl, self.imports.toolchain.root, self.stop_file]
        try:
            self._server = _Server(self.imports, command, self._scratch)
        except OSError as error:
            raise Died(f"Lean does not start: {error}") from error
        return self._server

    def hold(self, state: tuple[int, str], handle: int, steps: int) -> None:
        self._longest = max(self._longest if self.handles else 0, steps)
        if (old := self.handles.pop(state, None)) is not None:
            self.forget(old)
        self.handles[state] = handle
        if len(self.handles) > MAX_HANDLES + _PER_STEP * self._longest:
            self.forget(self.handles.popitem(last=False)[1])

    def forget(self, handle: int) -> None:
        self._forgotten.append(handle)

    def forget_steps(self, file: int) -> None:
        self._forgotten += [self.handles.pop(key) for key in [*self.handles] if key[0] == file]

    def close_file(self, file: int) -> None:
        sites = {*self.files.pop(file).sites.values()}
        self._closed.append(file)
        self._forgotten += sites.difference(*(o.sites.values() for o in self.files.values()))

    def reset(self) -> None:
        """Ends the process. After a restart an old handle would name another state."""
        server, self._server = self._server, None
        if server:
            server.kill()
        self.files, self.handles, self.exposed_to = {}, OrderedDict(), None
        self._closed, self._forgotten = [], []

    def processes(self) -> list[psutil.Process]:
        """The launcher's guard, and what runs under it."""
        server = self._server
        return launcher.process_tree(pid) if server and (pid := server.pid) else []

    def terminate(self, *, for_good: bool = False) -> None:
        """From any thread. A request in progress ends with `Died`."""
        self._retired |= for_good
        for guard in self.processes()[:1]:
            with suppress(psutil.Error):
                guard.terminate()
