"""Translates between a theory and the term language."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.provers.exported import problem_in
from agent.provers.helper import Helper
from agent.provers.interface import HelperSyntax, State
from agent.provers.isabelle.automation import plans
from agent.provers.isabelle.automation.printer import IsabellePrinter
from agent.provers.isabelle.process.stepper import Stepper
from agent.provers.terms import Claim, Plan, Problem


@dataclass(frozen=True)
class IsabelleTerms:
    stepper: Stepper
    helpers: HelperSyntax

    async def export(self, state: State) -> Problem | None:
        if not (exported := await self.stepper.export(state)):
            return None
        problem = problem_in(exported)
        if not problem.goal.premises:
            return problem
        facts = (*(await self.stepper.profile(state)).facts,)
        return replace(problem, spelling=replace(problem.spelling, assumptions=facts))

    def lemma(self, problem: Problem, name: str, claim: Claim, proof: str | None) -> Helper:
        return self.helpers.lemma(name, IsabellePrinter(problem, claim).statement(), proof)

    def proofs(self, problem: Problem, claim: Claim, plan: Plan) -> Sequence[str]:
        return plans.proofs(IsabellePrinter(problem, claim), plan)
