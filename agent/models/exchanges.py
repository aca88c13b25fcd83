"""The record of a run's model calls: one JSON file for each prompt and sample index."""

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from agent.errors import BadInput
from agent.models.interface import Answer, Call, Reply
from agent.record.folder import require_readable

FORMAT_VERSION = 1


class Exchange(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: int = FORMAT_VERSION
    model: str = ""
    sample: int = 0
    system: str = ""
    prompt: str = ""
    """In a conversation: what was said since the last answer."""
    answer: str | None = None
    """None for a sample that was lost."""
    reasoning: str = ""
    logprob: float | None = None
    continues: bool = False
    calls: tuple[Call, ...] = ()
    sealed: str = ""
    prompt_tokens: NonNegativeInt = 0
    completion_tokens: NonNegativeInt = 0
    cached_tokens: NonNegativeInt = 0
    reasoning_tokens: NonNegativeInt = 0
    """A request for several samples shares its tokens out among them."""
    error: str | None = None


@dataclass(frozen=True)
class Exchanges:
    folder: Path

    def path(self, key: str, sample: int) -> Path:
        return self.folder / f"{key}-{sample}.json"

    def save(self, key: str, exchange: Exchange) -> None:
        """Whole or absent after a kill. Not flushed, which on a busy disk stalls every call."""
        path = self.path(key, exchange.sample)
        text = json.dumps(exchange.model_dump(), ensure_ascii=False, indent=1) + "\n"
        try:
            self.folder.mkdir(exist_ok=True)
            (fresh := path.with_suffix(".part")).write_bytes(text.encode(errors="replace"))
            fresh.replace(path)
        except OSError as error:
            raise BadInput(f"Cannot write {path}: {error.strerror}.") from error

    def reply(self, key: str, sample: int) -> Reply | None:
        """The saved answer, if there is one."""
        path = self.path(key, sample)
        try:
            saved = Exchange.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            raise BadInput(f"Cannot read {path}. Correct it or delete it.\n{error}") from error
        require_readable(saved.version, path, FORMAT_VERSION)
        if saved.answer is None:
            return None
        answer = Answer(
            saved.answer, saved.reasoning, saved.logprob, saved.continues, saved.calls, saved.sealed
        )
        parts = saved.cached_tokens, saved.reasoning_tokens
        return Reply((answer,), saved.prompt_tokens, saved.completion_tokens, *parts)
