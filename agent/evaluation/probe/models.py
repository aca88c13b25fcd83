"""Opens the probed model, the fallback and the judge, each with the key of its own server."""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import anyio

from agent.budget import Usage
from agent.errors import BadInput, Unavailable
from agent.evaluation.probe.request import Request
from agent.evaluation.probe.speaker import Speaker
from agent.models.exchanges import Exchanges
from agent.models.interface import Announce, Model
from agent.models.sampler import Sampler, open_model
from agent.models.server import open_server
from agent.record.events import open_log, read_events
from agent.record.folder import RunFolder

_LOG = "calls.jsonl"
"""Not `events.jsonl`, by which `trace latest` knows a run of `solve`."""


@dataclass(frozen=True)
class Cast:
    model: Model
    turns: anyio.Semaphore
    probed: Speaker
    fallback: Speaker | None
    judge: Speaker | None


@asynccontextmanager
async def open_cast(request: Request, folder: RunFolder, announce: Announce) -> AsyncIterator[Cast]:
    design, exchanges = request.design, Exchanges(folder.exchanges)
    # A sampler gives a request half of the time-out, and here nothing else needs the rest.
    settings = request.settings.model_copy(update={"timeout": 2 * request.settings.timeout})
    turns, opened = anyio.Semaphore(settings.model_jobs), dict[str, Model]()
    async with AsyncExitStack() as stack:
        log = stack.enter_context(open_log(folder.path / _LOG))

        async def model_of(name: str) -> Model:
            if name not in opened:
                opening = open_model(name, settings, folder, announce)
                opened[name] = await stack.enter_async_context(opening)
            return opened[name]

        async def elsewhere(role: str, name: str, url: str) -> Model:
            variable = f"{role.upper()}_API_KEY"
            there = settings.model_copy(update={"base_url": url, "api_key_env": variable})
            opening = open_server(name, there, announce, os.environ.get(variable, ""))
            try:
                return await stack.enter_async_context(opening)
            except (BadInput, Unavailable) as error:
                raise type(error)(str(error).replace("--base-url", f"--{role}-url")) from None

        async def speaker(role: str, name: str, url: str | None = None) -> Speaker:
            model = await (elsewhere(role, name, url) if url else model_of(name))
            own = settings.model_copy(update={"model": name})
            sampler = Sampler(model, own, exchanges, announce, turns)
            return Speaker(name, own, sampler, exchanges, log.bind(role=role))

        assert settings.model is not None
        yield Cast(
            await model_of(settings.model),
            turns,
            await speaker("probed", settings.model),
            await speaker("fallback", design.fallback, design.fallback_url)
            if design.fallback
            else None,
            await speaker("judge", design.judge, design.judge_url) if design.judge else None,
        )


def paid(folder: RunFolder) -> Usage:
    """Each call that the run has sent, before a resume too, whether or not it led to a rating."""
    logs = [*folder.path.glob(_LOG), *folder.path.glob("runs/*/*/events.jsonl")]
    calls = (
        Usage(len(e["samples"]), e["prompt_tokens"], e["completion_tokens"], e["cost"])
        for log in logs
        for e in read_events(log)
        if e["event"] == "model_call" and not e.get("saved")
    )
    return sum(calls, Usage())
