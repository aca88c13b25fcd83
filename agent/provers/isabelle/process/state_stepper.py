"""The fast stepper: commands run on states that the ML service stores."""

import re
import secrets
from collections import OrderedDict, defaultdict
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import anyio

from agent.provers.interface import Crashed, Failed, Goal, State, TimedOut, digest
from agent.provers.isabelle.process.server import Lost
from agent.provers.isabelle.process.service import Answer, Service
from agent.provers.isabelle.process.stepper import Case, Fitting, Oracle, Ran, Summary, Survey
from agent.provers.isabelle.syntax.commands import Command, read_spans
from agent.provers.isabelle.syntax.symbols import Symbols

CACHED_STATES = 400
_QUERY_SECONDS = 60
_OUR_POSITIONS = re.compile(r'\s*\(line \d+ of "[0-9a-f]{32}"\)|\\<\^here>|\nAt command "[^"]*"')


class StateStepper:
    def __init__(
        self,
        connect: Callable[[], Awaitable[Service]],
        service: Service,
        symbols: Symbols,
        folder: Path,
        header: str,
        patience: float,
    ) -> None:
        """`connect` gives a service after a crash. `patience` limits each step of a replay."""
        self.root = State(secrets.token_hex(16), text=header)
        self.import_errors: Sequence[str] = service.import_errors
        self._connect, self._service, self._symbols = connect, service, symbols
        self._folder, self._patience = folder, patience
        self._held: OrderedDict[str, None] = OrderedDict()
        self._pinned: dict[str, bool] = {self.root.id: False}
        """Whether the service holds it now."""
        self._rebuilding = anyio.Lock(fast_acquire=True)

    async def commands(self, text: str) -> list[Command]:
        answer = await self._query("commands", self.root, self._symbols.encode(text))
        if not answer["spans"]:
            raise Crashed(f"Isabelle cannot read the text: {''.join(answer['message'])}")
        return read_spans(answer["spans"][0], text, self._symbols)

    async def run(self, state: State, limit: float, fact: str = "") -> Ran | Failed | TimedOut:
        assert state.parent is not None
        text = self._symbols.encode(state.text)
        try:
            answer = await self._ask("run", limit, state.parent, state.id, text)
        except anyio.get_cancelled_exc_class():
            if not self._holds(state):
                self._service.send("forget", state.id)
            raise
        if answer.status == "timeout":
            return TimedOut(limit)
        if answer.status != "ok":
            return Failed(_OUR_POSITIONS.sub("", answer.fields["message"][0]) or "out of memory")
        self._hold(state)
        oracles = tuple(Oracle(*entry.split("\n")) for entry in answer.fields["oracle"])
        finished = "finished" in answer.fields
        return Ran(
            "proof" in answer.fields, "backward" in answer.fields, oracles if finished else None
        )

    def pin(self, state: State) -> None:
        self._pinned[state.id] = self._holds(state)
        self._held.pop(state.id, None)

    async def meaning(self, state: State) -> str:
        if meaning := (await self._query("statement", state))["meaning"]:
            return meaning[0]
        raise Crashed("Isabelle did not say what a statement means")

    async def summary(self, state: State) -> Summary:
        answer = await self._ask("summary", self._patience, state)
        if answer.status != "ok":
            raise Crashed(f"Isabelle did not list the axioms: {''.join(answer.fields['message'])}")
        constants = [entry.split("\n") for entry in answer.fields["constant"]]
        axioms = [entry.partition("\n") for entry in answer.fields["axiom"]]
        return Summary([(a, b, c) for a, b, c in constants], [(a, b) for a, _, b in axioms])

    async def describe(self, state: State) -> Goal:
        answer = await self._query("describe", state)
        key = digest(*self.root.text.split()[2:], *answer["key"]) if answer["key"] else None
        return Goal("".join(answer["text"]), key, (*answer["name"],), (*answer["definition"],))

    async def survey(self, state: State) -> Survey:
        answer = await self._query("survey", state)
        return Survey(
            goals=answer["goal"],
            joined="joined" in answer,
            of_locale="locale" in answer,
            using="using" in answer,
            chained=answer["chained"],
            within=answer["within"],
            equations=answer["equation"],
            denials=answer["denial"],
            squares=answer["square"],
            residues=answer["residue"],
            remainders=answer["remainder"],
            facts=answer["fact"],
            general=answer["general"],
            bounds=answer["bound"],
            unfoldings=answer["unfolding"],
            statements=answer["statement"],
            looping=answer["looping"],
            instances=answer["instance"],
            far_instances=answer["far_instance"],
            near=answer["near"],
            rules=answer["rules"],
            variables=answer["variable"],
            anchored=answer["anchored"],
            inductive=answer["inductive"],
            casewise=answer["casewise"],
            numbers=answer["number"],
            recursions=answer["recursion"],
            derivations=answer["derivation"],
            indices=answer["index"],
            splits=answer["split"],
            premises=answer["premise"],
        )

    async def fitting(self, state: State) -> Fitting:
        answer = await self._query("library", state)
        return Fitting(answer["rule"], answer["equation"], answer["instance"])

    async def cases(self, state: State, opening: str) -> list[Case]:
        entries = (await self._query("cases", state, self._symbols.encode(opening)))["case"]
        return [Case(name, (*fixed,), goal) for goal, name, *fixed in map(str.split, entries)]

    async def fact_names(self, state: State) -> list[str]:
        return "".join((await self._query("facts", state))["names"]).split("\n")

    async def known_facts(self, state: State, names: Sequence[str]) -> list[str]:
        return (await self._query("known", state, *map(self._symbols.encode, names)))["fact"]

    async def sledgehammer(self, state: State, limit: float, without: Sequence[str]) -> list[str]:
        # Its own limit covers the provers, and not choosing facts or replaying a proof.
        answer = await self._ask("sledgehammer", 1.5 * limit + 5, state, f"{limit:g}", *without)
        return answer.fields["message"]

    async def provers(self) -> list[str]:
        return (await self._query("provers", self.root))["prover"]

    async def refute(self, state: State, limit: float) -> str | None:
        return next(iter((await self._ask("refute", limit, state)).fields["values"]), None)

    async def audit(self, state: State, limit: float, *question: str) -> Answer:
        return await self._ask("audit", limit, state, *question)

    def close(self) -> None:
        self._service.send("forget", *self._held, *self._pinned)

    async def _query(
        self, operation: str, state: State, *arguments: str
    ) -> defaultdict[str, list[str]]:
        return (await self._ask(operation, _QUERY_SECONDS, state, *arguments)).fields

    async def _ask(self, operation: str, limit: float, state: State, *arguments: str) -> Answer:
        """A request that meets a dead process is made once more, on a new one."""
        for last_try in (False, True):
            try:
                if not self._service.alive or not self._holds(state):
                    async with self._rebuilding:
                        await self._rebuild(state)
                self._hold(state)
                return await self._service.request(operation, limit, state.id, *arguments)
            except Lost as lost:
                if last_try:
                    raise Crashed(str(lost)) from lost
        raise AssertionError

    async def _rebuild(self, state: State) -> None:
        if not self._service.alive:
            self._service = await self._connect()
            self._held.clear()
            self._pinned = dict.fromkeys(self._pinned, False)
        missing: list[State] = []
        ancestor: State | None = state
        while ancestor and not self._holds(ancestor):
            missing.append(ancestor)
            ancestor = ancestor.parent
        for step in reversed(missing):
            text = self._symbols.encode(step.text)
            if step.parent:
                request = "run", self._patience, step.parent.id, step.id, text
            else:
                request = "begin", self._patience, step.id, str(self._folder), text
            answer = await self._service.request(*request)
            if answer.status != "ok":
                raise Crashed("".join(answer.fields["message"]) or "a step timed out when replayed")
            self._hold(step)

    def _holds(self, state: State) -> bool:
        return state.id in self._held or self._pinned.get(state.id, False)

    def _hold(self, state: State) -> None:
        if state.id in self._pinned:
            self._pinned[state.id] = True
            return
        self._held[state.id] = None
        self._held.move_to_end(state.id)
        if len(self._held) > CACHED_STATES:
            self._service.send("forget", self._held.popitem(last=False)[0])
