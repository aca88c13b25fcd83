"""Where settings come from: flags, the environment, the project's `agent.toml`, the user's."""

import difflib
import os
import tomllib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    TomlConfigSettingsSource,
)

from agent.errors import BadInput
from agent.provers import BACK_ENDS
from agent.settings import Settings, answer_limit
from agent.source import Source

FILE_NAME = "agent.toml"
PREFIX = "PROOF_AGENT_"
"""Not `AGENT_`: other tools export AGENT_MODEL, which would name a model that the user did not."""

_OF_ONE_RUN = {"theorems", "lines", "drafts", "output", "in_place", "partial", "summary"}
_LASTING = Settings.model_fields.keys() - _OF_ONE_RUN
_READ_BY_PROVERS = {b.language.name + ending for b in BACK_ENDS for ending in ("", "_stepper")}

# A project's file may come from a stranger, so what is not listed here is closed to it.
_PROJECT_MAY_SET = {
    "policy", "preset", "reuse", "temperature", "top_p", "timeout", "check_timeout",
    "session", "session_dirs", "helpers",
}  # fmt: skip
_PROJECT_MAY_LOWER = {
    "samples", "child_samples", "max_depth", "max_calls", "max_tokens", "max_cost",
    "answer_tokens", "jobs", "model_jobs",
}  # fmt: skip
_SEPARATORS = {"price": ",", "pass_env": ",", "session_dirs": os.pathsep}
"""Of the lists in an environment variable."""

Values = dict[str, Any]


def user_file() -> Path:
    return platformdirs.user_config_path("proof-agent") / FILE_NAME


def project_file(path: Path | None) -> Path | None:
    """The nearest one at or above a path, or else the current folder."""
    starts = [start.resolve() for start in (path, Path()) if start]
    files = (folder / FILE_NAME for start in starts for folder in (start, *start.parents))
    return next((f for f in files if os.path.isfile(f) and f != user_file()), None)  # noqa: PTH113


def load_settings(
    given: Mapping[str, Any],
    path: Path | None,
    warn: Callable[[str], None],
    spell: Callable[[str], str] = str,
) -> Settings:
    """`given` wins. `path` lies in the project. `spell` writes a name as the caller gave it."""

    class Layered(BaseSettings, Settings):  # type: ignore[misc] # each has a `model_config`
        @classmethod
        def settings_customise_sources(
            cls, settings_cls: type[BaseSettings], *_: Any, **__: Any
        ) -> tuple[PydanticBaseSettingsSource, ...]:
            user = _File(cls, user_file())
            project = _ProjectFile(cls, project_file(path), Settings(**user()), warn)
            flags = InitSettingsSource(cls, _validated(given, Settings.model_fields.keys(), spell))
            return flags, _Environment(cls, env_prefix=PREFIX, env_ignore_empty=True), project, user

    return Settings(**Layered().model_dump(exclude_unset=True))


def named_again(stored: Mapping[str, Any], now: Settings, folder: Path) -> Values:
    """The settings that a resumed run takes from the user, and never from its folder.

    That folder may have come with a project, so it names no program and no variable.
    """
    values: Values = {"api_key_env": now.api_key_env, "pass_env": now.pass_env}
    if (stored.get("model") or "").startswith("command:"):
        if not now.model:
            raise BadInput(f"{folder} ran a program. Name it again: --model 'command:PROGRAM'.")
        values["model"] = now.model
    return values


class _File(TomlConfigSettingsSource):
    """Each layer is validated by itself, so that a mistake is named with its place."""

    def _read_file(self, file_path: Any) -> Values:
        try:
            table = tomllib.loads(Source.read(file_path).text)
        except tomllib.TOMLDecodeError as error:
            raise BadInput(f"{file_path} is not TOML: {error}.") from error
        except RecursionError:
            raise BadInput(f"{file_path} is nested too deeply. No setting needs that.") from None
        values = {key.replace("-", "_"): value for key, value in table.items()}
        values, folder = _validated(values, _LASTING, str, f"{file_path}: "), file_path.parent
        if "runs_dir" in values:
            values["runs_dir"] = folder / values["runs_dir"].expanduser()
        if "session_dirs" in values:
            values["session_dirs"] = [folder / d.expanduser() for d in values["session_dirs"]]
        return values


class _ProjectFile(_File):
    def __init__(
        self,
        settings_cls: type[BaseSettings],
        file: Path | None,
        user: Settings,
        warn: Callable[[str], None],
    ) -> None:
        self._user, self._warn = user, warn
        super().__init__(settings_cls, file)

    def _read_file(self, file_path: Any) -> Values:
        return _harmless(super()._read_file(file_path), self._user, file_path, self._warn)


class _Environment(EnvSettingsSource):
    def prepare_field_value(
        self, field_name: str, field: FieldInfo, value: Any, value_is_complex: bool
    ) -> Any:
        separator = _SEPARATORS.get(field_name)
        return value.split(separator) if value and separator else value

    def __call__(self) -> Values:
        prefix = PREFIX.lower()
        names = {name.removeprefix(prefix) for name in self.env_vars if name.startswith(prefix)}
        # The library passes over a variable that names no setting, which is mostly a typing error.
        values = dict.fromkeys(sorted(names - _READ_BY_PROVERS)) | super().__call__()
        if os.environ.get("OPENAI_BASE_URL"):
            # It outranks the files, and the model's client reads it, so no run's folder keeps it.
            values.setdefault("base_url", None)
        return _validated(values, _LASTING, lambda name: PREFIX + name.upper())


def _validated(
    values: Mapping[str, Any], known: Collection[str], spell: Callable[[str], str], where: str = ""
) -> Values:
    for name in values:
        if name in _OF_ONE_RUN and name not in known:
            raise BadInput(f"{where}{spell(name)} belongs to one run. Give it as a flag.")
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            advice = f"Did you mean {spell(close[0])}?" if close else "`solve --help` lists them."
            raise BadInput(f"{where}{spell(name)} is not a setting. {advice}")
    try:
        settings = Settings(**values)
    except ValidationError as error:
        first = error.errors()[0]
        name = "".join(f"{spell(str(field))}: " for field in first["loc"][:1])
        # The cause would show the value, which may be a secret in a URL.
        raise BadInput(where + name + first["msg"].removeprefix("Value error, ")) from None
    return {name: getattr(settings, name) for name in values}


def _harmless(values: Values, user: Settings, file: Path, warn: Callable[[str], None]) -> Values:
    limits = user.model_dump() | {"answer_tokens": answer_limit(user)}
    if user.child_samples is None:
        limits["child_samples"] = user.samples
    kept = {
        name: value
        for name, value in values.items()
        if name in _PROJECT_MAY_SET
        or (name in _PROJECT_MAY_LOWER and (limits[name] is None or value <= limits[name]))
        or (name == "trust_compiler" and not value)
    }
    for name in sorted(values.keys() - kept.keys()):
        verb = "raise" if name in _PROJECT_MAY_LOWER else "set"
        warn(f"{file}: ignored {name}, which a project cannot {verb}. Use a flag or {user_file()}.")
    return kept
