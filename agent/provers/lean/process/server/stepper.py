"""The stepper on the language server. It wires steps and questions to one holed file."""

from collections import OrderedDict
from collections.abc import Sequence

from agent.provers.interface import State
from agent.provers.lean.process.replies import (
    DescribedGoal,
    Fits,
    Library,
    Profile,
    Resolved,
    Shape,
    StatementParts,
    Unfolding,
)
from agent.provers.lean.process.server import profiling
from agent.provers.lean.process.server.auditing import Audit
from agent.provers.lean.process.server.catalog import Catalog
from agent.provers.lean.process.server.goals import PrintedGoal, goals_in
from agent.provers.lean.process.server.holed import HoledFile
from agent.provers.lean.process.server.messages import Severity
from agent.provers.lean.process.server.naming import Names
from agent.provers.lean.process.server.opening import Opening, open_goal
from agent.provers.lean.process.server.pool import Servers
from agent.provers.lean.process.server.refutation import Refutation
from agent.provers.lean.process.server.runner import Runner
from agent.provers.lean.process.server.stepping import Stepping
from agent.provers.lean.process.server.terms import bound_in, names_in, renamed
from agent.provers.lean.process.stepper import Move, Moved

_MAX_OPENINGS = 200
_EXPLICITLY = (
    "set_option pp.all true in set_option pp.privateNames false in set_option pp.proofs false in "
)
_BY_KERNEL = "decide +kernel"


class ServerStepper:
    def __init__(
        self, servers: Servers, file: HoledFile, check_timeout: float, *, trust_compiler: bool
    ) -> None:
        self._trust_compiler = trust_compiler
        self._runner = Runner(servers, file, check_timeout)
        self._catalog = Catalog(self._runner)
        self._names = Names(self._runner, self._catalog)
        self._openings: OrderedDict[State, Opening] = OrderedDict()
        self._audits: dict[State, Audit] = {}
        self._decide: str | None = None

    async def move(self, state: State, move: Move, limit: float) -> Moved:
        trust = self._trust_compiler
        stepping = Stepping(self._runner, self._catalog, state, move, trust_compiler=trust)
        return await stepping.run(limit)

    async def describe(self, state: State, limit: float) -> Sequence[DescribedGoal]:
        output = await self._runner.probe(
            state, ["trace_state", f"{_EXPLICITLY}trace_state"], limit
        )
        return [
            DescribedGoal(
                text=goal.text,
                shape=self._shape(state, explicit),
                names=tuple("_" if "✝" in b.name else b.name for b in goal.bindings),
            )
            for goal, explicit in zip(
                goals_in(output.said(0)), goals_in(output.said(1)), strict=False
            )
        ]

    def _shape(self, state: State, goal: PrintedGoal) -> Shape | None:
        if goal.has_unknown:
            return None
        lines = [f"{b.name} : {b.type} := {b.value}" for b in goal.bindings]
        text = "\n".join([*lines, goal.target])
        variables = dict.fromkeys([*(b.name for b in goal.bindings), *bound_in(text)])
        text = renamed(text, {name: f"#{number}" for number, name in enumerate(variables)})
        own = self._catalog.own(state)
        return Shape(text=text, refers=tuple(own[n].name for n in names_in(text) if n in own))

    async def profile(self, state: State, limit: float) -> Profile:
        opening = await self._opening(state, limit)
        return await profiling.profile(self._catalog, state, opening, limit)

    async def parses(self, state: State, texts: Sequence[str], limit: float) -> frozenset[str]:
        commands = [f"example : True := by first | exact True.intro | ({text})" for text in texts]
        output = await self._runner.probe(state, [], limit, commands)
        spans = zip(texts, output.commands, strict=True)
        return frozenset(text for text, span in spans if not output.within(span, Severity.ERROR))

    async def resolve(self, state: State, names: Sequence[str], limit: float) -> Sequence[Resolved]:
        return await self._names.resolve(state, await self._opening(state, limit), names, limit)

    async def library(self, state: State, limit: float) -> Library:
        return await self._names.library(state, await self._opening(state, limit), limit)

    async def fits(self, state: State, favoured: Sequence[str], most: int, limit: float) -> Fits:
        """It takes code inside Lean to match theorems, so these are the user's definitions."""
        profile = await self.profile(state, limit)
        recursive = {call.function for call in profile.calls if call.recursive}
        return Fits(
            definitions=tuple(
                Unfolding(names=(name,), recursive=name in recursive)
                for name in profile.definitions
            )
        )

    async def export(self, state: State, depth: int, limit: float) -> str | None:
        """It takes code inside Lean to read a definition's equations with their types."""
        return None

    async def search(
        self, state: State, words: Sequence[str], pattern: str, most: int, limit: float
    ) -> Sequence[str]:
        opening = await self._opening(state, limit)
        names = await self._names.search(state, opening, words, pattern, limit)
        return await self._names.signatures(state, names[:most], limit)

    async def declarations(self, state: State, names: Sequence[str], limit: float) -> Sequence[str]:
        return await self._names.declarations(state, names, limit)

    async def refute(self, state: State, limit: float) -> str | None:
        opening = await self._opening(state, limit)
        if self._decide is None:
            self._decide = min(await self.parses(state, [_BY_KERNEL], limit), default="decide")
        refutation = Refutation(self._runner, state, opening, self._decide)
        return await refutation.find(self._catalog, limit)

    async def parts(self, state: State, limit: float) -> StatementParts:
        return await (await self._audit(state, limit)).parts(limit)

    async def refute_statement(self, state: State, limit: float) -> str | None:
        return await (await self._audit(state, limit)).refute(limit)

    async def is_safe(self, state: State, operation: int, limit: float) -> bool:
        return await (await self._audit(state, limit)).is_safe(operation, limit)

    async def inexact_at(self, state: State, operation: int, limit: float) -> str | None:
        return await (await self._audit(state, limit)).inexact_at(operation, limit)

    async def _audit(self, state: State, limit: float) -> Audit:
        if state not in self._audits:
            opening = await self._opening(state, limit)
            self._audits[state] = Audit(self, self._runner, self._catalog, state, opening)
        return self._audits[state]

    async def _opening(self, state: State, limit: float) -> Opening:
        if state not in self._openings:
            self._openings[state] = await open_goal(self._runner, self._catalog, state, limit)
            if len(self._openings) > _MAX_OPENINGS:
                self._openings.popitem(last=False)
        return self._openings[state]
