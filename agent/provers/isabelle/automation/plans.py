"""Writes the proofs that follow a plan."""

from agent.provers.printing import Printer
from agent.provers.terms import Plan


def proofs(printer: Printer, plan: Plan) -> list[str]:
    opening = ""
    if induction := plan.induction:
        words = [*map(printer.name, induction.variables)]
        words += ["arbitrary:", *map(printer.name, induction.arbitrary)] * bool(induction.arbitrary)
        words += ["rule:", printer.spelling.inductions[induction.rule]] if induction.rule else []
        opening = f"(induction {' '.join(words)}) "
    rules = " ".join([*printer.spelling.unfoldings.values(), *plan.rewrites])
    return [f"by {opening}(auto simp: {rules})" if rules else f"by {opening}auto"]
