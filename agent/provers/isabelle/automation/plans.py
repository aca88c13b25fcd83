"""Writes the proofs that follow a plan: in one line if that may do, and else case by case."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import product

from agent.provers.isabelle.automation.situation import method_call, unique
from agent.provers.printing import Printer, within
from agent.provers.terms import NAT, SET, Call, Case, Match, Plan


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
        strongest, simps = (plain, *richer)[-1], self._methods("simp")
        is_plain = not any(case.splits or case.searches for case in cases)
        # The simplifier leaves an equivalence whole, where `auto` may get lost in its parts.
        deciding = f"({_bare(simps[-1])}; arith)+"
        forcing = f"{strongest.replace('auto', 'fastforce', 1)}+"
        methods = (
            [plain, *richer[:1], deciding, *richer[1:], forcing] if is_plain else [plain, strongest]
        )
        methods[1:1] = self._with_one_role()
        goal = self._printer.claim.conclusion
        if isinstance(goal, Call) and goal.symbol == "=" and goal.arguments[0].type.name == SET:
            # `auto` may get lost in hypotheses that are equations of sets.
            methods.insert(1, f"({_bare(simps[0])}; safe; {_bare(simps[0])})+")
        if self._plan.rewrites and is_plain:
            # The planner unfolds a call before it tries a lemma on it, and the simplifier after.
            methods.append(f"(auto, {_bare(strongest)})")
        if facts := " ".join(self._plan.facts):
            methods = [f"({_bare(strongest)} {role}: {facts})" for role in ("intro", "dest")]
            if not opening and "<=" in self._printer.symbols:
                bounds = (f"order_trans[OF {fact}]" for fact in self._plan.facts)
                methods += [f"({_bare(plain)} intro!: {bound})" for bound in bounds]
        for method in methods if opening else [simps[0], *methods]:
            yield f"by {opening} {method}" if opening else f"by {method}"

        searches = self._searches() if any(case.searches for case in cases) else [""]
        for search, method in () if is_plain else product(searches, (plain, *richer)):
            steps = [self._step(case, method, search) for case in cases]
            yield self._by_cases(opening, steps, method)
            if (induction := self._plan.induction) and self._has_other_names(induction.rule):
                yield self._by_subgoals(opening, steps)
        if opening:
            # Its cases are mended one by one, if it fails.
            yield self._by_cases(opening, [self._step(c, strongest, "") for c in cases], "")

    def _has_other_names(self, rule: str) -> bool:
        """`fun` splits an equation that overlaps earlier ones, and numbers its parts anew."""
        equations = self._printer.problem.functions[rule].equations if rule else ()
        return len(equations) > 2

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
        extras = {"intro": intros, "elim": _eliminations(intros)} if name == "auto" else {}
        key = "simp" if name == "auto" else "add"
        variants = [
            (rules + lets, splits),
            (rules + lets + laws, splits),
            (rules + lets, ifs + splits),
            (rules + lets + laws, ifs + splits),
        ]
        calls = (method_call(name, **{key: r}, split=s, **extras) for r, s in variants)
        return unique([method_call(name, **{key: rules}), *calls])

    def _with_one_role(self) -> list[str]:
        """A predicate's rules mostly only conclude it, or only take it apart."""
        intros = self._printer.cited(self._spelling.predicates)
        rules = unique(self._printer.cited(self._spelling.unfoldings), self._plan.rewrites)
        roles = ({"intro": intros}, {"elim": _eliminations(intros)}) if intros else ()
        return [method_call("auto", simp=rules, **role) for role in roles]

    def _searches(self) -> list[str]:
        plan = self._plan
        metis = " ".join(["metis", *plan.facts, *plan.rewrites])
        return ["intro", metis, "fastforce"] if plan.facts else [metis, "fastforce"]

    def _step(self, case: Case, method: str, search: str) -> str:
        terms = (self._printer.term(term).text for term in case.splits)
        splits = [f"cases {text}" if text.isidentifier() else f'cases "{text}"' for text in terms]
        if case.searches and search == "intro":
            method, search = f"({_bare(method)} intro: {' '.join(self._plan.facts)})", ""
        if case.searches and search == "fastforce":
            using = f"using {' '.join(self._plan.facts)} " * bool(self._plan.facts)
            method = method.replace("auto", search, 1)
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


def _eliminations(intros: Sequence[str]) -> list[str]:
    return [rule.removesuffix("intros") + "cases" for rule in intros]


def _bare(method: str) -> str:
    return method.removeprefix("(").removesuffix(")") if method.startswith("(") else method
