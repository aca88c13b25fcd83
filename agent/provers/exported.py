"""Reads the JSON in which a prover's own code exports a goal, and makes a `Problem` of it.

A type is `[name, *arguments]`. A term is one of

    ["variable", name, type]          ["number", value, type]     ["lambda", variable, body]
    ["call", symbol, type, arguments] ["match", subject, [[pattern, body], …]]

A call may have any number of arguments here, and an inductive predicate comes with its rules.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import count
from typing import Any

from pydantic import BaseModel

from agent.provers.terms import (
    BOOL,
    BUILT_IN,
    FUNCTION,
    NAT,
    Call,
    Claim,
    Constructor,
    Datatype,
    Equation,
    Fact,
    Function,
    Lambda,
    Match,
    Number,
    Problem,
    Spelling,
    Term,
    Type,
    Variable,
)

Json = list[Any]

_ARITIES = dict.fromkeys(BUILT_IN, 2) | {
    **dict.fromkeys(("true", "false", "empty"), 0),
    **dict.fromkeys(("not", "all", "exists", "succ", "negate", "abs", "to_int", "to_nat"), 1),
    **dict.fromkeys(("if", "update"), 3),
}
_QUANTIFIERS = ("all", "exists", "all_in", "exists_in")
_TRUE, _FALSE = Call("true", (), BOOL), Call("false", (), BOOL)


class _Claim(BaseModel):
    premises: list[Json]
    conclusion: Json


class _Function(BaseModel):
    symbol: str
    word: str
    form: str
    parameters: list[Json]
    result: Json
    library: bool
    equations: list[tuple[list[Json], Json]]
    introductions: list[_Claim]
    induction: str = ""
    unfolding: str = ""
    predicate: str = ""


class _Constructor(BaseModel):
    symbol: str
    form: str
    fields: list[Json]


class _Type(BaseModel):
    type: Json
    form: str
    constructors: list[_Constructor] = []
    splitting: str = ""


class _Fact(BaseModel):
    name: str
    claim: _Claim
    automatic: bool


class _Export(BaseModel):
    goal: _Claim
    introduced: tuple[str, ...]
    functions: list[_Function]
    types: list[_Type]
    facts: list[_Fact]
    taken: frozenset[str]
    propositions: frozenset[str] = frozenset()


def problem_in(text: str) -> Problem:
    export = _Export.model_validate_json(text)
    reader = _Reader(export)
    functions = (reader.function(f) for f in export.functions)
    constructors = [c for type_ in export.types for c in type_.constructors]
    spelling = Spelling(
        forms={f.symbol: f.form for f in export.functions}
        | {c.symbol: c.form for c in constructors},
        types={t.type[0]: t.form for t in export.types},
        inductions={f.symbol: f.induction for f in export.functions if f.induction},
        unfoldings={f.symbol: f.unfolding for f in export.functions if f.unfolding},
        predicates={f.symbol: f.predicate for f in export.functions if f.predicate},
        splittings={t.type[0]: t.splitting for t in export.types if t.splitting},
        propositions=export.propositions,
        introduced=export.introduced,
        taken=export.taken,
    )
    return Problem(
        reader.claim(export.goal),
        {t.type[0]: _datatype(t) for t in export.types if t.constructors},
        {function.symbol: function for function in functions if function.equations},
        tuple(Fact(f.name, reader.claim(f.claim), f.automatic) for f in export.facts),
        spelling,
    )


def _type(json: Json) -> Type:
    return Type(json[0], tuple(map(_type, json[1:])))


def _datatype(entry: _Type) -> Datatype:
    constructors = (Constructor(c.symbol, (*map(_type, c.fields),)) for c in entry.constructors)
    return Datatype(_type(entry.type), (*constructors,))


def _applied(function: Term, argument: Term) -> Term:
    return Call("apply", (function, argument), function.type.arguments[1])


def _joined(symbol: str, terms: Sequence[Term], otherwise: Term) -> Term:
    return reduce(lambda b, a: Call(symbol, (a, b), BOOL), terms[::-1]) if terms else otherwise


def free_variables(term: Term) -> Iterator[Variable]:
    """From left to right, with repeats."""
    match term:
        case Variable():
            yield term
        case Call(arguments=arguments):
            for argument in arguments:
                yield from free_variables(argument)
        case Lambda(variable, body):
            yield from (x for x in free_variables(body) if x != variable)
        case Match(subject, branches):
            yield from free_variables(subject)
            for pattern, body in branches:
                bound = {*free_variables(pattern)}
                yield from (x for x in free_variables(body) if x not in bound)


class _Reader:
    def __init__(self, export: _Export) -> None:
        self._constructors = {c.symbol: len(c.fields) for t in export.types for c in t.constructors}
        self._arities = _ARITIES | {f.symbol: len(f.parameters) for f in export.functions}
        self._arities |= self._constructors
        self._numbers = count()

    def _fresh(self, type_: Type) -> Variable:
        return Variable(f"_{next(self._numbers)}", type_)

    def claim(self, claim: _Claim) -> Claim:
        return Claim((*map(self._term, claim.premises),), self._term(claim.conclusion))

    def function(self, entry: _Function) -> Function:
        parameters = (*map(_type, entry.parameters),)
        equations = [Equation((*map(self._term, ps),), self._term(b)) for ps, b in entry.equations]
        if entry.introductions:
            equations = self._decided([*map(self.claim, entry.introductions)], parameters)
        signature = entry.symbol, parameters, _type(entry.result)
        word = entry.word.lower() if entry.word[1:].isupper() else entry.word
        return Function(*signature, (*equations,), word, entry.library, bool(entry.induction))

    def _term(self, json: Json) -> Term:
        match json:
            case ["variable", name, type_]:
                return Variable(name, _type(type_))
            case ["number", value, type_]:
                return Number(value, _type(type_))
            case ["lambda", ["variable", name, type_], body]:
                return Lambda(Variable(name, _type(type_)), self._term(body))
            case ["match", subject, branches]:
                pairs = ((self._term(pattern), self._term(body)) for pattern, body in branches)
                return Match(self._term(subject), (*pairs,))
            case ["call", symbol, type_, arguments]:
                return self._call(symbol, [*map(self._term, arguments)], _type(type_))
        raise ValueError(f"{json} is no term")

    def _call(self, symbol: str, arguments: Sequence[Term], type_: Type) -> Term:
        if symbol == "apply":
            return reduce(_applied, arguments)
        if symbol == "exists" and [a.type for a in arguments] == [BOOL, BOOL]:
            # Lean's `∃ h : p, q`, where `q` needs the proof only to be stated.
            return Call("and", (*arguments,), BOOL)
        arity = self._arities.get(symbol, len(arguments))
        if len(arguments) > arity:
            *before, last = arguments
            return _applied(self._call(symbol, before, Type(FUNCTION, (last.type, type_))), last)
        if len(arguments) < arity and type_.name == FUNCTION:
            x = self._fresh(type_.arguments[0])
            return Lambda(x, self._call(symbol, [*arguments, x], type_.arguments[1]))
        if symbol in _QUANTIFIERS and not isinstance(arguments[-1], Lambda):
            x = self._fresh(arguments[-1].type.arguments[0])
            arguments = [*arguments[:-1], Lambda(x, _applied(arguments[-1], x))]
        return Call(symbol, (*arguments,), type_)

    def _is_pattern(self, term: Term) -> bool:
        if isinstance(term, Call):
            known = term.symbol in self._constructors or term.symbol in ("succ", "true", "false")
            return known and all(map(self._is_pattern, term.arguments))
        return isinstance(term, Variable | Number)

    def _decided(self, rules: Sequence[Claim], parameters: Sequence[Type]) -> list[Equation]:
        """An inductive predicate as equations, if its arguments say which rule applies, and how."""
        equations: list[Equation] = []
        for rule in rules:
            head = _with_successors(rule.conclusion)
            bound = [*free_variables(head)]
            body = _joined("and", rule.premises, _TRUE)
            if (
                not isinstance(head, Call)
                or not all(map(self._is_pattern, head.arguments))
                or len({*bound}) < len(bound)
                or not {*free_variables(body)} <= {*bound}
                or any(all(map(_overlap, head.arguments, e.patterns)) for e in equations)
            ):
                return []
            equations.append(Equation(head.arguments, body))
        return [*equations, Equation((*map(self._fresh, parameters),), _FALSE)]


def _with_successors(term: Term) -> Term:
    """As a pattern has it, where `n + 2` is two successors."""
    match term:
        case Call("+", (inner, Number(value))) if term.type == NAT:
            return reduce(lambda n, _: Call("succ", (n,), NAT), range(value), inner)
        case Call(arguments=arguments):
            return replace(term, arguments=(*map(_with_successors, arguments),))
    return term


def _overlap(a: Term, b: Term) -> bool:
    if isinstance(a, Call) and isinstance(b, Call):
        return a.symbol == b.symbol and all(map(_overlap, a.arguments, b.arguments))
    if isinstance(a, Number) and isinstance(b, Number):
        return a == b
    is_zero = any(isinstance(x, Number) and not x.value for x in (a, b))
    return isinstance(a, Variable) or isinstance(b, Variable) or not is_zero
