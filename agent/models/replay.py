"""A model that gives the answers of an earlier run again."""

from collections.abc import Sequence
from pathlib import Path

from agent.errors import BadInput
from agent.models.exchanges import Exchanges
from agent.models.interface import Lost, Prompt, Reply
from agent.record.folder import RunFolder
from agent.settings import Settings


class Replay:
    batch = 1
    context_tokens: int | None = None

    def __init__(self, run: str, settings: Settings, own: RunFolder) -> None:
        if run == "latest":
            # By now the latest run is this one.
            logs = [log for log in settings.runs_dir.glob("*/events.jsonl") if log != own.events]
            if not logs:
                raise BadInput(f"There is no earlier run in {settings.runs_dir} to replay.")
            run = str(max(logs, key=lambda log: log.stat().st_mtime).parent)
        given = RunFolder(Path(run))
        self._run = given if given.exchanges.is_dir() else RunFolder.find(run, settings.runs_dir)
        self.exchanges = Exchanges(self._run.exchanges)

    async def complete(self, prompt: Prompt, samples: Sequence[int]) -> Reply:
        if reply := self.exchanges.reply(prompt.key, samples[0]):
            return reply
        raise Lost(f"the run {self._run.path.name} has no answer to this prompt")
