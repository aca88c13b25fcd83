"""The findings for one theorem, from what its prover reports."""

import re
from collections.abc import AsyncIterator, Callable, Iterator, Sequence

from agent.evaluation.audit.result import Finding
from agent.provers.statements import Operation, Statement, Statements, Variable

_WORD = re.compile(r"[A-Za-z][A-Za-z_]{3}")
"""The start of a name that is likelier to be a constant's than a variable's."""


async def findings(
    file: Statements, theorem: Statement, limit: float, complain: Callable[[str], None]
) -> list[Finding]:
    """`limit` is the seconds for each search. `complain` hears of what cannot be audited."""
    if theorem.error:
        message = "it does not type-check"
        return [Finding(kind="ill-formed", message=message, evidence=theorem.error)]
    reading = await file.read(theorem)
    for question in reading.unanswered:
        complain(f"this release of the prover cannot be asked {question}")
    found = []
    if reading.may_be_vacuous and (proof := await file.contradiction(theorem, limit)):
        message = "its hypotheses contradict each other"
        found.append(Finding(kind="contradictory", message=message, evidence=proof))
    else:
        if not theorem.proved and (values := await file.counterexample(theorem, limit)):
            found.append(Finding(kind="false", message="it is false", evidence=values))
        found += [f async for f in _inexact(file, theorem, reading.operations, limit)]
    found += _left_free(reading.variables, proved=theorem.proved)
    # A proof for every type is a proof for the one that was meant.
    for term, type in () if theorem.proved else reading.generic:
        message = f"`{term}` has the type {type}, which stands for any type. Give it the one meant"
        found.append(Finding(kind="generic-type", message=message))
    for definition, argument in reading.ignored:
        message = f"the definition of `{definition}` ignores its argument `{argument}`"
        found.append(Finding(kind="ignored-argument", message=message))
    return found


async def _inexact(
    file: Statements, theorem: Statement, operations: Sequence[Operation], limit: float
) -> AsyncIterator[Finding]:
    """A missing proof is not enough: automation misses much that is true, such as `1 ≤ 10^n`."""
    reported = set()
    for operation in operations:
        if operation.text in reported or await file.is_safe(theorem, operation, limit):
            continue
        if (values := await file.inexact_at(theorem, operation, limit)) is None:
            continue
        reported.add(operation.text)
        where = f" where {values}" if values else ""
        if operation.kind == "subtraction":
            message = f"`{operation.text}` is on naturals, so it is cut off at 0{where}"
            yield Finding(kind="natural-subtraction", message=message, evidence=values or None)
        else:
            message = f"`{operation.text}` is on whole numbers, and is not exact{where}"
            yield Finding(kind="integer-division", message=message, evidence=values or None)


def _left_free(variables: Sequence[Variable], *, proved: bool) -> Iterator[Finding]:
    """Both provers bind an unknown name in silence, and authors rely on that. So an undeclared
    variable is reported only with a second sign of a slip."""
    declares = any(variable.declared for variable in variables)
    unused = [v.name for v in variables if v.declared and not v.uses and v.name[0] != "_"]
    for variable in variables:
        once, wordy = variable.uses == 1, _WORD.match(variable.name)
        if variable.declared:
            continue
        if unused:
            sign = f"`{unused[0]}` is declared and never used"
        elif not proved and wordy and variable.function:
            sign = "it reads like a constant that is misspelt or not imported"
        elif not proved and once and (declares or wordy):
            sign = "it occurs only once"
        else:
            continue
        message = (
            f"`{variable.name}` is not declared, so it stands for any `{variable.type}`; {sign}"
        )
        yield Finding(kind="free-variable", message=message)
