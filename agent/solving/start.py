"""What `solve` and `upgrade` both do before their first file: a folder, a run and a model."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import anyio

from agent.budget import Usage
from agent.errors import Unavailable
from agent.failure import plain_errors
from agent.models.sampler import Sampler, open_sampler
from agent.policies import load_policy
from agent.presets import preset_of
from agent.record.events import Listener
from agent.record.folder import RunFolder
from agent.record.result import RunResult, Status
from agent.settings import Settings
from agent.solving.assembly import open_run
from agent.solving.files import require_no_source
from agent.solving.resuming import earlier_spending
from agent.solving.stop import Stop
from agent.source import Source
from agent.task import Run
from agent.tools.prompting.prompts import require_prompt

STORE_NAME = "proofs.sqlite"


@dataclass
class Start:
    settings: Settings
    drafts: Sequence[str]
    folder: RunFolder
    earlier: Usage
    _model: Sampler | None = None

    @classmethod
    def of(cls, settings: Settings, resume: RunFolder | None) -> "Start":
        """Refuses wrong settings before it makes a folder."""
        drafts = [Source.read(path).text for path in settings.drafts]
        load_policy(settings.policy)
        if settings.model:
            require_prompt(settings)
        if settings.summary:
            require_no_source(settings.summary, "--summary", "the Markdown")
        folder = resume or RunFolder.create(settings.runs_dir)
        return cls(settings, drafts, folder, earlier_spending(resume) if resume else Usage())

    def open(
        self, files: Sequence[Path], listeners: Sequence[Listener]
    ) -> AbstractContextManager[Run]:
        settings = self.settings
        reuses = settings.reuse and preset_of(settings).reuse
        store = settings.runs_dir / STORE_NAME if reuses else None
        return open_run(self.folder, files, settings, listeners, store, earlier=self.earlier)

    @asynccontextmanager
    async def searching(self, run: Run, stop: Stop) -> AsyncIterator[Run | None]:
        """The run with its model, under its deadline. None if it is stopped while that starts."""

        def announce(line: str) -> None:
            run.log.info("notice", message=line)

        with plain_errors():
            async with stop.after(self.settings.deadline):
                began = False
                with anyio.CancelScope() as starting, stop.watching(starting):
                    async with open_sampler(self.settings, self.folder, announce) as self._model:
                        stop.spare(starting)
                        began = True
                        yield replace(run, model=self._model)
                if not began:
                    yield None

    def add_failures(self, result: RunResult, failure: Unavailable | None) -> None:
        """Says in the result what became of a prover or of the model."""
        model = self._model
        result.refused_options = sorted(model.refused_options) if model else []
        if failure:
            result.unavailable = str(failure)
        elif model and model.lost and any(t.status is Status.OPEN for t in result.theorems):
            result.unavailable = f"The model was lost during the run: {model.lost}."
