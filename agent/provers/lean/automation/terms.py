"""Translates between a Lean file and the term language."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from agent.provers.exported import problem_in
from agent.provers.helper import Helper
from agent.provers.interface import HelperSyntax, State, Target
from agent.provers.lean.automation import plans
from agent.provers.lean.automation.printer import LeanPrinter
from agent.provers.lean.automation.situation import as_a_word
from agent.provers.lean.process.errors import Hung, Rejected
from agent.provers.lean.process.stepper import Stepper
from agent.provers.lean.session import QUERY_SECONDS
from agent.provers.lean.syntax.declarations import declared_in
from agent.provers.recipe import Sketch
from agent.provers.terms import Claim, Plan, Problem


@dataclass(frozen=True)
class LeanTerms:
    stepper: Stepper
    helpers: HelperSyntax
    targets: Sequence[Target]

    async def export(self, state: State) -> Problem | None:
        # `theorem Tree.size_pos` is proved inside `Tree`, and its lemmas are stated outside.
        site = state.path()[0]
        target = next((t for t in self.targets if any(s.state == site for s in t.sites)), None)
        name = next((d.name for d in declared_in(target.statement if target else "")), "")
        depth = 0 if name.startswith("_root_.") else name.count(".")
        with suppress(Rejected, Hung):
            # Anything else is about the library alone, whose definitions can take seconds to read.
            goal = await self.stepper.profile(state, QUERY_SECONDS)
            if not (goal.definitions or goal.predicates or any(c.recursive for c in goal.calls)):
                return None
            if exported := await self.stepper.export(state, depth, QUERY_SECONDS):
                problem = problem_in(exported)
                # A variable of a case must not hide a hypothesis.
                taken = problem.spelling.taken.union(
                    x.name for x in goal.locals if x.name and x.is_fact
                )
                problem = replace(problem, spelling=replace(problem.spelling, taken=taken))
                return _with_section_variables(problem, target) if target else problem
        return None

    def lemma(self, problem: Problem, name: str, claim: Claim, proof: str | None) -> Helper:
        statement = f"theorem {name} {LeanPrinter(problem, claim).signature()}"
        return self.helpers.with_proof(Helper((name,), "", statement), proof)

    def proofs(self, problem: Problem, claim: Claim, plan: Plan) -> Sequence[Sketch]:
        return plans.sketches(LeanPrinter(problem, claim), plan)


def _with_section_variables(problem: Problem, target: Target) -> Problem:
    """A lemma need not declare a type that its section has."""
    scope = target.seat.scope if target.seat else ()
    types = {
        name: "" if name[0] == "'" and is_of_section(name[1:], scope, target.statement) else text
        for name, text in problem.spelling.types.items()
    }
    return replace(problem, spelling=replace(problem.spelling, types=types))


def is_of_section(name: str, scope: Sequence[str], statement: str) -> bool:
    """Only as an implicit variable with no instances, which a lemma would get even if unused."""
    word = as_a_word(name)
    variables = " ".join(line for line in scope if line.startswith("variable "))
    brackets = re.findall(rf"([({{⦃])[\w' ]*?{word}[\w' ]*[:)}}⦄]", variables)
    has_instances = re.search(rf"\[[^\]]*{word}", f"{variables} {statement}")
    is_rebound = re.search(rf"[({{⦃∀][\w' ]*?{word}[\w' ]*[:}}⦄]", statement)
    return {*brackets} == {"{"} and not (has_instances or is_rebound)
