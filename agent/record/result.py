"""The result of a run, as `--json` prints it and `result.json` keeps it."""

from enum import StrEnum

from pydantic import BaseModel

from agent.budget import Usage
from agent.tally import MethodCount


class Status(StrEnum):
    PROVED = "proved"
    CONDITIONAL = "conditional"
    REFUTED = "refuted"
    OPEN = "open"
    ERROR = "error"


class TheoremResult(BaseModel):
    name: str
    file: str
    line: int
    status: Status
    proof: str | None = None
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
    """Why it is `open` or `error`."""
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


class RunResult(BaseModel):
    version: int = 1
    run: str
    seconds: float
    theorems: list[TheoremResult]
    files: list[FileResult]
    usage: Usage

    @property
    def exit_status(self) -> int:
        proved = all(theorem.status is Status.PROVED for theorem in self.theorems)
        return 0 if proved and not any(file.faults for file in self.files) else 1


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
