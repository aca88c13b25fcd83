"""The types that a prover would infer for a claim, to tell which have to be written."""

from collections.abc import Iterator
from itertools import count

from agent.provers.terms import (
    BOOL,
    FUNCTION,
    INT,
    NAT,
    SET,
    Call,
    Claim,
    Lambda,
    Match,
    Number,
    Problem,
    Term,
    Type,
    Variable,
)

_A, _B = Type("'a"), Type("'b")
_SET, _TEST, _MAP = Type(SET, (_A,)), Type(FUNCTION, (_A, BOOL)), Type(FUNCTION, (_A, _B))
_SIGNATURES = {
    **dict.fromkeys(("+", "-", "*", "div", "mod", "min", "max"), (_A, _A, _A)),
    **dict.fromkeys(("=", "<=", "<"), (_A, _A, BOOL)),
    **dict.fromkeys(("negate", "abs"), (_A, _A)),
    **dict.fromkeys(("all", "exists"), (_TEST, BOOL)),
    **dict.fromkeys(("all_in", "exists_in"), (_SET, _TEST, BOOL)),
    **dict.fromkeys(("union", "inter"), (_SET, _SET, _SET)),
    **{"minus": (_A, _A, _A), "subset": (_SET, _SET, BOOL), "member": (_A, _SET, BOOL)},
    **{"empty": (_SET,), "insert": (_A, _SET, _SET), "if": (BOOL, _A, _A, _A)},
    **{"^": (_A, NAT, _A), "to_int": (NAT, INT), "apply": (_MAP, _A, _B)},
    "update": (_MAP, _A, _B, _MAP),
}
"""The parameters and then the result, of the built-in symbols that have several types."""


class Inference:
    """The most general types in a claim. An unknown's name starts with `?`."""

    def __init__(self, problem: Problem, claim: Claim) -> None:
        self.variables: dict[Variable, Type] = {}
        self.constants: list[tuple[Call | Number, Type]] = []
        """Each use of a numeral, or of a symbol with no arguments."""
        self._solved: dict[str, Type] = {}
        self._numbers = count()
        self._signatures = {f.symbol: (*f.parameters, f.result) for f in problem.functions.values()}
        self._signatures |= _SIGNATURES
        for datatype in problem.datatypes.values():
            self._signatures |= {
                c.symbol: (*c.fields, datatype.type) for c in datatype.constructors
            }
        for term in (*claim.premises, claim.conclusion):
            self.unify(self._type_of(term), BOOL)

    def resolved(self, type_: Type) -> Type:
        if type_.name in self._solved:
            return self.resolved(self._solved[type_.name])
        return Type(type_.name, (*map(self.resolved, type_.arguments),))

    def unify(self, a: Type, b: Type) -> None:
        a, b = sorted(map(self.resolved, (a, b)), key=lambda t: not t.name.startswith("?"))
        if a.name.startswith("?") and a.name not in names_in(b):
            self._solved[a.name] = b
        for x, y in zip(a.arguments, b.arguments, strict=False):
            self.unify(x, y)

    def _instance(self, type_: Type, use: int) -> Type:
        name = f"?{use}{type_.name}" if type_.name.startswith("'") else type_.name
        return Type(name, (*(self._instance(argument, use) for argument in type_.arguments),))

    def _type_of(self, term: Term) -> Type:
        use = next(self._numbers)
        result = self._instance(_A, use)
        match term:
            case Variable():
                return self.variables.setdefault(term, result)
            case Lambda(variable, body):
                return Type(FUNCTION, (self._type_of(variable), self._type_of(body)))
            case Match(subject, branches):
                for pattern, body in branches:
                    self.unify(self._type_of(subject), self._type_of(pattern))
                    self.unify(result, self._type_of(body))
            case Call(symbol, arguments, type_):
                signature = self._signatures.get(symbol) or (*(x.type for x in arguments), type_)
                *parameters, result = (self._instance(part, use) for part in signature)
                for parameter, argument in zip(parameters, arguments, strict=False):
                    self.unify(parameter, self._type_of(argument))
        if isinstance(term, Number) or (isinstance(term, Call) and not term.arguments):
            self.constants.append((term, result))
        return result


def names_in(type_: Type) -> Iterator[str]:
    yield type_.name
    for argument in type_.arguments:
        yield from names_in(argument)
