"""The audit's questions about a theorem's statement. Each claim that it makes up from the printed
statement becomes the goal of a state, for the stepper to prove or refute."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from agent.provers.interface import State
from agent.provers.lean.process.errors import Rejected
from agent.provers.lean.process.replies import NO_VALUES, Binder, StatementParts
from agent.provers.lean.process.server import arguments, profiling
from agent.provers.lean.process.server.catalog import Catalog
from agent.provers.lean.process.server.goals import goals_in
from agent.provers.lean.process.server.opening import Opening
from agent.provers.lean.process.server.operations import Operation, operations
from agent.provers.lean.process.server.runner import Runner
from agent.provers.lean.process.server.terms import bound_in, names_in, parse, renamed
from agent.provers.lean.process.stepper import Move, Slot, Stepper
from agent.provers.lean.syntax.lexer import masked

_TYPED = "set_option pp.numericTypes true in set_option pp.funBinderTypes true in "
_TYPED_NUMERAL = re.compile(r"\((\d+) : [^()]*\)")
_SECTION_VARIABLES = re.compile(r"^ *variable\b.*(?:\n +[({\[⦃].*)*", re.MULTILINE)
_UNCOMPUTABLE = re.compile(r"\b(?:Real|Complex)\b|[ℝℂ]")


class Audit:
    """Of one theorem."""

    def __init__(
        self, stepper: Stepper, runner: Runner, catalog: Catalog, state: State, opening: Opening
    ) -> None:
        self._stepper, self._runner, self._catalog = stepper, runner, catalog
        self._state, self._opening = state, opening
        self._shown = profiling.local_names(opening.entries)
        self._operations: list[Operation] = []

    async def parts(self, limit: float) -> StatementParts:
        entries, target = self._opening.entries, self._opening.goal.target
        self._operations = await self._whole_number_operations(limit)
        ignored, unread = await self._ignored(limit)
        unanswered = [f"whether `{name}` ignores an argument" for name in unread]
        if (await self._runner.baseline(self._state)).axioms(0) is None:
            unanswered.append("whether it is false, or cuts off or rounds a number")
        return StatementParts(
            variables=tuple(await self._variables(limit)),
            operations=tuple((o.kind, self._as_written(o.term.text)) for o in self._operations),
            ignored=tuple(ignored),
            may_be_vacuous=any(entry.is_fact for entry in entries)
            and target not in ("False", *self._shown),
            unanswered=tuple(unanswered),
        )

    async def refute(self, limit: float) -> str | None:
        """Puts in each variable that a fact defines: no search would guess it."""
        state, given = self._state, list[str]()
        with suppress(Rejected):
            opened = await self._stepper.move(state, self._opened(), limit)
            for fact, name, value, proof in self._definitions(await self._typed_facts(limit)):
                with suppress(Rejected):
                    put = Move(f"obtain rfl : {name} = ({value}) := {proof}\ntry clear {fact}")
                    opened = await self._stepper.move(opened.state, put, limit)
                    state = opened.state
                    given.append(self._as_written(f"{name} = {value}"))
        if (found := await self._stepper.refute(state, limit)) is None:
            return None
        return ", ".join([*given, *([] if given and found == NO_VALUES else [found])])

    async def is_safe(self, number: int, limit: float) -> bool:
        operation = self._operations[number]
        exact = operation.place.claim(operation.place.facts, operation.exact)
        for claim, tactic in (
            (operation.vouched, "omega"),
            (operation.vouched, "simp_all"),
            (exact, "grind"),
        ):
            with suppress(Rejected):
                state = await self._claimed(claim, limit)
                moved = await self._stepper.move(state, Move(f"intros\n{tactic}"), limit)
                if moved.state.done:
                    return True
        return False

    async def inexact_at(self, number: int, limit: float) -> str | None:
        operation = self._operations[number]
        place, variables = (
            operation.place,
            {*self._shown, *names_in(" ".join(operation.place.binders))},
        )
        facts = [fact for fact in place.facts if not _UNCOMPUTABLE.search(fact)]
        tests = [
            f"have : {place.claim([], f'Decidable ({fact})')} := by intros; infer_instance"
            for fact in facts
        ]
        decidable = [
            fact for fact, holds in zip(facts, await self._hold(tests, limit), strict=True) if holds
        ]
        reached = variables & {*names_in(operation.exact)}
        functions = {e.name for e in self._opening.entries if e.head == "∀"} & reached
        for _ in decidable:
            bearing = [fact for fact in decidable if reached & {*names_in(fact)}]
            reached |= variables & {*names_in(" ".join(bearing))}
        kept = [fact for fact in decidable if reached & {*names_in(fact)}]
        # A function that is chosen without the facts about it shows nothing.
        if any(functions & {*names_in(fact)} for fact in place.facts if fact not in kept):
            return None
        state = await self._claimed(place.claim(kept, operation.exact), limit)
        found = await self._stepper.refute(state, limit)
        return found and renamed(found, self._shown)

    def _opened(self, *tactics: str) -> Move:
        return Move("\n".join([*self._opening.tactics, *tactics]))

    async def _claimed(self, claim: str, limit: float) -> State:
        """A state whose goal is the claim, with only the variables that it needs."""
        names = [entry.name for entry in reversed(self._opening.entries)]
        text = self._opened(f"have : {claim} := by sorry").text
        slot = Slot(len(text) - len("sorry"), block=True, draft=None)
        (state,) = (await self._stepper.move(self._state, Move(text, (slot,)), limit)).slots
        cleared = "\n".join(["skip", *(f"try clear {name}" for name in names)])
        return (await self._stepper.move(state, Move(cleared), limit)).state

    async def _hold(self, tactics: Sequence[str], limit: float) -> list[bool]:
        """One by one, since a text that does not parse would take the others with it."""
        results = []
        for tactic in tactics:
            try:
                await self._stepper.move(self._state, self._opened(tactic), limit)
                results.append(True)
            except Rejected:
                results.append(False)
        return results

    async def _typed_facts(self, limit: float) -> dict[str, str]:
        """By name, and the target under `⊢`. A numeral says its type, and so reads back right."""
        tactics = [*self._opening.tactics, f"{_TYPED}trace_state"]
        output = await self._runner.probe(self._state, tactics, limit)
        goal = next(iter(goals_in(output.said(len(tactics) - 1))), self._opening.goal)
        pairs = zip(goal.bindings, self._opening.entries, strict=False)
        return {b.name: b.type for b, entry in pairs if entry.is_fact} | {"⊢": goal.target}

    def _as_written(self, text: str) -> str:
        text = _TYPED_NUMERAL.sub(r"\1", text)
        return renamed(text, self._shown)

    async def _whole_number_operations(self, limit: float) -> list[Operation]:
        facts = await self._typed_facts(limit)
        target, found = facts.pop("⊢"), []
        for operation in operations(list(facts.values()), target):
            types = ["Nat", "Int"] if operation.kind == "division" else ["Nat"]
            claims = (f"type_of% ({operation.term.text}) = {type_}" for type_ in types)
            tests = [f"have : {operation.place.claim([], c)} := by intros; rfl" for c in claims]
            if any(await self._hold(tests, limit)):
                found.append(operation)
        return found

    def _definitions(self, facts: dict[str, str]) -> Iterator[tuple[str, str, str, str]]:
        """Each fact such as `∀ x, f x = 2 * x`, its variable, the value, and why that is so."""
        for fact, text in facts.items():
            term, binders = parse(text), ""
            if term.head == "∀" and len(term.parts) == 2:
                binders, term = term.parts[0].text, term.parts[1]
            if fact == "⊢" or not (sides := term.sides("=")):
                continue
            (call, value), bound = sides, bound_in(binders)
            is_variable = call.head in self._shown and call.head not in names_in(value.text)
            if is_variable and [part.text for part in call.parts] == bound:
                proof = "".join(f"funext fun {x} => " for x in bound) + " ".join(
                    [f"@{fact}", *bound]
                )
                function = f"fun {binders} => " if bound else ""
                yield fact, call.head, function + value.text, proof

    async def _variables(self, limit: float) -> list[Binder]:
        own = [entry for entry in self._opening.entries if not entry.introduced]
        names = " ".join(entry.name for entry in self._opening.entries)
        tactics = [
            *self._opening.tactics,
            f"try revert {names}" if names else "skip",
            "trace_state",
        ]
        closed = (await self._runner.probe(self._state, tactics, limit)).said(len(tactics) - 1)
        implicit = bound_in(" ".join(re.findall(r"\{[^{}:]+ : ", closed)))
        above = masked(self._runner.frame(self._state).above)
        of_sections = bound_in(" ".join(_SECTION_VARIABLES.findall(above)))
        return [
            Binder(
                name=entry.name,
                type=self._as_written(entry.binding.type),
                implicit=entry.name in implicit,
                sort=bool(re.fullmatch(r"(?:Type|Sort|Prop)\b[^→]*", entry.bare)),
            )
            for entry in own
            if not entry.is_fact and entry.name == entry.shown and entry.name not in of_sections
        ]

    async def _ignored(self, limit: float) -> tuple[list[tuple[str, str]], list[str]]:
        """Also the definitions whose equations Lean does not print."""
        constants = await profiling.constants_beneath(
            self._catalog, self._state, self._opening, limit
        )
        defined = {name: c for name, c in constants.items() if c.users and c.unfoldable}
        commands = [command for name in defined for command in arguments.commands(name)]
        output = await self._runner.probe(self._state, [], limit, commands)
        heads = (parse(a.type).conclusion.head for c in defined.values() for a in c.arguments)
        types = await self._catalog.look_up(self._state, names_in(" ".join(heads)), limit)
        found = {
            name: arguments.ignored(name, output.printed(2 * n), output.printed(2 * n + 1), types)
            for n, name in enumerate(defined)
        }
        ignored = [(name, x) for name, unread in found.items() for x in unread or ()]
        return ignored, [name for name, unread in found.items() if unread is None]
