"""Writes the proofs that follow a plan: its induction, and what to try on each case."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent.provers.lean.automation.printer import LeanPrinter
from agent.provers.lean.automation.recipe import citing
from agent.provers.lean.automation.trims import TRIMS
from agent.provers.printing import within
from agent.provers.recipe import Recipe, Sketch, plain
from agent.provers.terms import (
    BOOL,
    Call,
    Case,
    Claim,
    Function,
    Induction,
    Lambda,
    Match,
    Plan,
    Term,
    Variable,
)

_SECONDS = 1
_PATIENT_SECONDS = 3
"""For a last try of `grind`, which is made only if the first ran out of time."""
_BOTH_WAYS = "\n  ⟨fun h => by cases h; simp_all, fun h => by constructor <;> simp_all⟩"


def sketches(printer: LeanPrinter, plan: Plan) -> list[Sketch]:
    first, *others = _Writer(printer, plan).sketches()
    inverted = []
    if inversions := "".join(_inversions(printer)):
        for sketch in _Writer(printer, plan, cites_predicates=False).sketches():
            inverted.append(replace(sketch, text=inversions + sketch.text))
    return [first, *inverted, *others]


def _inversions(printer: LeanPrinter) -> Iterator[str]:
    """Steps that state each rule of an inductive predicate as the equation that a plan counts on.

    Given the predicate itself, `grind` soon drowns in its cases.
    """
    problem = printer.problem
    for symbol in printer.symbols:
        if symbol in printer.spelling.predicates and (function := problem.functions.get(symbol)):
            for rule in function.equations[:-1]:
                holds, proof = Call(symbol, rule.patterns, BOOL), " by constructor"
                if rule.body != Call("true", (), BOOL):
                    holds = Call("=", (holds, rule.body), BOOL)
                    proof = _BOTH_WAYS
                stated = LeanPrinter(problem, Claim((), holds)).signature()
                # A step cannot leave a universe open.
                stated = stated.replace("Type _", "Type")
                parts = (part for pattern in rule.patterns for part in within(pattern))
                words = (p.symbol.rpartition(".")[2] for p in parts if isinstance(p, Call))
                name = "_".join([function.word, *([*words] or ["base"])])
                yield f"have {name} {stated} :={proof}\n"


class _Writer:
    def __init__(self, printer: LeanPrinter, plan: Plan, *, cites_predicates: bool = True) -> None:
        self._printer, self._plan, self._problem = printer, plan, printer.problem
        spelling = printer.spelling
        unfoldings = printer.cited(spelling.unfoldings)
        self._definitions = [name for names in unfoldings for name in names.split(", ")]
        single = [f for f in self._problem.functions.values() if len(f.equations) == 1]
        self._endless = [spelling.unfoldings.get(f.symbol) for f in single if _recurs(f)]
        """With no pattern to stop them, the simplifier would unfold these for ever."""
        self._predicates = printer.cited(spelling.predicates) if cites_predicates else []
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
            varying = self._varying(induction.arbitrary)
            opening = f"{self._intro}induction {self._printer.name(name)}{varying}"
            if not any(case.splits or case.searches for case in cases):
                yield Sketch("sorry", [self._closers(f"{opening} <;> ", Case())[:2]])
            type_ = next(x.type for x in self._printer.variables if x.name == name)
            datatype = self._problem.datatypes.get(type_.name)
            symbols = [c.symbol for c in datatype.constructors] if datatype else ["zero", "succ"]
            heads = []
            for symbol, case in zip(symbols, cases, strict=False):
                count = sum(x.type == type_ for x in case.variables)
                hypotheses = [f"ih{number + 1}" if count > 1 else "ih" for number in range(count)]
                heads.append([symbol.rpartition(".")[2], *self._names(case), *hypotheses])
            yield self._by_cases(opening, heads)

    def _by_rule(self, induction: Induction, function: Function) -> Iterator[Sketch]:
        cases, names = self._plan.cases, [*map(self._printer.name, induction.variables)]
        call = " ".join([self._printer.spelling.inductions[function.symbol], *names])
        opening = f"{self._intro}fun_induction {call}{self._varying(induction.arbitrary)}"
        if not _recurs(function):
            opening = f"{self._intro}fun_cases {call}"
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
        for name in matched if len(matched) > 1 and _recurs(function) else ():
            others = (*(x for x in induction.variables if x != name), *induction.arbitrary)
            steps = [f"induction {self._printer.name(name)}{self._varying(others)}"]
            steps += [f"cases {self._printer.name(x)}" for x in matched if x != name]
            opening = self._intro + "".join(f"{step} <;> " for step in steps)
            yield Sketch("sorry", [self._closers(opening, Case())])

    def _names(self, case: Case) -> list[str]:
        return [self._printer.name(x.name) for x in case.variables]

    def _varying(self, variables: Sequence[str]) -> str:
        names = " ".join(map(self._printer.name, variables))
        return f" generalizing {names}" if names else ""

    def _by_cases(self, opening: str, heads: Sequence[Sequence[str]]) -> Sketch:
        rows = "".join(f"\n| {' '.join(head)} => sorry" for head in heads)
        sketch = Sketch(f"{opening} with{rows}", [self._closers("", c) for c in self._plan.cases])
        # A claim was conjectured for the sake of its induction.
        is_goal = self._printer.claim is self._problem.goal
        return replace(sketch, plainer=_as_case_split) if is_goal else sketch

    def _split(self, term: Term) -> str:
        if isinstance(term, Variable):
            return f"cases {self._printer.name(term.name)}"
        if term.type == BOOL and self._printer.is_proposition(term):
            return f"by_cases {self._printer.proposition(term).text}"
        return f"cases _ : {self._printer.term(term).text}"

    def _closers(self, opening: str, case: Case) -> list[Recipe]:
        """Plainest first. The simplifier may lose a hypothesis that `grind` would have used."""
        opening += "".join(f"{self._split(term)} <;> " for term in case.splits)
        plan, parts = self._plan, self._printer.parts
        definitions = [name for name in self._definitions if name not in self._endless]
        lemmas = [*plan.rewrites, *plan.facts, *self._predicates]
        simp = "simp_all […]", [*definitions, *plan.rewrites]
        grind = "grind […]", [*self._definitions, *lemmas]

        ways = [[grind], [simp]] if case.searches else [[simp], [grind]]
        ways += [[simp, grind], [("simp […]", simp[1]), grind]]
        if any(map(_branches, parts)):
            ways.append([("simp only […]", definitions), ("(repeat' split)", []), simp, grind])
        if plan.rewrites and any(isinstance(part, Lambda) for part in parts):
            # A lemma about a function's argument no longer fits once that is unfolded.
            early = [*definitions, *(f"↓{name}" for name in plan.rewrites)]
            ways.append([("simp_all […]", early), grind])
        # These split on an argument that fits none of a function's patterns.
        by_cases = self._printer.cited(self._printer.spelling.inductions)
        whole = [f"{name}.eq_def" for name in by_cases]
        ways.append([("grind […]", [*whole, *grind[1]])])
        return [
            *(_in_turn(opening, way, _SECONDS) for way in ways),
            _in_turn(opening, [grind], _PATIENT_SECONDS),
        ]


def _in_turn(opening: str, tactics: Sequence[tuple[str, list[str]]], limit: float) -> Recipe:
    """Each tactic has a list for its `[…]`, and keeps only what it needs of that."""

    def write(kept: Sequence[str]) -> str:
        return opening + " <;> ".join(
            citing(template, ()).write([name for name in names if f"{n} {name}" in kept])
            for n, (template, names) in enumerate(tactics)
        )

    parts = (f"{n} {name}" for n, (_, names) in enumerate(tactics) for name in names)
    return Recipe(write, (*dict.fromkeys(parts),), limit, TRIMS)


def _as_case_split(proof: str) -> Recipe | None:
    """The planner knows inductions only, also where no case needs its hypothesis."""
    text, count = re.subn(r"^induction (\S+).* with$", r"cases \1 with", proof, flags=re.MULTILINE)
    text = re.sub(r"^(\| .*?)(?: ih\d*)+ =>", r"\1 =>", text, flags=re.MULTILINE)
    return replace(plain(text), limit=_SECONDS) if count else None


def _recurs(function: Function) -> bool:
    parts = (part for equation in function.equations for part in within(equation.body))
    return any(isinstance(part, Call) and part.symbol == function.symbol for part in parts)


def _branches(term: Term) -> bool:
    return isinstance(term, Match) or (isinstance(term, Call) and term.symbol == "if")
