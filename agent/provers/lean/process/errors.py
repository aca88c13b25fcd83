"""How a request to Lean can fail, on either stepper."""


class Died(Exception):
    """The process is gone, with all that it held."""

    @classmethod
    def saying(cls, stderr: str) -> "Died":
        return cls(f"Lean ended: {stderr}" if stderr else "Lean ended without a message")


class Hung(Died):
    """It was killed, because a request ran past its limit."""


class Rejected(Exception):
    """Lean's own refusal of a request. `stopped`: it was interrupted at its limit."""

    def __init__(self, message: str, *, stopped: bool = False) -> None:
        super().__init__(message)
        self.stopped = stopped
