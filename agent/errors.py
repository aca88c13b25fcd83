"""The failures that end a command with one message. Each says what to do next."""

INTERRUPTED = 130
"""The exit status after Ctrl-C or SIGTERM."""


class AgentError(Exception):
    exit_status = 1


class BadInput(AgentError):
    """A file or an option that the user has to correct."""

    exit_status = 2


class Unavailable(AgentError):
    """A prover or a model that cannot be found, started or reached."""

    exit_status = 3
