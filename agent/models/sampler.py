"""The run's model, with its limits and its record."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import asdict, astuple, dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from itertools import count, islice

import anyio

from agent.budget import Budget, Exhausted, Usage
from agent.models.command import Command
from agent.models.cost import price_of, priced
from agent.models.exchanges import Exchange, Exchanges
from agent.models.interface import (
    MAX_ANSWER_CHARACTERS,
    Announce,
    Answer,
    Failing,
    Lost,
    Model,
    Opener,
    Prompt,
    Reply,
    TooLong,
)
from agent.models.plain_calls import results_in_text, without_tools
from agent.models.replay import Replay
from agent.models.tokens import conversation_room, most_tokens, room, size
from agent.record.events import Log
from agent.record.folder import RunFolder
from agent.settings import Settings

ENTRY_POINTS = "proof_agent.models"
_SHORTEST_ANSWER = 1024
_SILENT = "the model was silent for too long. If it is just slow, raise --timeout"


@asynccontextmanager
async def open_sampler(
    settings: Settings, folder: RunFolder, announce: Announce
) -> AsyncIterator["Sampler | None"]:
    """None unless the user named a model."""
    if not settings.model:
        yield None
        return
    price_of(settings)
    once = cache(announce)
    async with open_model(settings.model, settings, folder, once) as model:
        yield Sampler(model, settings, Exchanges(folder.exchanges), once)


def open_model(
    model: str, settings: Settings, folder: RunFolder, announce: Announce
) -> AbstractAsyncContextManager[Model]:
    kind, colon, name = model.partition(":")
    plugins = entry_points(group=ENTRY_POINTS)
    if colon and kind == "replay":
        return nullcontext(Replay(name, settings, folder))
    if colon and kind == "command":
        return nullcontext(Command(name, settings))
    if colon and kind in plugins.names:
        opener: Opener = plugins[kind].load()
        return opener(name, settings, announce)
    # Importing `openai` takes most of a second, which a run without a server is spared.
    from agent.models.server import open_server
    from agent.models.vllm import open_vllm

    if colon and kind == "vllm":
        return open_vllm(name, settings, announce)
    return open_server(model, settings, announce)


@dataclass(frozen=True)
class _Order:
    prompt: Prompt
    budget: Budget
    log: Log
    receive: Callable[[int, Answer], None]
    waiting: set[int]
    """The sample indexes that have not been delivered."""


@dataclass
class Room:
    """It shrinks when the server finds a request too long."""

    prompt_bytes: int
    answer_tokens: int


class Sampler:
    def __init__(
        self,
        model: Model,
        settings: Settings,
        exchanges: Exchanges,
        announce: Announce,
        turns: anyio.Semaphore | None = None,
    ) -> None:
        """Samplers that share a server share its `turns`."""
        self._room = Room(*room(settings, model.context_tokens))
        self.conversation_room = Room(*conversation_room(settings, model.context_tokens))
        self.announce = announce
        """Says each line once."""
        self.lost: str | None = None
        """Why the model counts as gone: its latest request failed, and not for its length."""
        self._settings = settings
        self._model, self._name, self._exchanges = model, settings.model or "", exchanges
        self._price = price_of(settings)
        self._turns = turns or anyio.Semaphore(settings.model_jobs)
        self._taken: defaultdict[str, set[int]] = defaultdict(set)
        # A stalled request must leave its theorem time for another. A slow model gets longer.
        self._patience = settings.timeout / 2

    @property
    def prompt_bytes(self) -> int:
        return self._room.prompt_bytes

    @property
    def answer_tokens(self) -> int:
        return self._room.answer_tokens

    @property
    def refused_options(self) -> set[str]:
        """The settings that the model would not take, where it keeps track of that."""
        return {*getattr(self._model, "refused_options", ())}

    async def sample(
        self,
        prompt: Prompt,
        wanted: int,
        budget: Budget,
        log: Log,
        receive: Callable[[int, Answer], None],
    ) -> None:
        """Hand over the next answers to a prompt as they arrive, as many as the budget pays for.

        Each comes with its sample index. A lost sample is an empty answer.
        """
        taken = self._taken[prompt.key]
        samples = [*islice((index for index in count() if index not in taken), wanted)]
        taken.update(samples)
        order = _Order(prompt, budget, log, receive, set(samples))
        try:
            for sample in samples:
                if saved := self._exchanges.reply(prompt.key, sample):
                    await self._give_again(order, sample, saved)
            await self._request_all(order, sorted(order.waiting), self._model.batch)
        except Exhausted:
            pass
        finally:
            taken -= order.waiting

    async def _give_again(self, order: _Order, sample: int, saved: Reply) -> None:
        usage = self._usage(saved)
        await order.budget.recount(usage)
        self._log(order, [sample], usage, 0, saved=True)
        self._deliver(order, [sample], saved.answers)

    async def _request_all(self, order: _Order, samples: Sequence[int], batch: int) -> None:
        async with anyio.create_task_group() as group:
            for start in range(0, len(samples), batch):
                group.start_soon(self._request, order, samples[start : start + batch])

    async def _request(self, order: _Order, samples: Sequence[int]) -> None:
        prompt, calls = order.prompt, len(samples)
        worst = priced(self._price, calls, most_tokens(size(prompt)), calls * prompt.answer_tokens)
        try:
            async with self._turns, order.budget.reserve(worst) as report:
                _log_spending(order)
                answers = await self._call(order, samples, report)
        except Exhausted:
            if calls > 1:
                await self._request_all(order, samples, 1)
            return
        except TooLong as error:
            await self._request_less(order, samples, error)
            return
        _log_spending(order)
        self._deliver(order, samples, answers)
        await self._request_all(order, samples[len(answers) :], self._model.batch)

    async def _request_less(self, order: _Order, samples: Sequence[int], error: TooLong) -> None:
        """Later prompts start from the size that this one ends with."""
        prompt = order.prompt
        room = self.conversation_room if prompt.tools else self._room
        if prompt.answer_tokens > max(_SHORTEST_ANSWER, size(prompt) // 2):
            room.answer_tokens = min(room.answer_tokens, prompt.answer_tokens // 2)
            less = replace(prompt, answer_tokens=room.answer_tokens)
        elif prompt.within and size(less := prompt.within(size(prompt) * 2 // 3)) < size(prompt):
            room.prompt_bytes = min(room.prompt_bytes, size(prompt) * 2 // 3)
            less = replace(
                prompt, text=less.text, system=less.system, history=less.history, turns=less.turns
            )
        else:
            with suppress(Exhausted):
                async with order.budget.reserve(Usage(len(samples))):
                    self._deliver(order, samples, self._lose(order, samples, error, 0))
            return
        await self._request(replace(order, prompt=less), samples)

    def _lose(
        self, order: _Order, samples: Sequence[int], lost: Lost, seconds: float
    ) -> Sequence[Answer]:
        for sample in samples:
            self._save(order.prompt, sample, error=str(lost))
        self._log(order, samples, Usage(len(samples)), seconds, error=str(lost))
        self.announce(f"A sample is lost: {lost}.")
        self.lost = str(lost) if isinstance(lost, Failing) else None
        return [Answer()] * len(samples)

    async def _call(
        self, order: _Order, samples: Sequence[int], report: Callable[[Usage], None]
    ) -> Sequence[Answer]:
        order.log.info("model_asked", samples=[*samples])
        started = anyio.current_time()
        try:
            reply = await self._complete(order.prompt, samples)
        except TooLong:
            report(Usage())
            raise
        except Lost as lost:
            return self._lose(order, samples, lost, _since(started))
        except anyio.get_cancelled_exc_class():
            self._log(order, samples, Usage(len(samples)), _since(started), error="cancelled")
            raise

        report(usage := self._usage(reply))
        self.lost = None if reply.answers else self.lost
        fitting, known = (
            conversation_room(self._settings, self._model.context_tokens),
            self.conversation_room,
        )
        self.conversation_room = Room(*map(min, fitting, astuple(known)))
        if reply.needs_room:
            self._make_room(order.prompt)
        answers = [_within_limit(answer) for answer in reply.answers]
        for place, (sample, answer) in enumerate(zip(samples, answers, strict=False)):
            self._save(
                order.prompt,
                sample,
                answer=answer.text,
                reasoning=answer.reasoning,
                logprob=answer.logprob,
                continues=answer.continues,
                calls=answer.calls,
                sealed=answer.sealed,
                prompt_tokens=(reply.prompt_tokens + place) // len(answers),
                completion_tokens=(reply.completion_tokens + place) // len(answers),
                cached_tokens=(reply.cached_tokens + place) // len(answers),
                reasoning_tokens=(reply.reasoning_tokens + place) // len(answers),
            )
        if answers:
            self._log(order, samples[: len(answers)], usage, _since(started))
        return answers

    def _make_room(self, prompt: Prompt) -> None:
        prompt_bytes, answer_tokens = room(self._settings, self._model.context_tokens, reasons=True)
        if answer_tokens > prompt.answer_tokens and not prompt.tools:
            self._room = Room(min(self.prompt_bytes, prompt_bytes), answer_tokens)
        else:
            self.announce(f"{self._name} ran out of tokens while reasoning. Raise --answer-tokens.")

    async def _complete(self, prompt: Prompt, samples: Sequence[int]) -> Reply:
        last = anyio.current_time()
        latest = last + max(self._settings.timeout, self._patience)

        def heard() -> None:
            nonlocal last
            self._patience = max(self._patience, 2 * _since(last))
            last = anyio.current_time()
            clock.deadline = min(last + self._patience, latest)

        if not getattr(self._model, "calls_tools", False):
            prompt = without_tools(prompt)
        with anyio.move_on_after(self._patience) as clock:
            reply = await self._model.complete(replace(prompt, heard=heard), samples)
        heard()
        if clock.cancelled_caught:
            raise Failing(_SILENT)
        if not reply.answers and len(samples) <= self._model.batch:
            raise Lost("the model gave no answer")
        return reply

    def _usage(self, reply: Reply) -> Usage:
        tokens = reply.prompt_tokens, reply.completion_tokens
        usage = priced(self._price, len(reply.answers), *tokens)
        return usage + Usage(
            cached_tokens=reply.cached_tokens, reasoning_tokens=reply.reasoning_tokens
        )

    def _save(self, prompt: Prompt, sample: int, **outcome: object) -> None:
        asked = {"model": self._name, "sample": sample, "system": prompt.system}
        text = prompt.text
        for last in prompt.turns[-1:]:
            text = f"{results_in_text(last.answer.calls, last.results)}\n\n{last.text}".strip()
        exchange = Exchange.model_validate({**asked, "prompt": text, **outcome})
        self._exchanges.save(prompt.key, exchange)

    def _log(
        self, order: _Order, samples: Sequence[int], usage: Usage, seconds: float, **facts: object
    ) -> None:
        paths = (self._exchanges.path(order.prompt.key, sample) for sample in samples)
        order.log.info(
            "model_call",
            exchanges=[path.name for path in paths if path.exists()],
            samples=[*samples],
            prompt_tokens=usage.prompt_tokens,
            completion_tokens=usage.completion_tokens,
            cached_tokens=usage.cached_tokens,
            reasoning_tokens=usage.reasoning_tokens,
            cost=usage.cost,
            seconds=round(seconds, 3),
            **facts,
        )

    @staticmethod
    def _deliver(order: _Order, samples: Sequence[int], answers: Sequence[Answer]) -> None:
        for sample, answer in zip(samples, answers, strict=False):
            order.waiting.remove(sample)
            order.receive(sample, answer)


def _log_spending(order: _Order) -> None:
    """Before a call is sent, too: `--resume` has to know of one that a kill leaves in flight."""
    order.log.info("spending", **asdict(order.budget.of_the_run))


def _since(started: float) -> float:
    return anyio.current_time() - started


def _within_limit(answer: Answer) -> Answer:
    """An answer that is cut off is still a draft. Reasoning has its result at the end."""
    text, reasoning = answer.text[:MAX_ANSWER_CHARACTERS], answer.reasoning[-MAX_ANSWER_CHARACTERS:]
    return replace(answer, text=text, reasoning=reasoning)
