"""A theory's theorems, for the audit. Each is asked at the state just after its statement."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent.provers.interface import Crashed, Examination, Failed, Fault, State, TimedOut
from agent.provers.isabelle.checking.blockage import broken_at
from agent.provers.isabelle.checking.free_names import fixed_by, is_written
from agent.provers.isabelle.checking.imports import Imports
from agent.provers.isabelle.checking.scan import Scan
from agent.provers.isabelle.process.stepper import HOLE_ORACLE, Ran, Stepper
from agent.provers.isabelle.syntax.commands import Command, theorem_name
from agent.provers.isabelle.syntax.symbols import Symbols
from agent.provers.patience import Patience
from agent.provers.statements import Operation, Reading, Statement, Statements, Variable
from agent.source import Source

_READ_SECONDS = 60


@dataclass
class _Scan(Scan):
    """Keeps every theorem's state, whether it is proved, unproved or abandoned."""

    theorems: list[Statement] = field(default_factory=list)
    stated: dict[str, tuple[State, Command]] = field(default_factory=dict)
    broken: list[tuple[int, str]] = field(default_factory=list)

    async def _goal(
        self, state: State, commands: Sequence[Command], comment: str, blocked: str | None
    ) -> State:
        head, *proof = commands
        if head.kind != "thy_goal_stmt":
            return await super()._goal(state, commands, comment, blocked)
        line = self.source.line_at(head.start)
        name = theorem_name(head) or f"{head.name}@{line}"
        theorem = Statement(self.ledger.new_id(name), name, line)
        cause = blocked or self.blockage.cause([head])
        blockage = Failed(f"it needs {broken_at(cause or '')}")
        stated, ran = (state, blockage) if cause else await self._run(state, [head])
        if isinstance(ran, TimedOut):
            self.faults.append(Fault(line, f"the statement of {name} gives {ran.message}"))
            return state
        if isinstance(ran, Failed):
            self.theorems.append(replace(theorem, error=ran.message))
            return state
        self.stated[theorem.id] = stated, head
        self.stepper.pin(state)
        self.stepper.pin(stated)
        after, ran = await self._run(stated, proof) if proof else (stated, ran)
        if not isinstance(ran, Ran) or ran.in_proof:
            self.theorems.append(theorem)
            return await self._holed(state, stated, theorem.id)
        proved = ran.oracles is not None and all(o.name != HOLE_ORACLE for o in ran.oracles)
        self.theorems.append(replace(theorem, proved=proved))
        return after

    async def _examination(self, state: State) -> Examination:
        return Examination(())


class TheoryStatements:
    def __init__(self, scan: _Scan, stepper: Stepper, symbols: Symbols) -> None:
        self.theorems: Sequence[Statement] = scan.theorems
        self.faults: Sequence[tuple[int, str]] = scan.broken
        self._stated, self._stepper = scan.stated, stepper
        self._spell = symbols.spelling_of(scan.source.text)
        self._goals: dict[str, int] = {}

    async def _ask(
        self, theorem: Statement, limit: float, *question: str
    ) -> defaultdict[str, list[str]]:
        return (await self._stepper.audit(self._stated[theorem.id][0], limit, *question)).fields

    async def read(self, theorem: Statement) -> Reading:
        state, head = self._stated[theorem.id]
        answer = await self._ask(theorem, _READ_SECONDS, "read")
        if not answer["goal"]:
            why = "".join(answer["message"]) or "it timed out"
            raise Crashed(f"Isabelle cannot take the statement apart: {why}")
        self._goals[theorem.id] = len(answer["goal"])
        frees, generic, operations, ignored = (
            [entry.split("\n") for entry in answer[name]]
            for name in ("variable", "generic", "operation", "ignored")
        )
        outer, spell = set[str](), self._spell
        # `(in locale)` shows only after the statement, and an unnamed block only before it.
        for around in filter(None, [state, state.parent]):
            names = (name for name, *_ in [*frees, *generic])
            outer |= {
                *(await self._stepper.audit(around, _READ_SECONDS, "outer", *names)).fields["name"]
            }
        text, fixed = " ".join(head.words), fixed_by(head)
        variables = [
            Variable(
                spell(name),
                spell(type),
                name in fixed or is_written(name, text, r"\s*::"),
                int(uses),
                function == "true",
            )
            for name, type, uses, function in frees
            if name not in outer
        ]
        variables += [Variable(spell(n), "", True, 0) for n in fixed if not _is_used(n, head)]
        return Reading(
            variables,
            [(spell(t), a) for a, t in generic if a not in outer and not is_written(a, text)],
            [
                Operation(n, "subtraction" if kind == "subtraction" else "division", spell(term))
                for n, (kind, term) in enumerate(operations)
            ],
            [(spell(constant), spell(argument)) for constant, argument in ignored],
            "hypotheses" in answer,
        )

    async def counterexample(self, theorem: Statement, limit: float) -> str | None:
        values = (await self._ask(theorem, limit, "refute"))["values"]
        return self._spell(values[0]) if values else None

    async def contradiction(self, theorem: Statement, limit: float) -> str | None:
        answer = await self._ask(theorem, _READ_SECONDS, "hints")
        everything = ["assms"] if answer["ground"] or answer["general"] else []
        ground = answer["ground"] if answer["general"] else everything
        tries = [("auto", [*ground, *answer["hint"]]), ("arith", ground), ("algebra", ground)]
        tries += [("auto", everything)] * bool(answer["general"])

        def proof(method: str, facts: Sequence[str]) -> str:
            if self._goals[theorem.id] > 1:
                inserted = f"insert {' '.join(facts)}; " if facts else ""
                return f"by (rule FalseE; {inserted}{method}; fail)+"
            using = f"using {' '.join(facts)} " if facts else ""
            return f"apply (rule FalseE)\n{using}by {method}"

        async def checks(text: str) -> bool:
            ran = await self._stepper.run(self._stated[theorem.id][0].after(text), limit / 3)
            return isinstance(ran, Ran) and not ran.in_proof and ran.oracles == ()

        for method, facts in tries:
            if await checks(proof(method, facts)):
                for needless in reversed(facts):
                    fewer = [fact for fact in facts if fact != needless]
                    facts = fewer if await checks(proof(method, fewer)) else facts
                return self._spell(proof(method, facts))
        return None

    async def is_safe(self, theorem: Statement, operation: Operation, limit: float) -> bool:
        question = "safe", str(operation.number), f"{limit:.3f}"
        return "safe" in await self._ask(theorem, limit, *question)

    async def inexact_at(
        self, theorem: Statement, operation: Operation, limit: float
    ) -> str | None:
        values = (await self._ask(theorem, limit, "inexact", str(operation.number)))["values"]
        return self._spell(values[0]) if values else None


def _is_used(name: str, head: Command) -> bool:
    return is_written(name, " ".join(word for word in head.words if word != name))


async def read_statements(
    source: Source,
    body_start: int,
    stepper: Stepper,
    imports: Imports,
    symbols: Symbols,
    patience: Patience,
) -> Statements:
    # A byte order mark fails a build, but changes no statement.
    scan = _Scan(Source(source.path, source.text), stepper, imports, patience)
    faults = (await scan.examine(body_start)).faults
    errors = [(u.target.line, u.target.error) for u in scan.unproved if u.target.error]
    scan.broken = sorted([*((fault.line, fault.message) for fault in faults), *errors])
    return TheoryStatements(scan, stepper, symbols)
