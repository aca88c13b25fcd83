"""What a run was asked to do. A run's folder keeps a copy, so no field may hold a key."""

import os
import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from agent.machine import free_memory, usable_cores

ANSWER_TOKENS = 2048
_CHECK_SECONDS = 300
_REASONING_TOKENS = 32768
_WORKER_BYTES = 2 * 2**30
_REASONING_MODEL = re.compile(
    r"gpt-([5-9]|oss)|(^|/)o\d|-r1|reason|think|qwq|qwen3|gemini-(2\.5|[3-9])|magistral|kimina"
    r"|prover-v2",
    re.IGNORECASE,
)


def _reasons(model: str | None, effort: str | None) -> bool:
    return effort != "none" if effort else bool(_REASONING_MODEL.search(model or ""))


def _default_timeout(given: dict[str, Any]) -> float:
    """One call of a reasoning model can take minutes."""
    if not given.get("model"):
        return 120
    return 1800 if _reasons(given["model"], given.get("reasoning_effort")) else 600


def _default_jobs() -> int:
    return max(1, min(usable_cores(), free_memory() // _WORKER_BYTES))


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    theorems: tuple[str, ...] = ()
    lines: tuple[int, ...] = ()
    drafts: tuple[Path, ...] = ()

    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    api: Literal["chat", "completions", "responses"] = "chat"
    reasoning_effort: str | None = Field(default=None, pattern=r"^[a-z]+$")
    prompt: str | None = None
    temperature: float = Field(default=0.6, ge=0)
    top_p: float = Field(default=0.95, gt=0, le=1)
    answer_tokens: int | None = Field(default=None, ge=1)
    """None leaves it to the model: see `answer_limit`."""
    context_tokens: int | None = Field(default=None, ge=1)
    model_jobs: int = Field(default=8, ge=1)

    policy: str = "auto"
    preset: Literal["paper"] | None = None
    samples: int = Field(default=8, ge=0)
    child_samples: int | None = Field(default=None, ge=0)
    max_depth: int = Field(default=3, ge=0, le=20)
    reuse: bool = True
    helpers: bool = True
    """A proof's lemmas become declarations above its theorem, and not steps inside it."""

    jobs: int = Field(default_factory=_default_jobs, ge=1)
    timeout: float = Field(default_factory=_default_timeout, gt=0)
    deadline: float | None = Field(default=None, gt=0)
    """Seconds for the whole run, after which what it has found is checked and delivered."""
    check_timeout: float | None = Field(default=None, gt=0)
    """None leaves it to `check_limit`, and lets a search replace a slow proof sooner."""
    max_calls: int = Field(default=64, ge=0)
    max_tokens: int | None = Field(default=None, ge=0)
    max_cost: float | None = Field(default=None, ge=0)
    price: tuple[float, float] | None = None
    """US dollars for a million prompt tokens, and for a million completion tokens."""

    output: Path | None = None
    in_place: bool = False
    partial: bool = False
    """What was mended of an open theorem is written too, with a hole where goals remain."""
    summary: Path | None = None
    runs_dir: Path = Path("runs")

    trust_compiler: bool | None = None
    """None leaves it to the prover's custom."""
    session: str | None = None
    session_dirs: tuple[Path, ...] = ()
    pass_env: tuple[str, ...] = ()
    """The names of more environment variables for child processes."""

    @property
    def check_limit(self) -> float:
        """The most seconds for one command of the user's."""
        return self.check_timeout or _CHECK_SECONDS

    @property
    def chats(self) -> bool:
        """The model answers a question, where a base model goes on from a text."""
        return self.api != "completions"

    @property
    def reasons(self) -> bool:
        """The model is known, by its name or by `reasoning_effort`, to reason before it answers."""
        return _reasons(self.model, self.reasoning_effort)

    @field_validator("api_key_env")
    @classmethod
    def _a_name(cls, name: str | None) -> str | None:
        if name is not None and not (re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) or name in os.environ):
            raise ValueError("give the name of the variable that holds the key, such as MY_API_KEY")
        return name

    @field_validator("base_url")
    @classmethod
    def _no_secret(cls, url: str | None) -> str | None:
        if url and re.search(r"//[^/]*@|\?(?!api-version=[\w.-]+$)", url):
            raise ValueError("a run keeps its URL, so leave out secrets and use --api-key-env")
        return url

    @field_validator("pass_env")
    @classmethod
    def _names_alone(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not all(name.isidentifier() for name in names):
            raise ValueError("give a variable's name alone, and set its value in the environment")
        return names

    @model_validator(mode="after")
    def _one_destination(self) -> Self:
        if self.output and self.in_place:
            raise ValueError("give --output or --in-place, not both")
        return self


def answer_limit(settings: Settings, *, reasons: bool = False) -> int:
    """A reasoning model's limit includes its reasoning. `reasons` says that it was seen to."""
    if settings.answer_tokens:
        return settings.answer_tokens
    if not (reasons or settings.reasons):
        return ANSWER_TOKENS
    # A call reserves its worst case, so under a small cap the full limit would pay for none.
    caps = [settings.max_tokens]
    if settings.max_cost is not None and settings.price and settings.price[1] > 0:
        caps.append(int(settings.max_cost / settings.price[1] * 1e6))
    shares = [cap // 2 for cap in caps if cap is not None]
    return max(ANSWER_TOKENS, min([_REASONING_TOKENS, *shares]))
