"""What a goal offers to automation, read from its printed text."""

import itertools
import re
from collections.abc import Iterator, Sequence

from agent.provers.interface import State
from agent.provers.lean.process.replies import Call, Inequality, Local, Premise, Profile
from agent.provers.lean.process.server.catalog import Catalog, Printed
from agent.provers.lean.process.server.opening import Entry, Opening, head_of
from agent.provers.lean.process.server.terms import Term, names_in, parse, renamed
from agent.provers.lean.syntax.lexer import masked

_MAX_DEFINITIONS = 12
_MAX_PREMISES = 24
_NUMBERS = {"Nat", "Int", "Real", "Rat", "Complex", "NNReal", "Fin", "ZMod", "BitVec"}
_WITNESS = re.compile(r"Exists fun \(\S+ : (.*?)\) (?:=>|↦)")
_THEOREM = re.compile(r"\b(?:theorem|lemma)\b")
_SYMBOL = re.compile(r"\+\+|::|[-+*/%^∣∈≤<≠¬∧∨↔∃]|[A-Za-z_][\w']{2,}")


async def profile(catalog: Catalog, state: State, opening: Opening, limit: float) -> Profile:
    constants = await constants_beneath(catalog, state, opening, limit)
    definitions = [name for name, c in constants.items() if c.users and c.unfoldable]
    return _Reading(catalog, state, opening, constants).profile(definitions[:_MAX_DEFINITIONS])


async def constants_beneath(
    catalog: Catalog, state: State, opening: Opening, limit: float
) -> dict[str, Printed]:
    """Those of the goal, and the file's own beneath them, the nearest first."""
    own = catalog.own(state)
    by_name = {constant.name: constant for constant in own.values()}
    queue = [own[name] for name in opening.constants if name in own]
    for constant in queue:
        beneath = (by_name[name] for name in constant.shape.refers if name in by_name)
        queue += [c for c in beneath if not c.is_proof and c not in queue]
    reached = [constant.user_name for constant in queue if constant.span][: 3 * _MAX_DEFINITIONS]
    return opening.constants | await catalog.look_up(state, reached, limit)


class _Reading:
    def __init__(
        self, catalog: Catalog, state: State, opening: Opening, constants: dict[str, Printed]
    ) -> None:
        self._catalog, self._state, self._opening = catalog, state, opening
        self._constants = constants
        self._locals = local_names(opening.entries)
        """What automation calls each name of the opening."""
        self._names = {name: self._in_scope(name) for name in constants} | self._locals
        self._target = parse(opening.goal.target)
        self._facts = [parse(e.binding.type) for e in opening.entries if e.is_fact]

    def profile(self, definitions: Sequence[str]) -> Profile:
        opening, target = self._opening, self._target
        terms = list({t.text: t for s in (target, *self._facts) for t in self._closed(s)}.values())
        divisors = [s[1] for t in terms if (s := t.sides("%"))]
        divisors += [s[0] for t in terms if (s := t.sides("∣"))]
        products = [s for t in terms if (s := t.sides("*")) and all(map(self._varies, s))]
        powers = [s for t in terms if (s := t.sides("^")) and self._varies(t)]
        witness = _WITNESS.match(opening.bare.target)
        claims = (Term("", "¬", (target,)), *self._facts)
        return Profile(
            goals=opening.goals,
            introduced=tuple(self._locals[e.name] for e in opening.entries if e.introduced),
            target=self._text(target),
            head=head_of(opening.bare.target),
            locals=tuple(map(self._local, opening.entries)),
            definitions=tuple(map(self._in_scope, definitions)),
            predicates=tuple(
                self._in_scope(name)
                for name, c in opening.constants.items()
                if c.users and c.kind in ("inductive", "structure") and c.result == "Prop"
            ),
            calls=tuple(self._calls(terms, definitions)),
            premises=tuple(self._premises({*opening.constants, *definitions})),
            moduli=tuple(int(d.text) for d in divisors if d.text.isdecimal() and len(d.text) < 99),
            products=tuple((self._text(a), self._text(b)) for a, b in products),
            powers=tuple((self._text(a), self._text(b)) for a, b in powers),
            inequalities=tuple(i for claim in claims for i in self._inequalities(claim)),
            witness=renamed(witness[1], self._names) if witness else None,
        )

    def _in_scope(self, name: str) -> str:
        return self._catalog.in_scope(self._state, name, self._locals.values())

    def _text(self, term: Term) -> str:
        return renamed(term.text, self._names)

    def _varies(self, term: Term) -> bool:
        return any(name in self._locals for name in names_in(term.text))

    def _closed(self, statement: Term) -> Iterator[Term]:
        """Its subterms without a bound variable."""
        for term in itertools.islice(statement.walk(), 2000):
            names = (re.sub(r"\.\d.*", "", name) for name in names_in(term.text))
            if term.parts and all(name in self._names for name in names):
                yield term

    def _local(self, entry: Entry) -> Local:
        head = {"GE.ge": "LE.le", "GT.gt": "LT.lt", "Ne": "Not"}.get(entry.head, entry.head)
        family = self._constants.get(head)
        family = family if family and family.kind in ("inductive", "structure") else None
        type_, name = parse(entry.binding.type), self._locals[entry.name]
        arguments = type_.parts if type_.head == head else parse(entry.bare).parts
        indices = arguments[len(arguments) - family.indices :] if family else ()
        return Local(
            name=None if "✝" in name else name,
            type=renamed(entry.binding.type, self._names),
            head="" if head in self._locals or head in ("Type", "Sort", "Prop") else head,
            is_fact=entry.is_fact,
            constructors=len(family.constructors) if family else 0,
            recursive=bool(family and family.recursive),
            in_target=entry.name in names_in(self._opening.bare.target),
            fixed_indices=tuple(self._text(i) for i in indices if i.text not in self._locals),
        )

    def _calls(self, terms: Sequence[Term], definitions: Sequence[str]) -> Iterator[Call]:
        for term in terms:
            function = self._constants.get(term.head)
            if not function or not any(part.text in self._locals for part in term.parts):
                continue
            if term.head in definitions or (function.unfoldable and function.recursive):
                yield Call(
                    function=self._in_scope(term.head),
                    text=self._text(term),
                    recursive=function.recursive,
                    two_cases=parse(function.result).head in ("Option", "Bool"),
                )

    def _premises(self, constants: set[str]) -> Iterator[Premise]:
        """A definition of the file weighs as much as twenty symbols."""
        own = self._catalog.own(self._state)
        in_goal = {own[name].name for name in constants if name in own}
        symbols = set(_SYMBOL.findall(self._opening.goal.text))
        scored = []
        for name, constant in own.items():
            statement = masked(self._catalog.source(constant)).partition(":=")[0]
            if not (constant.is_proof and _THEOREM.search(statement)):
                continue
            refers = set(constant.shape.refers)
            if refers and not refers & in_goal:
                continue
            used = set(_SYMBOL.findall(statement.partition(name.rpartition(".")[2])[2]))
            shared = 20 * len(refers & in_goal) + 3 * len(used & symbols)
            other = 20 * len(refers - in_goal) + 3 * len(used - symbols)
            if shared:
                scored.append((-shared / (shared + other + 10), name, constant.name))
        for _, name, known_as in sorted(scored)[:_MAX_PREMISES]:
            yield Premise(constant=known_as, name=self._in_scope(name))

    def _inequalities(self, claim: Term) -> Iterator[Inequality]:
        if claim.head == "∧":
            for part in claim.parts:
                yield from self._inequalities(part)
        elif claim.head == "¬" and claim.parts[0].head != "∧":
            for i in self._inequalities(claim.parts[0]):
                yield Inequality(small=i.large, large=i.small, strict=not i.strict, type=i.type)
        elif (sides := claim.sides("≤", "<", "≥", ">")) and (type_ := self._number_type(claim)):
            small, large = map(self._text, sides if claim.head in "≤<" else sides[::-1])
            yield Inequality(small=small, large=large, strict=claim.head in "<>", type=type_)

    def _number_type(self, claim: Term) -> str | None:
        """A guess from its variables. Automation has Lean check each fact that it makes of it."""
        named = names_in(claim.text)
        types = {e.head for e in self._opening.entries if e.name in named} & _NUMBERS
        if types - {"Nat", "Int"}:
            return None
        return "Int" if "Int" in types or "↑" in claim.text else "Nat"


def local_names(entries: Sequence[Entry]) -> dict[str, str]:
    names = {entry.name: entry.shown for entry in entries if not entry.introduced}
    for entry in entries[len(names) :]:
        base = entry.shown.partition("✝")[0]
        # That is Lean's name for what stands before an arrow.
        base = "h" if entry.is_fact and base in ("a", "x") else base
        numbered = (f"{base}_{number}" for number in itertools.count(1))
        free = (n for n in itertools.chain([base], numbered) if n not in names.values())
        names[entry.name] = next(free)
    return names
