"""The stepper for any release: the server checks a theory that has the text up to each step.

A scan checks the file from its first line, under its own name, and many steps at once. A search
imports the text above its target from checkpoints, which are theories that are checked once.
"""

import hashlib
import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from agent.provers.interface import Crashed, Failed, Goal, State, TimedOut, digest
from agent.provers.isabelle.process.probes import KEYWORDS, Probe, Probed, probe
from agent.provers.isabelle.process.server import Lost, Node, Rejected, Server
from agent.provers.isabelle.process.service import (
    FIRST_LINE,
    check_beside_imports,
    errors_in_imports,
)
from agent.provers.isabelle.process.sources import PROBES
from agent.provers.isabelle.process.stepper import (
    QUERY_SECONDS,
    Answer,
    Expected,
    Ran,
    Stepper,
    isar_string,
)
from agent.provers.isabelle.setup.mirror import mirrored
from agent.provers.isabelle.setup.project import Project, SessionSpec
from agent.provers.isabelle.syntax.closing import with_commands_renamed, with_last_method
from agent.provers.isabelle.syntax.commands import SEARCHES
from agent.provers.isabelle.syntax.header import Header, read_header
from agent.provers.isabelle.syntax.lexer import quoted
from agent.source import Source

_OF_EACH_STEP = ("statement", "variables", "fixed")
_SLACK_SECONDS = 0.2
"""For what Isabelle does around a command, which is no part of a step's limit."""


def sequential(session: SessionSpec) -> SessionSpec:
    """Otherwise a `by` returns at once, and fails or loops later."""
    others = (option for option in session.options if not option.startswith("parallel_proofs"))
    return replace(session, options=(*others, "parallel_proofs=0"), steps=True)


class TheoryStepper(Stepper):
    def __init__(
        self, server: Server, project: Project, scratch: Path, source: Source, header: Header
    ) -> None:
        """The server's session has to be `sequential`."""
        root = State(secrets.token_hex(16), text=source.text[header.start : header.end])
        super().__init__(root, server.toolchain)
        self._server, self._project, self._name = server, project, header.name
        # As the service, it steps without a header's options. They could skip or fork a proof.
        bare = source.patched(header.keeping_options(source.text, lambda name: False))
        self._rest = self._symbols.encode(bare.text[header.imports[-1].end : read_header(bare).end])
        """Of the header, from after the imports to after `begin`."""
        own_file = source.path.resolve().with_stem(project.own_name(header.name))
        self._file = mirrored(scratch, own_file, source.text)
        # With the scratch folder in the digest, no theory can know the name, and so shadow ours.
        self._base = scratch / f"Agent_{digest(str(scratch), *project.imports_in(scratch))[:12]}"
        self._keywords: frozenset[str] = frozenset()
        self._outside_proofs: dict[State, bool] = {root: True}
        """Whether each is outside all blocks too, so that a theory can end there."""
        self._pinned: set[State] = set()
        self._checkpoints: dict[State, str] = {}
        """Each with its text from the one above."""
        self._expected: Sequence[Expected] = ()
        self._foreseen: dict[tuple[str, State], Answer] = {}

    async def load(self) -> None:
        """Our ML goes into a theory of its own, which all with these imports share."""
        file = self._base.with_suffix(".thy")

        async def check() -> list[Node]:
            async with self._server.turn:
                body = PROBES.commands(file.parent)
                return await check_beside_imports(
                    self._server, self._project, file, body, keywords=KEYWORDS
                )

        nodes = await self._server.retrying(check)
        self.lacks = PROBES.lacking(nodes[-1], FIRST_LINE)
        self.import_errors = errors_in_imports(nodes)
        self._keywords = frozenset((await self._query("keywords", self.root))["keyword"])

    async def run(self, state: State, limit: float) -> Ran | Failed | TimedOut:
        assert state.parent is not None
        if not _is_closed(state.text):
            return Failed("a quote or comment is left open")
        if self._in_search(state.parent) and ("outcome", state) not in self._foreseen:
            answer = (await self._probe(state.parent, [self._step(state, limit)]))[0].answer
        else:
            if ("outcome", state) not in self._foreseen:
                await self._look_ahead(state, limit)
            answer = self._foreseen.pop(("outcome", state))
        if answer.status == "ok" and "proof" not in answer.fields:
            self._outside_proofs[state] = "global" in answer.fields
        return self._outcome(answer, limit)

    def expect(self, steps: Sequence[Expected]) -> None:
        self._expected = steps

    def pin(self, state: State) -> None:
        self._pinned.add(state)
        # A keyword of the header may get its command below a checkpoint, which then cannot end.
        if self._rest.split() == ["begin"]:
            path = state.path()
            end = max(index for index, step in enumerate(path) if self._outside_proofs.get(step))
            start = max((i for i in range(end + 1) if path[i] in self._checkpoints), default=0)
            # Targets come in the order of the file, so no checkpoint lies below this one.
            if start < end:
                steps = map(self._marked, path[start + 1 : end + 1])
                self._checkpoints[path[end]] = "\n".join([self._prefix(), *steps])

    async def describe(self, state: State) -> Goal:
        if (goal := await super().describe(state)).text:
            return goal
        printed = "".join(await self._say(state, "print_state"))
        return Goal(printed.partition("\n")[2].strip())

    async def sledgehammer(
        self, state: State, limit: float, without: Sequence[str], likely: Sequence[str] = ()
    ) -> list[str]:
        options = f"timeout = {limit:.0f}, max_proofs = 1, learn = false, isar_proofs = false"
        named = {"add": " ".join(likely), "del": " ".join(map(isar_string, without))}
        facts = " ".join(f"{role}: {names}" for role, names in named.items() if names)
        facts = f"({facts})" if facts else ""
        return await self._say(state, f"sledgehammer [{options}] {facts}", 1.5 * limit + 5)

    async def provers(self) -> list[str]:
        said = " ".join(await self._say(self.root, "sledgehammer_params"))
        return "".join(re.findall(r"provers = (.*)", said)).split()

    def close(self) -> None:
        """The server drops the theory when the next of its name is checked."""

    def _hashed(self, value: str) -> str:
        return hashlib.sha1(value.encode()).hexdigest()

    async def _ask(self, question: str, limit: float, state: State, *arguments: str) -> Answer:
        if answer := self._foreseen.pop((question, state), None):
            return answer
        return (await self._probe(state, [Probe("", (question, *arguments), limit)]))[0].answer

    async def _say(self, state: State, command: str, limit: float = QUERY_SECONDS) -> list[str]:
        return [*(await self._probe(state, [Probe(command, ("nothing",), limit)]))[0].said]

    async def _look_ahead(self, state: State, limit: float) -> None:
        """Run this step and those that are expected, and ask what a scan will ask."""
        assert state.parent is not None
        asked: list[tuple[State, Probe]] = []
        patience = max(limit, self._server.limit)
        for step, seconds in self._from(state, limit):
            asked.append((step, self._step(step, seconds)))
            asked += [(step, Probe("", (question,), patience)) for question in _OF_EACH_STEP]
        asked.append((asked[-1][0], Probe("", ("summary",), patience)))
        results = await self._probe(state.parent, [probe for _, probe in asked])
        self._foreseen |= {
            (probe.question[0], step): probed.answer
            for (step, probe), probed in zip(asked, results, strict=False)
            if probe.text or probed.answer.status == "ok"
        }

    def _from(self, state: State, limit: float) -> Iterator[tuple[State, float]]:
        yield state, limit
        for step in self._expected:
            if step.loops or not _is_closed(step.text):
                return
            yield (state := state.after(step.text)), step.limit

    def _step(self, state: State, limit: float) -> Probe:
        watch = f"{self._base.name}.proof_agent_watch"
        text = with_last_method(self._marked(state), self._keywords, watch)
        return Probe(text, ("outcome",), limit + _SLACK_SECONDS)

    def _marked(self, state: State) -> str:
        # They change no state, and take as long as they like.
        searches = SEARCHES & self._keywords
        text = with_commands_renamed(self._symbols.encode(state.text), searches, "proof_agent_skip")
        return f'proof_agent_mark "{state.id}"\n{text}'

    def _in_search(self, state: State) -> bool:
        """At a pinned state, or in a proof that goes on from one."""
        for step in reversed(state.path()):
            if step in self._pinned or step in self._outside_proofs:
                return step in self._pinned
        return False

    async def _probe(self, state: State, probes: Sequence[Probe]) -> list[Probed]:
        """At a state. A check that meets a dead process is made once more, on a new one."""
        steps = state.path()[1:]
        patience = max(self._server.limit, QUERY_SECONDS)
        start = Probe(self._prefix(), ("start",), patience * (1 + len(steps)))
        imported, files, first = self._base, dict[Path, str](), 0
        for index, step in enumerate(steps if self._in_search(state) else ()):
            if step in self._checkpoints:
                # By number, so that the next version of the file replaces them in the server.
                file = self._file.with_stem(f"{self._base.name}_{len(files)}")
                files[file] = f"{_heading(file, imported)} begin\n{self._checkpoints[step]}\nend"
                imported, first = file.with_suffix(""), index + 1
        steps = steps[first:]
        replayed = [start, *(Probe(self._marked(step), ("outcome",), patience) for step in steps)]
        header = f"{_heading(self._file, imported)} {self._rest}"
        for last_try in (False, True):
            try:
                results = await probe(self._server, self._file, header, files, [*replayed, *probes])
                if len(results) > len(replayed):
                    return results[len(replayed) :]
                if results[-1].answer.status == "failed":
                    raise Crashed(results[-1].answer.fields["message"][0])
                raise Lost("a step timed out when replayed")
            except (Lost, Rejected) as lost:
                await self._server.stop()
                if last_try:
                    raise Crashed(str(lost)) from lost
        raise AssertionError

    def _prefix(self) -> str:
        return f"proof_agent_prefix {isar_string(self._name)}"


def _heading(file: Path, imported: Path) -> str:
    return f"theory {isar_string(file.stem)} imports {isar_string(str(imported))}"


def _is_closed(text: str) -> bool:
    """Otherwise it would swallow the commands that follow it."""
    return all(span.closed for span in quoted(text))
