"""The fallback stepper: each step checks a whole theory, through the server's protocol alone.

It is some hundred times slower, and sees only what Isar's own commands print. So its goals have
no keys, it refutes nothing, and it assumes the worst of a theorem that it cannot ask by name.
"""

import re
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

import anyio

from agent.errors import Unavailable
from agent.provers.interface import Crashed, Failed, Goal, State, TimedOut, digest
from agent.provers.isabelle.process.server import Lost, Message, Node, Rejected, Server
from agent.provers.isabelle.process.service import check_beside_imports, errors_in_imports
from agent.provers.isabelle.process.stepper import (
    ANY_EARLIER,
    HOLE_ORACLE,
    ML,
    PARSERS,
    Case,
    Fitting,
    Oracle,
    Ran,
    Summary,
    Survey,
    isar_string,
    ml_string,
)
from agent.provers.isabelle.setup.project import Project
from agent.provers.isabelle.syntax.commands import Command, read_spans

_EVALUATORS = {"eval": "holds_by_evaluation", "normalization": "normalization_by_evaluation"}
_SLACK_SECONDS = 2
_TRIES = 4
_QUERY_SECONDS = 60


class TheoryStepper:
    def __init__(
        self, server: Server, project: Project, scratch: Path, name: str, keywords: str
    ) -> None:
        """`keywords` is the rest of the header, from after the imports to after `begin`."""
        imports = " ".join(map(isar_string, project.imports_in(scratch)))
        header = f"theory {isar_string(name)} imports {imports} {keywords}"
        self.root = State(secrets.token_hex(16), text=header)
        self.import_errors: Sequence[str] = ()
        self._server, self._project, self._symbols = server, project, server.installation.symbols
        self._file = scratch / f"{name}.thy"
        self._printed: dict[State, str] = {}
        self._seconds: dict[State, float] = {self.root: 0}
        """How long the text up to a state takes, which is no part of the next step's limit."""
        self._imported_holes = any(
            re.search(rb"sorry|\\<proof>", file.read_bytes()) for file in project.files
        )

    async def load(self) -> None:
        async with self._server.turn:
            theory = self._file.with_stem(f"Agent_{secrets.token_hex(4)}")
            nodes = await check_beside_imports(self._server, self._project, theory, "")
        self.import_errors = errors_in_imports(nodes)

    async def commands(self, text: str) -> list[Command]:
        given, spans = (self._file.with_name(secrets.token_hex(8)) for _ in range(2))
        given.write_text(self._symbols.encode(text), "utf-8")
        shutil.copytree(ML, self._file.parent, dirs_exist_ok=True)
        source, result = (f"(Path.explode {ml_string(str(path))})" for path in (given, spans))
        call = f"File.write {result} (Agent_Commands.outline \\<^theory> (File.read {source}))"
        for parser in PARSERS:
            files = f'ML_file "{parser}" ML_file "syntax/commands.ML"'
            messages = await self._ask(self.root, f"{files} ML \\<open>{call}\\<close>")
            if spans.exists():
                break
        given.unlink()
        if not spans.exists():
            said = "\n".join(message.message for message in messages if message.kind == "error")
            raise Unavailable(f"This release of Isabelle is not supported:\n{said}")
        found = read_spans(spans.read_text(), text, self._symbols)
        spans.unlink()
        return found

    async def run(self, state: State, limit: float, fact: str = "") -> Ran | Failed | TimedOut:
        assert state.parent is not None
        questions = ["print_state", *([f"thm_oracles {fact}"] if fact else [])]
        checked = await self._check(state, questions, limit + self._seconds[state.parent])
        if checked is None:
            return TimedOut(limit)
        errors, answers, self._seconds[state] = checked
        if errors:
            return Failed(errors[0])
        printed = self._printed[state] = "".join(message.message for message in answers[0])
        oracles = self._oracles(state, answers[1] if fact else [])
        return Ran(printed.startswith("proof ("), printed.startswith("proof (prove)"), oracles)

    def _oracles(self, state: State, answer: list[Message]) -> tuple[Oracle, ...]:
        said = "".join(message.message for message in answer if message.kind == "writeln")
        if said.startswith("oracles:"):
            names = re.findall(r"^\s+([\w.]+)", said, re.MULTILINE)
        else:
            words = set(re.findall(r"\w+", state.text))
            names = ["skip_proof", *(name for word, name in _EVALUATORS.items() if word in words)]
        oracles = [Oracle(name, state.id) for name in names if "skip_proof" not in name]
        if len(oracles) < len(names):
            oracles.append(Oracle(HOLE_ORACLE, ANY_EARLIER))
            if self._imported_holes or self.import_errors:
                oracles.append(Oracle(HOLE_ORACLE, "", "a hole in an imported theory"))
        return tuple(oracles)

    def pin(self, state: State) -> None:
        """No state is stored."""

    async def meaning(self, state: State) -> str:
        typed = await self._ask(state, "using [[show_types, show_sorts, names_long]] print_state")
        return digest(*" ".join(message.message for message in typed).split())

    async def summary(self, state: State) -> Summary:
        """By their text: the defining commands, and those that can make an axiom."""
        texts = [(step.id, " ".join(step.text.split())) for step in state.path()[1:]]
        defining = re.compile(r"(definition|fun|primrec|datatype|inductive|abbreviation|record)\b")
        axiomatic = re.compile(r"(axiomatization|oracle|ML|setup|local_setup|overloading)")
        return Summary(
            [(tag, text, digest(text)) for tag, text in texts if defining.match(text)],
            [(tag, text) for tag, text in texts if axiomatic.match(text)],
        )

    async def describe(self, state: State) -> Goal:
        return Goal(self._printed.get(state, "").partition("\n")[2].strip())

    async def survey(self, state: State) -> Survey:
        """Guessed from the printed goal. A wrong guess only makes a method fail."""
        printed = self._printed.get(state, "")
        goals = re.split(r"\n *\d+\. ", printed.partition("goal (")[2])[1:]
        words = list(dict.fromkeys(re.findall(r"(?<![\w<^])[a-zA-Z][\w']*", " ".join(goals))))
        theory = " ".join(step.text for step in state.path())
        defined = [word for word in words if re.search(rf"definition\s+\"?{word}\b", theory)]
        variables = [word for word in words if len(word) <= 2]
        return Survey(
            goals=goals,
            of_locale=True,
            facts=await self.known_facts(state, ["assms", "that"]),
            near=[f"{word}_def" for word in defined],
            variables=variables,
            inductive=variables,
            casewise=variables,
        )

    async def fitting(self, state: State) -> Fitting:
        return Fitting()

    async def cases(self, state: State, opening: str) -> list[Case]:
        return []

    async def fact_names(self, state: State) -> list[str]:
        return re.findall(r"(?:lemma|theorem)\s+([\w']+)", " ".join(s.text for s in state.path()))

    async def known_facts(self, state: State, names: Sequence[str]) -> list[str]:
        questions = [f"thm {isar_string(name)}" for name in names]
        checked = await self._check(state, questions, _QUERY_SECONDS + self._seconds[state])
        answers = zip(names, checked[1] if checked else [], strict=False)
        return [name for name, said in answers if all(m.kind != "error" for m in said)]

    async def sledgehammer(self, state: State, limit: float, without: Sequence[str]) -> list[str]:
        options = f"timeout = {limit:.0f}, max_proofs = 1, learn = false, isar_proofs = false"
        messages = await self._ask(state, f"sledgehammer [{options}]", 1.5 * limit + 5)
        return [message.message for message in messages]

    async def provers(self) -> list[str]:
        said = " ".join(m.message for m in await self._ask(self.root, "sledgehammer_params"))
        return "".join(re.findall(r"provers = (.*)", said)).split()

    async def refute(self, state: State, limit: float) -> str | None:
        return None

    def close(self) -> None:
        """The server drops the theory when the next of its name is checked."""

    async def _ask(
        self, state: State, question: str, limit: float = _QUERY_SECONDS
    ) -> list[Message]:
        checked = await self._check(state, [question], limit + self._seconds[state])
        return checked[1][0] if checked else []

    async def _check(
        self, state: State, questions: Sequence[str], limit: float
    ) -> tuple[list[str], list[list[Message]], float] | None:
        """The errors up to a state, each question's messages and the time. None on a time-out."""
        text = self._symbols.encode("\n".join(step.text for step in state.path()))
        last_line = text.count("\n") + 1
        for last_try in (False, True):
            try:
                async with self._server.turn:
                    await self._server.ensure_started()
                    started = anyio.current_time()
                    with anyio.move_on_after(limit + _SLACK_SECONDS) as overdue:
                        node = await self._check_afresh([text, *questions], _ending(state))
                    if overdue.cancelled_caught:
                        return None
                if node is None:
                    return (
                        ["Isabelle did not reach the end of the text"],
                        [[] for _ in questions],
                        0,
                    )
                errors = [error.message for error in node.errors if error.pos.line <= last_line]
                lines = range(last_line + 1, last_line + 1 + len(questions))
                answers = [[m for m in node.messages if m.pos.line == line] for line in lines]
                return errors, answers, anyio.current_time() - started
            except (Lost, Rejected) as lost:
                await self._server.stop()
                if last_try:
                    raise Crashed(str(lost)) from lost
        raise AssertionError

    async def _check_afresh(self, lines: Sequence[str], ending: str) -> Node | None:
        """The server may answer from the file's last version, so each text prints its own mark."""
        for _ in range(_TRIES):
            mark = f"mark{secrets.token_hex(8)}"
            self._file.write_text("\n".join([*lines, f'prop "PROP {mark}"', ending]), "utf-8")
            node = (await self._server.check(self._file))[-1]
            if node.complete and any(mark in message.message for message in node.messages):
                return node
        return None


def _ending(state: State) -> str:
    """The server waits for ever on a theory that does not end. `oops` leaves a notepad too."""
    texts = [step.text for step in state.path()]
    opened = [text for text in texts if re.search(r"\bbegin$", text)]
    blocks = len(opened) - texts.count("end")
    last = next(text for text in reversed(texts) if text in opened or text == "end")
    return "oops\n" + "end\n" * (blocks - last.startswith("notepad"))
