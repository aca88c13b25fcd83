"""The arguments of `solve` that have a chance where a run has left something open."""

import re

from agent.record.result import FileResult, RunResult, Stopped, TheoremResult
from agent.settings import Settings

_MORE = 4
_CARRIED_OVER = (
    "model", "base_url", "api_key_env", "api", "reasoning_effort", "prompt", "temperature", "top_p",
    "answer_tokens", "context_tokens", "model_jobs", "policy", "preset", "child_samples",
    "max_depth", "max_tokens", "max_cost", "check_timeout", "session", "runs_dir",
)  # fmt: skip
_REPEATED = {"drafts": "--draft", "session_dirs": "--session-dir", "pass_env": "--pass-env"}


def next_try(
    theorem: TheoremResult, file: FileResult, result: RunResult, settings: Settings
) -> list[str]:
    """This theorem alone, with four times the budget and without what the server has refused.

    A model that has failed gets no more samples: it has to be mended first.
    """
    in_place = file.output == file.file
    line = line_after(file.diff, theorem.line) if in_place else theorem.line
    # A theorem that its author has abandoned is a target only when it is named.
    named = [name for name in settings.theorems if f".{theorem.name}".endswith(f".{name}")]
    arguments = [theorem.file, *(["--theorem", named[0]] if named else ["--line", str(line)])]
    for name in ("samples", "max_calls") if settings.model else ():
        more = 1 if result.unavailable else _MORE
        arguments += [_flag(name), str(more * max(1, getattr(settings, name)))]
    arguments += ["--timeout", f"{_MORE * settings.timeout:.10g}"]
    for name in _CARRIED_OVER:
        value = getattr(settings, name)
        if value != Settings.model_fields[name].default and name not in result.refused_options:
            arguments += [_flag(name), str(value)]
    if "jobs" in settings.model_fields_set:  # Its default depends on the memory that is free.
        arguments += ["--jobs", str(settings.jobs)]
    arguments += [f"--no-{name}" for name in ("reuse", "helpers") if not getattr(settings, name)]
    if settings.price:
        arguments += ["--price", ",".join(f"{price:g}" for price in settings.price)]
    if settings.trust_compiler is not None:
        arguments.append("--trust-compiler" if settings.trust_compiler else "--no-trust-compiler")
    for name, flag in _REPEATED.items():
        arguments += [word for value in getattr(settings, name) for word in (flag, str(value))]
    return arguments + ["--in-place"] * settings.in_place


def going_on(result: RunResult, settings: Settings) -> list[str]:
    """For a run that was stopped."""
    arguments = ["--resume", result.run]
    if (settings.model or "").startswith("command:"):
        arguments += ["--model", str(settings.model)]
    if settings.api_key_env:
        arguments += ["--api-key-env", settings.api_key_env]
    arguments += [word for name in settings.pass_env for word in ("--pass-env", name)]
    if settings.deadline and result.stopped is Stopped.DEADLINE:
        arguments += ["--deadline", f"{_MORE * settings.deadline:.10g}"]
    return arguments


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def line_after(diff: str, line: int) -> int:
    """Where a line that a unified diff leaves alone stands afterwards."""
    old, shift = 0, 0
    for row in diff.split("\n")[2:]:
        if hunk := re.match(r"@@ -(\d+)", row):
            old = int(hunk[1])
        elif row.startswith("+"):
            shift += old <= line
        else:
            shift -= row.startswith("-") and old < line
            old += 1
    return line + shift
