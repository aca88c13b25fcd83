"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import sys
from io import TextIOWrapper
from typing import cast

import typer

from agent.cli import audit, bench, check, doctor, mcp, probe, report, setup, solve, trace, upgrade

app = typer.Typer(
    help="Fill in and repair proofs in Isabelle/HOL and Lean 4 files, and check them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    solve.solve,
    upgrade.upgrade,
    check.check,
    audit.audit,
    trace.trace,
    report.report,
    bench.bench,
    probe.probe,
    doctor.doctor,
    setup.setup,
    mcp.mcp,
):
    app.command()(command)


def main() -> None:
    # Proofs are not ASCII, whatever the locale says.
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="replace")
    # At its default, the collector goes through the imported modules again and again, and
    # once more at the exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    app()
