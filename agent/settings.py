"""What a run was asked to do. A run's folder keeps a copy, so no field may hold a key."""

import re
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from agent.machine import free_memory, usable_cores

_WORKER_BYTES = 2 * 2**30


def _default_jobs() -> int:
    return max(1, min(usable_cores(), free_memory() // _WORKER_BYTES))


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    theorems: tuple[str, ...] = ()
    lines: tuple[int, ...] = ()
    drafts: tuple[Path, ...] = ()

    model: str | None = None
    base_url: str | None = None
    api: Literal["chat", "completions"] = "chat"
    prompt: str | None = None
    temperature: float = Field(default=0.6, ge=0)
    top_p: float = Field(default=0.95, gt=0, le=1)
    answer_tokens: int = Field(default=2048, ge=1)
    context_tokens: int | None = Field(default=None, ge=1)
    model_jobs: int = Field(default=8, ge=1)

    policy: str = "auto"
    preset: Literal["paper"] | None = None
    samples: int = Field(default=8, ge=0)
    child_samples: int | None = Field(default=None, ge=0)
    max_depth: int = Field(default=3, ge=0, le=20)
    reuse: bool = True

    jobs: int = Field(default_factory=_default_jobs, ge=1)
    timeout: float = Field(default=120, gt=0)
    check_timeout: float = Field(default=300, gt=0)
    max_calls: int = Field(default=64, ge=0)
    max_tokens: int | None = Field(default=None, ge=0)
    max_cost: float | None = Field(default=None, ge=0)
    price: tuple[float, float] | None = None
    """US dollars for a million prompt tokens, and for a million completion tokens."""

    output: Path | None = None
    in_place: bool = False
    runs_dir: Path = Path("runs")

    trust_compiler: bool | None = None
    """None leaves it to the prover's custom."""
    session: str | None = None
    session_dirs: tuple[Path, ...] = ()
    pass_env: tuple[str, ...] = ()
    """The names of more environment variables for child processes."""

    @property
    def paper(self) -> bool:
        return self.preset == "paper"

    @field_validator("base_url")
    @classmethod
    def _no_secret(cls, url: str | None) -> str | None:
        if url and re.search(r"//[^/]*@|\?", url):
            raise ValueError("a run keeps its URL, so leave out secrets and set OPENAI_API_KEY")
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
