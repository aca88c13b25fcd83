"""Fills a template from `prompts/`, and shortens the result around its goal until it fits."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import jinja2
import platformdirs

from agent.errors import BadInput
from agent.graph.data import Lesson
from agent.graph.store import Lemma
from agent.models.interface import Prompt
from agent.models.tokens import size
from agent.provers import BACK_ENDS
from agent.provers.brief import Brief
from agent.provers.interface import Language, digest
from agent.settings import Settings

_PACKAGE = Path(__file__).parents[2]
_SHIPPED = _PACKAGE / "prompts", _PACKAGE.parent / "prompts"
"""In the wheel, and in a checkout."""
_OPEN_PROVERS = {
    "deepseek-prover-v2": "deepseek-prover-v2",
    "deepseek-prover": "deepseek-prover",
    "goedel-prover-v2": "deepseek-prover-v2",
    "goedel-prover": "deepseek-prover",
    "kimina": "kimina",
}
"""A part of a model's name, and the layout that it was trained on."""


@dataclass(frozen=True)
class Material:
    """What a template can use. Its text is never read as a template itself."""

    language: Language
    header: str
    statement: str
    goal: str
    so_far: str | None = None
    """The proof that leads to the goal. None if the goal is the theorem itself."""
    written: str = ""
    """For a hole inside the user's own proof: the statement and that proof, up to the hole."""
    definitions: tuple[str, ...] = ()
    comment: str = ""
    informal: str = ""
    """A proof in words that the model wrote."""
    failed: str = ""
    message: str = ""
    lessons: tuple[Lesson, ...] = ()
    lemmas: tuple[Lemma, ...] = ()
    examples: bool = True
    brief: Brief = field(default_factory=Brief)
    may_define: bool = False
    """The answer's lemmas and definitions become declarations."""
    may_spawn: bool = False
    """Subgoal agents can take the goals that the model leaves open."""
    meaning: tuple[str, ...] | None = None
    """The prover's own account of the definitions, if that is not `definitions`. For the key."""


def whole_proof_prompt(settings: Settings) -> str:
    model = (settings.model or "").lower()
    trained_on = next((name for part, name in _OPEN_PROVERS.items() if part in model), None)
    return settings.prompt or trained_on or ("chat" if settings.chats else "few-shot")


def require_prompt(settings: Settings) -> None:
    """Refuse a wrong `--prompt` before any work is done."""
    _template(whole_proof_prompt(settings), settings)


def write_prompt(
    name: str, material: Material, settings: Settings, most_bytes: int, answer_tokens: int
) -> Prompt:
    """`draft` is the run's whole-proof prompt. Inside a proof, such a one becomes `continue`."""
    # Advice depends on which work happened to end first, so a replay must not hang on its words.
    meaning = material.definitions if material.meaning is None else material.meaning
    question = name, material.statement, *meaning, material.goal, material.informal
    key = digest(material.language.name, *question, str(bool(material.lessons)))[:20]
    template = _template(whole_proof_prompt(settings) if name == "draft" else name, settings)
    for_whole_proof = name == "draft" or template.name == f"{name}.jinja"
    if for_whole_proof and material.so_far is not None:
        template = _template("continue", settings)

    for shorter in _ever_shorter(material):
        try:
            module = template.make_module(vars(shorter) | {"most_tokens": answer_tokens})
        except jinja2.TemplateError as error:
            raise BadInput(f"The prompt {template.filename} has an error: {error}") from error
        prompt = Prompt(
            key,
            str(module).lstrip(),
            min(answer_tokens, getattr(module, "answer_tokens", answer_tokens)),
            system=getattr(module, "system", ""),
            stop=tuple(getattr(module, "stop", ())),
        )
        if size(prompt) <= most_bytes:
            break
    again = partial(write_prompt, name, material, settings, answer_tokens=answer_tokens)
    return replace(prompt, within=again)


def templates() -> jinja2.Environment:
    """The shipped ones, and in front of them the user's."""
    of_provers = tuple((back_end.language.name, back_end.templates) for back_end in BACK_ENDS)
    return _environment(platformdirs.user_config_path("proof-agent") / "prompts", of_provers)


def source_of(name: str) -> str:
    """A file that lies among the templates, as it is."""
    environment = templates()
    assert environment.loader
    return environment.loader.get_source(environment, name)[0].strip()


def _template(name: str, settings: Settings) -> jinja2.Template:
    environment, api = templates(), "chat" if settings.chats else "completions"
    try:
        if name.endswith(".jinja"):
            loader = jinja2.FileSystemLoader(Path(name).parent)
            return loader.load(environment, Path(name).name, environment.globals)
        return environment.select_template([f"{api}/{name}.jinja", f"{name}.jinja"])
    except jinja2.TemplateNotFound:
        files = environment.list_templates(["jinja"])
        known = ", ".join(Path(file).stem for file in files if "/" not in file)
        message = f"There is no prompt '{name}'. Give a .jinja file, or one of: {known}."
        raise BadInput(message) from None
    except (jinja2.TemplateSyntaxError, UnicodeDecodeError) as error:
        raise BadInput(f"The prompt '{name}' has an error: {error}") from error


@cache
def _environment(overrides: Path, folders: tuple[tuple[str, Path], ...]) -> jinja2.Environment:
    of_provers = {name: jinja2.FileSystemLoader(folder) for name, folder in folders}
    loader = jinja2.ChoiceLoader(
        [jinja2.FileSystemLoader([overrides, *_SHIPPED]), jinja2.PrefixLoader(of_provers)]
    )
    environment = jinja2.Environment(
        loader=loader,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals["source"] = source_of
    return environment


def _ever_shorter(material: Material) -> Iterator[Material]:
    """What is furthest from the goal goes first, and the goal's own conclusion never."""
    yield material
    yield (material := replace(material, lemmas=()))
    yield (material := replace(material, brief=replace(material.brief, premises=(), proofs=())))
    yield (material := replace(material, examples=False))
    yield (material := replace(material, lessons=material.lessons[-1:]))
    yield (material := replace(material, brief=Brief(scope=material.brief.scope)))
    for most in (4000, 2000, 1000, 500, 250, 0):
        lessons = [Lesson(_head(x.draft, most), _head(x.problem, most)) for x in material.lessons]
        material = replace(
            material,
            lessons=tuple(lessons) if most else (),
            so_far=material.so_far and _tail(material.so_far, most),
            brief=material.brief if most else Brief(),
            written=_tail(material.written, most) if most else "",
            definitions=_first(material.definitions, 2 * most),
            comment=_head(material.comment, most),
            informal=_head(material.informal, most),
            failed=_head(material.failed, most // 2),
            message=_head(material.message, most // 2),
        )
        yield material
    for most in (8000, 4000, 2000, 1000, 500, 250):
        header, statement = _head(material.header, most // 2), _tail(material.statement, most)
        yield replace(material, header=header, statement=statement, goal=_tail(material.goal, most))


def _head(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] and f"{text[:most]}…"


def _tail(text: str, most: int) -> str:
    return text if len(text) <= most else f"…{text[len(text) - most :]}"


def _first(texts: tuple[str, ...], most: int) -> tuple[str, ...]:
    """Each whole, while they fit."""
    kept = []
    for text in texts:
        if len(text) <= most:
            kept.append(text)
            most -= len(text)
    return tuple(kept)
