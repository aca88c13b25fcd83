"""Writes terms and claims in Isabelle's inner syntax."""

from agent.provers.inference import Inference, names_in
from agent.provers.printing import APPLICATION, ATOM, LOOSE, Infix, Printer, Text, filled
from agent.provers.terms import (
    BOOL,
    FUNCTION,
    Call,
    Lambda,
    Match,
    Number,
    Problem,
    Term,
    Type,
    Variable,
)

_FORMS = {
    **{"true": "True", "false": "False", "empty": "{}", "negate": "- ARG0"},
    **{"succ": "Suc ARG0", "to_int": "int ARG0", "to_nat": "nat ARG0", "abs": "abs ARG0"},
    **{name: f"{name} ARG0 ARG1" for name in ("min", "max", "insert")},
    **{
        symbol: f"ARG0 {operator} ARG1"
        for symbol, operator in (
            *((same, same) for same in ("=", "+", "-", "*", "div", "mod", "^", "<")),
            *(("and", r"\<and>"), ("or", r"\<or>"), ("implies", r"\<longrightarrow>")),
            *(("<=", r"\<le>"), ("member", r"\<in>"), ("subset", r"\<subseteq>")),
            *(("union", r"\<union>"), ("inter", r"\<inter>"), ("minus", "-")),
        )
    },
}
_DENIALS = {"=": r"\<noteq>", "member": r"\<notin>"}
_BINDERS = {"all": r"\<forall>", "exists": r"\<exists>"}
_NOT = 40


class IsabellePrinter(Printer):
    infixes = {  # noqa: RUF012
        **dict.fromkeys((r"\<longleftrightarrow>", r"\<longrightarrow>"), Infix(25, to_right=True)),
        r"\<or>": Infix(30, to_right=True),
        r"\<and>": Infix(35, to_right=True),
        **dict.fromkeys(("=", "<", r"\<le>", r"\<in>", r"\<subseteq>"), Infix(50)),
        **dict.fromkeys(_DENIALS.values(), Infix(50)),
        **dict.fromkeys(("+", "-", r"\<union>"), Infix(65, to_left=True)),
        **dict.fromkeys(("#", "@"), Infix(65, to_right=True)),
        **dict.fromkeys(("*", "div", "mod", r"\<inter>"), Infix(70, to_left=True)),
        "^": Infix(80, to_right=True),
        "!": Infix(100, to_left=True),
    }
    _untyped: frozenset[Variable] = frozenset()
    """Those of a statement whose types are still to be written."""

    def statement(self) -> str:
        """With a type on the first use of each variable that Isabelle would read more widely."""
        self._untyped = _undetermined(self.problem, self)
        parts = [self.term(term).text for term in (*self.claim.premises, self.claim.conclusion)]
        return r" \<Longrightarrow> ".join(parts)

    def term(self, term: Term) -> Text:
        match term:
            case Variable(name, type_) if term in self._untyped:
                self._untyped -= {term}
                return Text(f"({self.name(name)} :: {self._type(type_).text})")
            case Variable(name):
                return Text(self.name(name))
            case Number(value):
                return Text(str(value), ATOM if value >= 0 else LOOSE)
            case Lambda(variable, body):
                short = self.contracted(term, self.term)
                return short or self._binder(r"\<lambda>", variable, body)
            case Match(subject, ((Variable() as x, body),)):
                bound, scope = self.term(subject).text, self.term(body).text
                return Text(f"(let {self.name(x.name)} = {bound} in {scope})")
            case Match(subject, branches):
                head = f"case {self.term(subject).text} of "
                rows = (
                    rf"{self.term(p).text} \<Rightarrow> {self.term(t).at(1)}" for p, t in branches
                )
                return Text(f"({head}{' | '.join(rows)})")
        return self._call(term)

    def _binder(self, binder: str, variable: Variable, body: Term, within: str = "") -> Text:
        bound = self.term(variable).text.removeprefix("(").removesuffix(")")
        return Text(f"({binder}{bound}{within}. {self.term(body).text})")

    def _call(self, call: Call) -> Text:
        if elements := self.elements(call):
            return Text(f"[{', '.join(self.term(element).text for element in elements)}]")
        match call.symbol, call.arguments:
            case "all" | "exists", (Lambda(variable, body),):
                return self._binder(_BINDERS[call.symbol], variable, body)
            case "all_in" | "exists_in", (set_, Lambda(variable, body)):
                within = rf"\<in>{self.term(set_).at(51)}"
                return self._binder(_BINDERS[call.symbol[:-3]], variable, body, within)
            case "not", (Call(symbol, (a, b)),) if symbol in _DENIALS:
                return self.written(f"ARG0 {_DENIALS[symbol]} ARG1", [self.term(a), self.term(b)])
            case "insert", (element, Call("empty")):
                return Text(f"{{{self.term(element).text}}}")
        texts = [*map(self.term, call.arguments)]
        match call.symbol:
            case "not":
                return Text(rf"\<not> {texts[0].at(APPLICATION)}", _NOT)
            case "if":
                return Text("(if {} then {} else {})".format(*(text.text for text in texts)))
            case "apply":
                return Text(f"{texts[0].at(APPLICATION)} {texts[1].at(ATOM)}", APPLICATION)
            case "update":
                change = f"({texts[1].text} := {texts[2].text})"
                return Text(texts[0].at(ATOM) + change, APPLICATION - 1)
            case "=" if call.arguments[0].type == BOOL:
                return self.written(r"ARG0 \<longleftrightarrow> ARG1", texts)
        unknown = " ".join([call.symbol, *(f"ARG{index}" for index in range(len(texts)))])
        form = _FORMS.get(call.symbol) or self.spelling.forms.get(call.symbol, unknown)
        return self.written(form, texts)

    def _type(self, type_: Type) -> Text:
        texts = [*map(self._type, type_.arguments)]
        if type_.name == FUNCTION:
            return Text(rf"{texts[0].at(1)} \<Rightarrow> {texts[1].text}", LOOSE)
        form = self.spelling.types.get(type_.name, "ARG0 set" if texts else type_.name)
        text = filled(form.replace("'ARG", "ARG"), [text.at(1) for text in texts])
        is_loose = "::" in form or form.rstrip("0123456789").endswith("ARG")
        return Text(text, LOOSE if is_loose else ATOM)


def _undetermined(problem: Problem, printer: Printer) -> frozenset[Variable]:
    """The variables that need a type, for the claim to be read at its own types and classes."""
    inference = Inference(problem, printer.claim)
    found = set()
    for x in sorted(inference.variables, key=lambda x: len([*names_in(x.type)])):
        type_ = inference.resolved(inference.variables[x])
        if _is_wider(type_, x.type, problem):
            found.add(x)
        inference.unify(type_, x.type)
    return frozenset(found)


def _is_wider(inferred: Type, meant: Type, problem: Problem) -> bool:
    if inferred.name.startswith("?"):
        return not meant.name.startswith("'") or meant.name in problem.spelling.types
    pairs = zip(inferred.arguments, meant.arguments, strict=False)
    return any(_is_wider(a, b, problem) for a, b in pairs)
