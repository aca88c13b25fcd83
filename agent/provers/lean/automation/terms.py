"""Translates between a Lean file and the term language."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from agent.provers.exported import problem_in
from agent.provers.helper import Helper
from agent.provers.interface import HelperSyntax, State, Target
from agent.provers.lean.automation import plans
from agent.provers.lean.automation.printer import LeanPrinter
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
        statements = (t.statement for t in self.targets if any(s.state == site for s in t.sites))
        name = next((d.name for text in statements for d in declared_in(text)), "")
        depth = 0 if name.startswith("_root_.") else name.count(".")
        with suppress(Rejected, Hung):
            # Anything else is about the library alone, whose definitions can take seconds to read.
            goal = await self.stepper.profile(state, QUERY_SECONDS)
            if not (goal.definitions or goal.predicates or any(c.recursive for c in goal.calls)):
                return None
            if exported := await self.stepper.export(state, depth, QUERY_SECONDS):
                return problem_in(exported)
        return None

    def lemma(self, problem: Problem, name: str, claim: Claim, proof: str | None) -> Helper:
        statement = f"theorem {name} {LeanPrinter(problem, claim).signature()}"
        return self.helpers.with_proof(Helper((name,), "", statement), proof)

    def proofs(self, problem: Problem, claim: Claim, plan: Plan) -> Sequence[Sketch]:
        return plans.sketches(LeanPrinter(problem, claim), plan)
