"""What the sampler knows of a model. A server, a replay or a plug-in implements `Model`."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

from agent.settings import Settings

MAX_ANSWER_CHARACTERS = 2**20

Announce = Callable[[str], None]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON schema."""


@dataclass(frozen=True)
class Call:
    """Of a tool, as the model wrote it: the name may be unknown, and the arguments no JSON."""

    name: str
    arguments: str
    id: str = ""
    sealed: str = ""
    """JSON that the server wants back with it, such as Gemini's signature of its thoughts."""

    @classmethod
    def of(cls, tool: str, /, **arguments: object) -> "Call":
        return cls(tool, json.dumps(arguments))


@dataclass(frozen=True)
class Answer:
    text: str = ""
    reasoning: str = ""
    """Where the server gives it apart from the text."""
    logprob: float | None = None
    """Of the whole text."""
    continues: bool = False
    """It goes on from the prompt's last character, as a completion does and a chat does not."""
    calls: tuple[Call, ...] = ()
    """Those that the server gives apart from the text."""
    sealed: str = ""
    """The Responses API's encrypted reasoning, as JSON, which later turns give back."""


@dataclass(frozen=True)
class Turn:
    """An answer in a conversation, and what was said to it."""

    answer: Answer
    results: tuple[str, ...] = ()
    """One for each of its `calls`."""
    text: str = ""


@dataclass(frozen=True)
class Prompt:
    key: str
    """Names what is asked. Exchanges are saved under it, with their sample index."""
    text: str
    answer_tokens: int
    system: str = ""
    stop: tuple[str, ...] = ()
    logprobs: bool = False
    history: tuple[tuple[str, str], ...] = ()
    """For chat: the questions and answers that came before `text`."""
    temperature: float | None = None
    """In place of the run's."""
    tools: tuple[Tool, ...] = ()
    """A model gets these, and `turns`, only if it has a true attribute `calls_tools`."""
    tools_in_words: str = ""
    """For any other model: what the tools are, and how to call them in plain text."""
    turns: tuple[Turn, ...] = ()
    """With `tools`: the conversation that has followed `text`."""
    within: Callable[[int], "Prompt"] | None = field(default=None, compare=False, repr=False)
    """The same question in at most so many bytes, for a server that finds this one too long."""
    heard: Callable[[], None] = field(default=lambda: None, compare=False, repr=False)
    """A model calls this whenever a part of its reply arrives, to show that it is still at work."""


@dataclass(frozen=True)
class Reply:
    answers: tuple[Answer, ...]
    """There may be fewer than were asked for. None at all only after `batch` was lowered."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    """Those of the prompt that the server had in its cache."""
    reasoning_tokens: int = 0
    """Those of the completion that went on reasoning."""
    needs_room: bool = False
    """An answer's limit was spent on reasoning alone."""


class Lost(Exception):
    """A request failed. That costs its samples, and the run goes on."""


class Failing(Lost):
    """The model could not be had: its server is gone, stalls or refuses the request."""


class TooLong(Lost):
    """The prompt and its answer do not fit the model's window. Nothing was billed."""


class Model(Protocol):
    batch: int
    """The most samples in one request. It may drop as the model learns what its server takes."""
    context_tokens: int | None
    """Its window, if it knows."""

    async def complete(self, prompt: Prompt, samples: Sequence[int]) -> Reply:
        """One request, for these sample indexes. Raises `Lost`, or `Unavailable` to end the run."""
        ...


Opener = Callable[[str, Settings, Announce], AbstractAsyncContextManager[Model]]
"""Starts the model of `--model KIND:NAME`, given NAME."""
