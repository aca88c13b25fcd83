"""What the constants in a goal are, from `#print` and from the file's own declarations."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from agent.provers.interface import State
from agent.provers.lean.process.replies import Constant
from agent.provers.lean.process.server.client import LanguageServer
from agent.provers.lean.process.server.runner import Output, Runner
from agent.provers.lean.process.server.terms import Term, chunks, names_in, parse, quoted

PLAINLY = "set_option pp.fieldNotation false in set_option pp.fullNames true in "
"""Before a command or a tactic: each function is printed before its arguments, by its full name."""
_LIBRARIES = ("Init", "Std", "Lean", "Batteries", "Mathlib")
_HEADING = re.compile(
    r"(?:@\[.*?\]\s*)?(?:(?:private|protected|noncomputable|unsafe|partial|meta|public) )*"
    r"(?P<kind>def|theorem|inductive|structure|class(?: inductive)?|\w+) [^\s:]+(?:, [^\s:]+)*"
    r"(?P<rest>.*?)(?: :=\n(?P<body>.*)|\nnumber of parameters: (?P<count>\d+)(?P<members>.*))?\Z",
    re.DOTALL,
)
_CONSTRUCTORS = re.compile(r"\nconstructors?:\n(.*?)(?=\nfields:|\nfield notation|\Z)", re.DOTALL)
_MANGLED = re.compile(r"_private(?:«[^»]*»|\S)*?\.0\.|private ")
_RECURSION = re.compile(r"\.(?:brecOn|rec|_unary|_mutual)\b|WellFounded\.|Order\.fix")
_PROJECTION = re.compile(r"=>\s*self\.\d+\s*\Z")
_MODULE = re.compile(r"\*import ([^\s*]+)\*")


@dataclass(frozen=True)
class Argument:
    name: str
    type: str
    bracket: str


@dataclass(frozen=True)
class Constructor:
    name: str
    arguments: tuple[Argument, ...]
    """The parameters first."""
    result: Term


@dataclass(frozen=True)
class Printed:
    kind: str
    result: str
    """Its type, less the arguments."""
    unfoldable: bool = False
    recursive: bool = False
    parameters: int = 0
    constructors: tuple[Constructor, ...] = ()
    indices: int = 0
    arguments: tuple[Argument, ...] = ()
    body: str = ""
    users: bool = False
    """Of the file or its project. A library's definitions have lemmas, which serve better."""


def read_printed(name: str, text: str) -> Printed | None:
    if not (heading := _HEADING.match(text)):
        return None
    kind, body = heading["kind"].split()[0], heading["body"] or ""
    binders, conclusion = signature(heading["rest"])
    result = conclusion.text
    if kind == "def":
        last = name.rpartition(".")[2]
        made = re.match(r"inst[A-Z]|match_\d|_|casesOn$|rec(On)?$", last)
        is_type = result.startswith(("Type", "Sort"))
        unfoldable = not (made or is_type or _PROJECTION.search(body))
        return Printed(
            kind, result, unfoldable, bool(_RECURSION.search(body)), arguments=binders, body=body
        )
    listed = _CONSTRUCTORS.search(_MANGLED.sub("", heading["members"] or ""))
    entries = re.findall(
        r"^ {0,2}(\S+?)(?:\.\{.*?\})?(?= )(.*(?:\n .*)*)", listed[1] if listed else "", re.M
    )
    constructors = tuple(Constructor(label, *signature(rest)) for label, rest in entries)
    recursive = any(name in names_in(a.type) for c in constructors for a in c.arguments)
    parameters = int(heading["count"] or 0)
    indices = max(0, len(binders) - parameters)
    return Printed(kind, result, False, recursive, parameters, constructors, indices)


def signature(text: str) -> tuple[tuple[Argument, ...], Term]:
    """From what follows a name: binders may stand before the colon, and after it."""
    row = chunks(" ".join(text.split()))
    colon = row.index(":") if ":" in row else len(row)
    binders, term = row[:colon], parse(" ".join(row[colon + 1 :]))
    while term.head in ("∀", "→") and len(term.parts) == 2:
        first = term.parts[0].text
        named = term.head == "∀" or re.match(r"[({⦃][^(){}:]* : |\[.*\]$", first)
        binders += chunks(first) if named else [f"(_ : {first})"]
        term = term.parts[1]
    return tuple(one for binder in binders for one in _split(binder)), term


def _split(binder: str) -> list[Argument]:
    names, colon, type_ = binder[1:-1].partition(" : ")
    if not colon:
        names, type_ = "_", names
    return [Argument(name, type_.partition(" := ")[0], binder[0]) for name in names.split()]


class Catalog:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._printed: dict[str, Printed | None] = {}
        context = runner.file.context
        root = (context.module or "").partition(".")[0]
        self._libraries = {*_LIBRARIES} - {root}
        self._has_project = any(m.partition(".")[0] not in self._libraries for m in context.modules)

    def own(self, state: State) -> dict[str, Constant]:
        """The file's constants above a state, by the names that Lean prints."""
        start = self._runner.frame(state).hole.command[0]
        constants = self._runner.file.constants
        below = (n for n, c in enumerate(constants) if c.span and c.span[0] >= start)
        return {c.user_name: c for c in constants[: next(below, len(constants))]}

    def source(self, constant: Constant) -> str:
        return self._runner.file.text[slice(*constant.span)] if constant.span else ""

    def in_scope(self, state: State, name: str, taken: Iterable[str] = ()) -> str:
        """Without the namespace that it shares with the declaration, if no local is in the way."""
        own = self.own(state).get(name)
        if not own:
            return name
        space, parts = self._runner.frame(state).name.split(".")[:-1], name.split(".")
        spare = 2 if re.search(r"\bprotected\s", self.source(own)) else 1
        shared = 0
        while shared < min(len(space), len(parts) - spare) and space[shared] == parts[shared]:
            shared += 1
        return name if parts[shared] in taken else ".".join(parts[shared:])

    async def look_up(self, state: State, names: Iterable[str], limit: float) -> dict[str, Printed]:
        """Those of the full names that are constants."""
        names, own = list(dict.fromkeys(names)), self.own(state)
        if new := [name for name in names if name not in self._printed]:

            async def read(server: LanguageServer, output: Output) -> None:
                for number, name in enumerate(new):
                    found = read_printed(name, output.printed(number))
                    users = name in own
                    if found and not users and self._has_project:
                        module = _MODULE.search(await server.hover(output.commands[number][1] - 3))
                        users = bool(module and module[1].partition(".")[0] not in self._libraries)
                    self._printed[name] = found and replace(found, users=users)

            commands = [f"{PLAINLY}#print {quoted(name)}" for name in new]
            await self._runner.run(state, lambda _: None, limit, commands, read)
        return {name: found for name in names if (found := self._printed[name])}
