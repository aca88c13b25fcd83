"""Writes terms and claims in Lean. The term language has one `bool` for `Bool` and `Prop`."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby

from agent.provers.exported import free_variables
from agent.provers.inference import Inference, names_in
from agent.provers.printing import APPLICATION, ATOM, LOOSE, Infix, Printer, Text, within
from agent.provers.terms import (
    BOOL,
    FUNCTION,
    NAT,
    Call,
    Lambda,
    Match,
    Number,
    Term,
    Type,
    Variable,
)

_FORMS = {
    **{"true": "true", "false": "false", "to_nat": "Int.toNat ARG0"},
    **{name: f"{name} ARG0 ARG1" for name in ("min", "max")},
    **{same: f"ARG0 {same} ARG1" for same in "+-*^"},
    **{"div": "ARG0 / ARG1", "mod": "ARG0 % ARG1"},
    **{"and": "ARG0 && ARG1", "or": "ARG0 || ARG1", "=": "ARG0 == ARG1"},
    # The library's lemmas have these operators, and not the functions of their instances.
    **{"List.append": "ARG0 ++ ARG1", "List.Mem": "ARG0 ∈ ARG1"},
    **{"List.get?Internal": "ARG0[ARG1]?", "Ord.compare": "compare ARG0 ARG1"},
}
_CONNECTIVES = {"and": "∧", "or": "∨", "implies": "→"}
_RELATIONS = {"<=": "≤", "<": "<", "=": "=", "List.Mem": "∈"}
_DENIALS = {"=": "≠", "List.Mem": "∉"}
_BINDERS = {"all": "∀", "exists": "∃"}
_TYPES = {"bool": "Bool", "nat": "Nat", "int": "Int"}
_NOT = 40


class LeanPrinter(Printer):
    infixes = {  # noqa: RUF012
        "↔": Infix(20),
        "→": Infix(25, to_right=True),
        **{"∨": Infix(30, to_right=True), "||": Infix(30, to_left=True)},
        **{"∧": Infix(35, to_right=True), "&&": Infix(35, to_left=True)},
        **dict.fromkeys((*_RELATIONS.values(), *_DENIALS.values(), "=="), Infix(50)),
        **dict.fromkeys(("+", "-", "++"), Infix(65, to_left=True)),
        "::": Infix(67, to_right=True),
        **dict.fromkeys("*/%", Infix(70, to_left=True)),
        "^": Infix(75, to_right=True),
    }

    @cached_property
    def _propositions(self) -> frozenset[str]:
        """Also the variables that are passed where a function wants a predicate."""
        known = self.spelling.propositions
        return known | {
            argument.name
            for term in (*self.claim.premises, self.claim.conclusion)
            for call in within(term)
            if isinstance(call, Call)
            for index, argument in enumerate(call.arguments)
            if isinstance(argument, Variable) and f"{call.symbol} {index}" in known
        }

    @cached_property
    def _ambiguous(self) -> list[Term]:
        """The constants whose types no variable decides, such as a `[]` in `drop n [] = []`."""
        inference, found = Inference(self.problem, self.claim), list[Term]()
        for x, type_ in inference.variables.items():
            inference.unify(type_, x.type)
        for constant, type_ in inference.constants:
            is_open = any(name.startswith("?") for name in names_in(inference.resolved(type_)))
            found += [constant] * (is_open and constant.type != NAT)
            inference.unify(type_, constant.type)
        return found

    def signature(self) -> str:
        """What follows a theorem's name: its binders, a colon and its conclusion."""
        typed = [*self.variables, *self._ambiguous]
        names = (n for x in typed for n in names_in(x.type) if n.startswith("'"))
        kinds = self.spelling.types
        binders = [kinds.get(name, f"{{{name[1:]} : Type _}}") for name in dict.fromkeys(names)]
        for type_, group in groupby(self.variables, key=self._type_of):
            binders.append(f"({' '.join(self.name(x.name) for x in group)} : {type_})")
        for name, premise in zip(self.hypotheses(), self.claim.premises, strict=True):
            binders.append(f"({name} : {self.proposition(premise).text})")
        head = " ".join([*filter(None, binders), ":"])
        conclusion = self.proposition(self.claim.conclusion).text
        return (
            f"{head}\n    {conclusion}" if len(head + conclusion) > 70 else f"{head} {conclusion}"
        )

    def hypotheses(self) -> list[str]:
        """They may hide a fact of the goal, which the lemma does not use, but no function."""
        count = len(self.claim.premises)
        wanted = [f"h{number + 1}" if count > 1 else "h" for number in range(count)]
        self._taken -= {*wanted} - {function.word for function in self.problem.functions.values()}
        return [*map(self.name, wanted)]

    def _type_of(self, x: Variable) -> str:
        text = self._type(x.type).text
        return text.removesuffix("Bool") + "Prop" if self.is_proposition(x) else text

    def _type(self, type_: Type) -> Text:
        texts = [*map(self._type, type_.arguments)]
        if type_.name.startswith("'"):
            return Text(type_.name[1:])
        if type_.name == FUNCTION:
            return self.written("ARG0 → ARG1", texts)
        return self.written(_TYPES.get(type_.name) or self.spelling.types[type_.name], texts)

    def is_proposition(self, term: Term) -> bool:
        """Whether Lean would rather have it as a `Prop`, or as a function into `Prop`."""
        match term:
            case Variable(name, type_):
                while type_.name == FUNCTION:
                    type_ = type_.arguments[1]
                return type_ == BOOL and name in self._propositions
            case Call("apply", (function, _)):
                return self.is_proposition(function)
            case Call("not" | "and" | "or", arguments):
                return any(map(self.is_proposition, arguments))
            case Call("if", (_, *branches)):
                return any(map(self.is_proposition, branches))
            case Call(symbol):
                is_built_in = symbol in (*_RELATIONS, *_BINDERS, "implies")
                return is_built_in or symbol in self.spelling.propositions
            case Match(_, branches):
                return any(self.is_proposition(body) for _, body in branches)
        return False

    def proposition(self, term: Term) -> Text:
        match term:
            case Lambda():
                return self._function(term, as_proposition=True)
            case Call("true" | "false" as value):
                return Text(value.title())
            case Call("all" | "exists" as symbol, (Lambda(x, body),)):
                return self._quantified(symbol, x, body)
            case Call("=", (a, b)) if a.type == BOOL and any(map(self.is_proposition, (a, b))):
                return self.written("ARG0 ↔ ARG1", [self.proposition(a), self.proposition(b)])
            case Call("not", (Call(symbol, (a, b)),)) if symbol in _DENIALS and a.type != BOOL:
                return self.written(f"ARG0 {_DENIALS[symbol]} ARG1", [self.term(a), self.term(b)])
            case Call("not", (denied,)) if self.is_proposition(denied):
                return Text(f"¬ {self.proposition(denied).at(APPLICATION)}", _NOT)
            case Call("not", (denied,)):
                return self.written("ARG0 = ARG1", [self.term(denied), Text("false")])
            case Call(symbol, sides) if symbol in _CONNECTIVES:
                texts = [*map(self.proposition, sides)]
                return self.written(f"ARG0 {_CONNECTIVES[symbol]} ARG1", texts)
            case Call(symbol, sides) if symbol in _RELATIONS:
                return self.written(f"ARG0 {_RELATIONS[symbol]} ARG1", [*map(self.term, sides)])
        if self.is_proposition(term):
            return self._plain(term)
        return self.written("ARG0 = ARG1", [self.term(term), Text("true")])

    def _quantified(self, symbol: str, x: Variable, body: Term) -> Text:
        bound = f"{self.name(x.name)} : {self._type_of(x)}"
        guard = "implies" if symbol == "all" else "and"
        match body:
            case Call(connective, (Call("List.Mem", (element, list_)), rest)) if (
                connective == guard and element == x and x not in free_variables(list_)
            ):
                bound, body = f"{self.name(x.name)} ∈ {self.term(list_).at(51)}", rest
        return Text(f"{_BINDERS[symbol]} {bound}, {self.proposition(body).text}", LOOSE)

    def _function(self, term: Lambda, *, as_proposition: bool) -> Text:
        bound, body = [term.variable], term.body
        while isinstance(body, Lambda):
            bound, body = [*bound, body.variable], body.body
        if self.is_proposition(body) == as_proposition and (
            short := self.contracted(term, self._plain)
        ):
            return short
        show = self.proposition if as_proposition else self.term
        if isinstance(body, Call) and (section := self._section(bound, body, show)):
            return section
        text = show(body)
        return Text(f"fun {' '.join(self.name(x.name) for x in bound)} => {text.text}", LOOSE)

    def _section(
        self, bound: Sequence[Variable], body: Call, show: Callable[[Term], Text]
    ) -> Text | None:
        """`(· < v)`, for an operator whose operands are all variables."""
        operands = body.arguments
        if len(operands) != 2 or not all(isinstance(x, Variable) for x in operands):
            return None
        words = show(body).text.split()
        if [x for x in operands if x in bound] != bound or words[1] not in self.infixes:
            return None
        names = {self.name(x.name) for x in bound}
        return Text(f"({' '.join('·' if word in names else word for word in words)})")

    def term(self, term: Term) -> Text:
        """As a value: a `Bool`, where it is true or false."""
        if any(term is constant for constant in self._ambiguous):
            return Text(f"({self._plain(term).text} : {self._type(term.type).text})")
        if term.type == BOOL and self.is_proposition(term):
            return Text(f"decide {self.proposition(term).at(ATOM)}", APPLICATION)
        return self._plain(term)

    def _plain(self, term: Term) -> Text:
        show = self.proposition if self.is_proposition(term) else self.term
        match term:
            case Variable(name):
                return Text(self.name(name))
            case Number(value):
                return Text(str(value), ATOM if value >= 0 else LOOSE)
            case Lambda():
                return self._function(term, as_proposition=False)
            case Match(subject, ((Variable() as x, body),)):
                bound = self.term(subject).text
                return Text(f"(let {self.name(x.name)} := {bound}; {show(body).text})")
            case Match(subject, branches):
                rows = "".join(f" | {self.term(p).text} => {show(t).text}" for p, t in branches)
                return Text(f"(match {self.term(subject).text} with{rows})")
            case Call("if", (test, a, b)):
                parts = self.condition(test), show(a).at(1), show(b).text
                return Text("if {} then {} else {}".format(*parts), LOOSE)
            case Call("not", (denied,)):
                return Text(f"!{self.term(denied).at(APPLICATION)}", _NOT)
            case Call("apply", (function, argument)):
                head = self._plain(function).at(APPLICATION)
                return Text(f"{head} {self.term(argument).at(ATOM)}", APPLICATION)
            case Call("to_int", (argument,)):
                # A cast would go to the leaves, where subtraction means something else.
                text = self.term(argument)
                inner = text.text if text.level >= APPLICATION else f"({text.text} : Nat)"
                return Text(f"({inner} : Int)")
            case Call("to_nat", (Call("abs", (argument,)),)):
                return self.written("Int.natAbs ARG0", [self.term(argument)])
            case Call("negate", (argument,)):
                return Text(f"-{self.term(argument).at(APPLICATION)}", 75)
            case Call("succ", (argument,)):
                return self.written("ARG0 + ARG1", [self.term(argument), Text("1")])
        return self._call(term)

    def condition(self, test: Term) -> str:
        return (self.proposition(test) if self.is_proposition(test) else self.term(test)).text

    def _call(self, call: Call) -> Text:
        if elements := self.elements(call):
            return Text(f"[{', '.join(self.term(element).text for element in elements)}]")
        texts = [
            self.proposition(argument)
            if f"{call.symbol} {index}" in self.spelling.propositions
            and not isinstance(argument, Variable)
            else self.term(argument)
            for index, argument in enumerate(call.arguments)
        ]
        form = _FORMS.get(call.symbol) or self.spelling.forms.get(call.symbol, call.symbol)
        return self.written(form, texts)
