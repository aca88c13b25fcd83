"""Writes the proofs that follow a plan: in one line if that may do, and else case by case."""

import textwrap
from collections.abc import Iterator, Sequence

from agent.provers.isabelle.automation.situation import method_call, unique
from agent.provers.printing import Printer, within
from agent.provers.terms import NAT, Call, Case, Match, Plan


def proofs(printer: Printer, plan: Plan) -> list[str]:
    writer, spelling = _Writer(printer, plan), printer.spelling
    texts = unique([*writer.proofs()])
    if printer.claim is not printer.problem.goal:
        return texts
    if spelling.introduced:
        head = f"apply (intro allI impI)?\nsubgoal for {' '.join(spelling.introduced)}\n"
        texts = [f"{head}{textwrap.indent(text, '  ')}\ndone" for text in texts]
    if using := " ".join(spelling.assumptions):
        texts = [
            f"using {using}{' ' if text.startswith('by') else chr(10)}{text}" for text in texts
        ]
    return texts


class _Writer:
    def __init__(self, printer: Printer, plan: Plan) -> None:
        self._printer, self._plan, self._spelling = printer, plan, printer.spelling

    def proofs(self) -> Iterator[str]:
        opening, cases = self._opening(), self._plan.cases
        plain, *richer = self._methods("auto")
        all_simp = self._methods("simp_all")[-1]
        lines = [f"by {opening} {m}" if opening else f"by {m}" for m in (plain, *richer, all_simp)]
        is_plain = not any(case.splits or case.searches for case in cases)
        yield from lines if is_plain else lines[:-1]
        # The last that is tried is also the one whose cases are mended, if none works.
        for method in () if is_plain else (plain, *richer, all_simp):
            for search in self._searches() if any(case.searches for case in cases) else [""]:
                steps = [self._step(case, method, search) for case in cases]
                yield self._by_cases(opening, steps, method)
                if opening and self._plan.induction and self._plan.induction.rule:
                    yield self._by_subgoals(opening, steps)
        if opening:
            strongest = (plain, *richer)[-1]
            yield self._by_cases(opening, [self._step(c, strongest, "") for c in cases], "")

    def _opening(self) -> str:
        if not (induction := self._plan.induction):
            return ""
        words = ["induction", *map(self._printer.name, induction.variables)]
        if induction.arbitrary:
            words += ["arbitrary:", *map(self._printer.name, induction.arbitrary)]
        if induction.rule:
            words += ["rule:", self._spelling.inductions[induction.rule]]
        return f"({' '.join(words)})"

    def _methods(self, name: str) -> list[str]:
        """The same method with ever more rules."""
        spelling, matches = self._spelling, [t for t in self._printer.parts if isinstance(t, Match)]
        rules = unique(self._printer.cited(spelling.unfoldings), self._plan.rewrites)
        lets = ["Let_def"] * any(len(match.branches) == 1 for match in matches)
        patterns = (part for m in matches for pattern, _ in m.branches for part in within(pattern))
        types = unique([pattern.type.name for pattern in patterns if isinstance(pattern, Call)])
        splits = [spelling.splittings[type] for type in types if type in spelling.splittings]
        ifs = ["if_splits"] * ("if" in self._printer.symbols)
        laws = ["algebra_simps"] * bool({"+", "*"} & {*self._printer.symbols})
        intros = self._printer.cited(spelling.predicates)
        eliminations = [rule.removesuffix("intros") + "cases" for rule in intros]
        extras = {"intro": intros, "elim": eliminations} if name == "auto" else {}
        key = "simp" if name == "auto" else "add"
        variants = [
            (rules + lets, splits),
            (rules + lets + laws, splits),
            (rules + lets, ifs + splits),
            (rules + lets + laws, ifs + splits),
        ]
        calls = (method_call(name, **{key: r}, split=s, **extras) for r, s in variants)
        return unique([method_call(name, **{key: rules}), *calls])

    def _searches(self) -> list[str]:
        plan = self._plan
        return [" ".join(["metis", *plan.facts, *plan.rewrites]), "fastforce"]

    def _step(self, case: Case, method: str, search: str) -> str:
        terms = (self._printer.term(term).text for term in case.splits)
        splits = [f"cases {text}" if text.isidentifier() else f'cases "{text}"' for text in terms]
        if case.searches and search == "fastforce":
            using = f"using {' '.join(self._plan.facts)} " * bool(self._plan.facts)
            method = method.replace("auto", search, 1).replace("simp_all add", f"{search} simp", 1)
            return f"{using}by ({'; '.join([*splits, _bare(method)])})"
        if case.searches and search:
            return f"by ({'; '.join([*splits, _bare(method), search])})"
        return f"by ({'; '.join(splits)}) {method}" if splits else f"by {method}"

    def _by_cases(self, opening: str, steps: Sequence[str], rest: str) -> str:
        """The cases that need no more than `rest` are left to the `qed`."""
        if not opening:
            return steps[0]
        blocks = []
        for name, case, step in zip(self._case_names(), self._plan.cases, steps, strict=True):
            if step != f"by {rest}":
                names = [self._printer.name(variable.name) for variable in case.variables]
                pattern = f"({' '.join([name, *names])})" if names else name
                blocks.append(f"  case {pattern}\n  then show ?case\n    {step}\n")
        end = f"qed {rest}" if len(blocks) < len(steps) else "qed"
        return f"proof {opening}\n" + "next\n".join(blocks) + end

    def _by_subgoals(self, opening: str, steps: Sequence[str]) -> str:
        """Where overlapping equations have given a rule's cases other names than their numbers."""
        assert self._plan.induction
        lines = [f"apply {opening}"]
        for case, step in zip(self._plan.cases, steps, strict=True):
            names = [*(v.name for v in case.variables), *self._plan.induction.arbitrary]
            fixed = ["for", *map(self._printer.name, names)] if case.splits else []
            lines.append(" ".join(["subgoal", *fixed, step]))
        return "\n".join([*lines, "done"])

    def _case_names(self) -> list[str]:
        induction = self._plan.induction
        assert induction
        if induction.rule:
            return [str(number + 1) for number in range(len(self._plan.cases))]
        type = next(v.type for v in self._printer.variables if v.name == induction.variables[0])
        if type == NAT:
            return ["0", "Suc"]
        constructors = self._printer.problem.datatypes[type.name].constructors
        return [constructor.symbol.rpartition(".")[2] for constructor in constructors]


def _bare(method: str) -> str:
    return method.removeprefix("(").removesuffix(")") if method.startswith("(") else method
