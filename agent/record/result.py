"""The result of a run, as `--json` prints it and `result.json` keeps it."""

from enum import StrEnum

from pydantic import BaseModel

from agent.budget import Usage
from agent.errors import INTERRUPTED, Unavailable
from agent.tally import MethodCount


class Status(StrEnum):
    PROVED = "proved"
    CONDITIONAL = "conditional"
    REFUTED = "refuted"
    OPEN = "open"
    ERROR = "error"


class Stopped(StrEnum):
    """Why a run's searches ended early."""

    INTERRUPTED = "interrupted"
    DEADLINE = "deadline"
    UNAVAILABLE = "unavailable"

    @property
    def reason(self) -> str:
        return {
            Stopped.INTERRUPTED: "the run was interrupted",
            Stopped.DEADLINE: "the deadline came",
            Stopped.UNAVAILABLE: "a prover or the model became unavailable",
        }[self]


class ProverError(BaseModel):
    line: int
    column: int
    """In characters. Both count from 1."""
    message: str


class TheoremResult(BaseModel):
    name: str
    file: str
    line: int
    status: Status
    proof: str | None = None
    helpers: list[str] = []
    """The names of the lemmas and definitions that the proof brings."""
    helper_text: str | None = None
    """What is written above the theorem for them. One that it shares stands further up."""
    depth: int = 0
    reused: int = 0
    model_calls: int = 0
    seconds: float = 0
    depends_on: list[str] = []
    trusts: list[str] = []
    by: list[str] = []
    """The tools and repairs that made the proof."""
    usage: Usage = Usage()
    message: str | None = None
    """Why it is `open` or `error`, or that its old proof counted as looping."""
    errors: list[ProverError] = []
    """Of an `open` or `error` theorem's text, as its author wrote it."""
    tried: list[str] = []
    """For an `open` theorem: each round's methods, and the model."""
    counterexample: str | None = None
    semi_proof: str | None = None
    goals: list[str] = []
    """Those that the semi-proof leaves open."""
    methods: dict[str, MethodCount] = {}
    """What automation tried, by `round/method`."""


class FaultResult(BaseModel):
    line: int
    message: str


class FileResult(BaseModel):
    file: str
    output: str
    diff: str = ""
    semi_proofs: str | None = None
    """A copy of the output that also has the best semi-proof of each open theorem."""
    faults: list[FaultResult] = []
    reached: bool = True
    """False if the run was stopped before it had opened the file."""
    checked_to: int | None = None
    """The last line that was checked, as it stood before the run, unless the whole file was."""


class RunResult(BaseModel):
    version: int = 1
    run: str
    seconds: float
    theorems: list[TheoremResult]
    files: list[FileResult]
    usage: Usage
    stopped: Stopped | None = None
    unavailable: str | None = None
    """What became of a prover or a model that the run lost on its way."""
    refused_options: list[str] = []
    """The settings that the model's server would not take."""

    @property
    def exit_status(self) -> int:
        if self.stopped is Stopped.INTERRUPTED:
            return INTERRUPTED
        if self.unavailable:
            return Unavailable.exit_status
        return 0 if self.is_complete else 1

    @property
    def is_complete(self) -> bool:
        proved = all(theorem.status is Status.PROVED for theorem in self.theorems)
        return proved and all(file.reached and not file.faults for file in self.files)


class PlannedTarget(BaseModel):
    name: str
    file: str
    line: int
    error: str | None


class Plan(BaseModel):
    """The targets of a run, and the most that it can take."""

    version: int = 1
    targets: list[PlannedTarget]
    seconds: float
    usage: Usage
    unopened: dict[str, str] = {}
    """Why, for each file that cannot be read or opened."""
