"""How one job ended."""

from collections.abc import Mapping

from agent.budget import Usage
from agent.evaluation.bench.experiment import Job
from agent.evaluation.journal import Entry
from agent.record.result import Status
from agent.tally import MethodCount


class Trial(Entry):
    number: int
    name: str
    policy: str
    attempt: int
    status: Status
    usage: Usage = Usage()
    lost_calls: int = 0
    """Those that the model's server failed to answer."""
    seconds: float = 0
    """Of the search, which `--timeout` limits."""
    wall_seconds: float = 0
    """With loading the problem, and the final check."""
    message: str | None = None
    proof_file: str | None = None
    """From the benchmark's folder."""
    trusts: tuple[str, ...] = ()
    prover: str | None = None
    """Its version."""
    methods: Mapping[str, MethodCount] = {}

    @classmethod
    def of(cls, job: Job, status: Status, **facts: object) -> "Trial":
        names = {"name": job.problem.name, "policy": job.policy, "attempt": job.attempt}
        return cls.model_validate({"number": job.number, "status": status, **names, **facts})

    @property
    def key(self) -> tuple[int, str, int]:
        return self.number, self.policy, self.attempt

    @property
    def proved(self) -> bool:
        return self.status is Status.PROVED

    @property
    def void(self) -> bool:
        """The policy had no real try. What it lacked, an import or a server, may be there later."""
        unanswered = self.lost_calls and not self.usage.completion_tokens
        return self.status is Status.ERROR or bool(unanswered and self.status is Status.OPEN)
