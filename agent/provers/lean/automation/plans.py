"""Writes the proofs that follow a plan: its induction, and what to try on each case."""

from collections.abc import Iterator, Sequence

from agent.provers.lean.automation.printer import LeanPrinter
from agent.provers.lean.automation.recipe import citing
from agent.provers.recipe import Recipe, Sketch
from agent.provers.terms import (
    BOOL,
    NAT,
    Call,
    Case,
    Function,
    Induction,
    Match,
    Plan,
    Term,
    Variable,
)

_SECONDS = 1
_PATIENT_SECONDS = 3
"""For a last try of `grind`, which is made only if the first ran out of time."""


def sketches(printer: LeanPrinter, plan: Plan) -> list[Sketch]:
    return [*_Writer(printer, plan).sketches()]


class _Writer:
    def __init__(self, printer: LeanPrinter, plan: Plan) -> None:
        self._printer, self._plan, self._problem = printer, plan, printer.problem
        spelling = printer.spelling
        unfoldings = printer.cited(spelling.unfoldings)
        self._definitions = [name for names in unfoldings for name in names.split(", ")]
        self._predicates = printer.cited(spelling.predicates)
        is_quantified = printer.claim is self._problem.goal and spelling.introduced
        self._intro = f"intro {' '.join(spelling.introduced)}\n" if is_quantified else ""

    def sketches(self) -> Iterator[Sketch]:
        induction, cases = self._plan.induction, self._plan.cases
        if not induction:
            yield Sketch("sorry", [self._closers(self._intro, cases[0])])
        elif induction.rule:
            yield from self._by_rule(induction, self._problem.functions[induction.rule])
        else:
            (name,) = induction.variables
            opening = f"{self._intro}induction {self._printer.name(name)}{self._varying(induction)}"
            if not any(case.splits or case.searches for case in cases):
                yield Sketch("sorry", [self._closers(f"{opening} <;> ", Case())[:2]])
            type_ = next(x.type for x in self._printer.variables if x.name == name)
            datatype = self._problem.datatypes.get(type_.name)
            symbols = ["zero", "succ"] if type_ == NAT else []
            symbols += (
                [constructor.symbol for constructor in datatype.constructors] if datatype else []
            )
            heads = []
            for symbol, case in zip(symbols, cases, strict=False):
                count = sum(x.type == type_ for x in case.variables)
                hypotheses = [f"ih{number + 1}" if count > 1 else "ih" for number in range(count)]
                heads.append([symbol.rpartition(".")[2], *self._names(case), *hypotheses])
            yield self._by_cases(opening, heads)

    def _by_rule(self, induction: Induction, function: Function) -> Iterator[Sketch]:
        cases, names = self._plan.cases, [*map(self._printer.name, induction.variables)]
        call = " ".join([self._printer.spelling.inductions[function.symbol], *names])
        opening = f"{self._intro}fun_induction {call}{self._varying(induction)}"
        # Lean's rule has a case for each branch of a body, and the plan one for each equation.
        if not any(_branches(equation.body) for equation in function.equations):
            if not any(case.splits or case.searches for case in cases):
                yield Sketch("sorry", [self._closers(f"{opening} <;> ", Case())[:2]])
            heads = [[f"case{n + 1}", *self._names(case)] for n, case in enumerate(cases)]
            yield self._by_cases(opening, heads)
        yield Sketch("sorry", [self._closers(f"{opening} <;> ", Case())])
        columns = zip(*(equation.patterns for equation in function.equations), strict=True)
        matched = [
            name
            for name, patterns in zip(induction.variables, columns, strict=True)
            if not all(isinstance(pattern, Variable) for pattern in patterns)
        ]
        for name in matched if len(matched) > 1 else ():
            others = (*(x for x in induction.variables if x != name), *induction.arbitrary)
            steps = [
                f"induction {self._printer.name(name)}{self._varying(Induction((), '', others))}"
            ]
            steps += [f"cases {self._printer.name(x)}" for x in matched if x != name]
            opening = self._intro + "".join(f"{step} <;> " for step in steps)
            yield Sketch("sorry", [self._closers(opening, Case())])

    def _names(self, case: Case) -> list[str]:
        return [self._printer.name(x.name) for x in case.variables]

    def _varying(self, induction: Induction) -> str:
        names = " ".join(map(self._printer.name, induction.arbitrary))
        return f" generalizing {names}" if names else ""

    def _by_cases(self, opening: str, heads: Sequence[Sequence[str]]) -> Sketch:
        rows = "".join(f"\n| {' '.join(head)} => sorry" for head in heads)
        return Sketch(f"{opening} with{rows}", [self._closers("", c) for c in self._plan.cases])

    def _split(self, term: Term) -> str:
        if isinstance(term, Variable):
            return f"cases {self._printer.name(term.name)}"
        if term.type == BOOL and self._printer.is_proposition(term):
            return f"by_cases {self._printer.proposition(term).text}"
        return f"cases _ : {self._printer.term(term).text}"

    def _closers(self, opening: str, case: Case) -> list[Recipe]:
        """Plainest first. The simplifier may lose a hypothesis that `grind` would have used."""
        opening += "".join(f"{self._split(term)} <;> " for term in case.splits)
        rules = [*self._definitions, *self._plan.rewrites]
        every = [*rules, *self._plan.facts, *self._predicates]

        def in_turn(templates: Sequence[str], limit: float = _SECONDS) -> Recipe:
            """Each tactic has a list of its own, and keeps only what it needs of that."""
            lists = [every if template.startswith("grind") else rules for template in templates]
            listing = [n for n, template in enumerate(templates) if "[…]" in template]
            parts = [f"{n} {rule}" for n in listing for rule in lists[n]]

            def write(kept: Sequence[str]) -> str:
                return opening + " <;> ".join(
                    citing(template, ()).write([r for r in lists[n] if f"{n} {r}" in kept])
                    for n, template in enumerate(templates)
                )

            return Recipe(write, (*parts,), limit)

        simp, grind = "simp_all […]", "grind […]"
        ways: list[Sequence[str]] = [(grind,), (simp,)] if case.searches else [(simp,), (grind,)]
        ways += [(simp, grind), ("simp […]", grind)]
        if any(map(_branches, self._printer.parts)):
            ways.append(("simp only […]", "(repeat' split)", simp, grind))
        return [*map(in_turn, ways), in_turn([grind], _PATIENT_SECONDS)]


def _branches(term: Term) -> bool:
    return isinstance(term, Match) or (isinstance(term, Call) and term.symbol == "if")
