"""A proof agent for Isabelle/HOL and Lean 4. The names here are its whole public Python API."""

from importlib import import_module
from typing import TYPE_CHECKING

from agent.errors import AgentError, BadInput, Unavailable

__all__ = [
    "AgentError",
    "AsyncWorkspace",
    "BadInput",
    "CheckResult",
    "Reply",
    "RunResult",
    "Status",
    "TheoremResult",
    "Unavailable",
    "Workspace",
    "check",
    "check_async",
    "prove",
    "prove_async",
    "solve",
    "solve_async",
    "workspace",
    "workspace_async",
]

if TYPE_CHECKING:
    from agent.api import (
        AsyncWorkspace,
        Reply,
        Workspace,
        check,
        check_async,
        prove,
        prove_async,
        solve,
        solve_async,
        workspace,
        workspace_async,
    )
    from agent.record.result import RunResult, Status, TheoremResult
    from agent.solving.check import CheckResult
else:

    def __getattr__(name):
        """The API takes most of a second to import, which `--help` has no need of."""
        if name not in __all__:
            raise AttributeError(f"module 'agent' has no attribute '{name}'")
        return getattr(
            import_module("agent.record.result" if name == "Status" else "agent.api"), name
        )

    def __dir__():
        return __all__
