"""The word of Lean's own language server on a text. It checks only from the first change on.

It stands in for plain `lean` beside the REPL's examination, and runs no step of any search.
"""

from contextlib import suppress
from pathlib import Path

from agent.provers.lean.checking.plain import Message, Run, is_strict, reads_its_surroundings
from agent.provers.lean.process.errors import Died
from agent.provers.lean.process.server.pool import Servers, ServerWorker
from agent.provers.lean.setup.project import Context, Imports
from agent.provers.lean.syntax.fence import may_run_code
from agent.source import Source


class WarmLean:
    def __init__(self, servers: Servers) -> None:
        self.servers = servers
        self._last: Imports | None = None
        self._exposed: dict[ServerWorker, Path] = {}
        """The file whose code each may have run."""

    def serves(self, context: Context, source: Source) -> bool:
        """A first check with these imports would cost the server as much as it costs `lean`."""
        again, self._last = self._last == context.imports, context.imports
        running = any(worker.server.serves(context) for worker in self.servers.workers)
        return (again or running) and can_judge(context, source)

    async def run(self, context: Context, source: Source, limit: float) -> Run:
        """`limit` is for each command."""
        async with self.servers.lend(context, source.path) as worker:
            if self._exposed.get(worker, source.path) != source.path:
                await worker.server.stop()
                del self._exposed[worker]
            if may_run_code(source.text):
                self._exposed[worker] = source.path
            said = None
            with suppress(Died):
                said = await worker.load(context, source.text, limit, each=True)
            worker.load_seconds = 0
        if said is None:
            return Run(failure="Lean's server gives no verdict")
        return Run(tuple(map(Message.of, said)))


def can_judge(context: Context, source: Source) -> bool:
    """The server knows neither the file's place nor its module's name, which linters may read."""
    text = source.text
    return not (is_strict(context, text) or reads_its_surroundings(text) or "\r" in text)
