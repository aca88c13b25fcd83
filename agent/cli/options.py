"""The options that several commands share, and their way into `Settings`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agent.cli.running import say

if TYPE_CHECKING:
    from agent.settings import Settings


def option(
    help: str,
    *names: str,
    panel: str | None = None,
    metavar: str | None = None,
    least: int | None = None,
) -> Any:
    return typer.Option(
        *names, help=help, rich_help_panel=panel, metavar=metavar, min=least, show_default=False
    )


Json = Annotated[bool, option("Print one JSON object.", "--json")]
RunsDir = Annotated[Path | None, option("Where runs and the store live (./runs).", metavar="DIR")]
RunName = Annotated[str, typer.Argument(help="A run's folder, its id, or 'latest'.", metavar="RUN")]
TrustCompiler = Annotated[
    bool | None,
    option(
        "Accept eval and native_decide (on for Isabelle, off for Lean).",
        "--trust-compiler/--no-trust-compiler",
        panel="Prover",
    ),
]
CheckTimeout = Annotated[
    float | None,
    option(
        "Seconds for each existing proof (300; 30 if replaced).", panel="Prover", metavar="SECONDS"
    ),
]
Session = Annotated[
    str | None, option("The Isabelle heap to start from.", panel="Prover", metavar="NAME")
]
SessionDirs = Annotated[
    list[Path] | None,
    option(
        "A folder with a ROOT file (repeatable).", "--session-dir", panel="Prover", metavar="DIR"
    ),
]
PassEnv = Annotated[
    list[str] | None,
    option(
        "A variable that provers and builds get too (repeatable).", panel="Prover", metavar="NAME"
    ),
]
Model = Annotated[
    str | None,
    option(
        "An OpenAI-compatible model, vllm:NAME, command:PROGRAM or replay:RUN.",
        panel="Model",
        metavar="NAME",
    ),
]
BaseUrl = Annotated[
    str | None, option("Its server; also OPENAI_BASE_URL.", panel="Model", metavar="URL")
]
ApiKeyEnv = Annotated[
    str | None, option("The variable that holds that server's key.", panel="Model", metavar="NAME")
]


def given_in(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The settings among a command's arguments."""
    from agent.settings import Settings

    return {
        name: value.split(",") if name == "price" else value
        for name, value in arguments.items()
        if name in Settings.model_fields and value not in (None, (), [])
    }


def settings_from(
    arguments: Mapping[str, Any], path: Path | None = None, base: Mapping[str, Any] | None = None
) -> "Settings":
    """Those not given come from `base`, and then from the environment and the files."""
    from agent.configuration import load_settings

    given = {**(base or {}), **given_in(arguments)}
    return load_settings(given, path, say, lambda name: f"--{name.replace('_', '-')}")
