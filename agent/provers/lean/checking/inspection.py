"""What a compiled file declares, and whether the kernel accepts it, by `Inspector.lean`."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import anyio

from agent.errors import Unavailable
from agent.provers.lean.checking.inspector import ANSWER, Inspector
from agent.provers.lean.checking.plain import COMPILED, PlainLean, parts
from agent.provers.lean.process.errors import Died
from agent.provers.lean.process.replies import Constant, Ended, Reply
from agent.source import Source


class _Described(Reply):
    constant: Constant
    place: tuple[int, int, int, int] | None
    refusal: str | None
    claims: bool


class _Description(Reply):
    constants: tuple[_Described, ...]
    axioms: tuple[str, ...]
    replaced: tuple[str, ...]


class _Evaluation(Reply):
    confirmed: tuple[str, ...] = ()
    equations: tuple[str, ...] = ()
    holes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Inspection:
    constants: tuple[Constant, ...]
    refusals: dict[str, str]
    """What the kernel says against a constant, by its name."""
    axioms: tuple[str, ...]
    """Those of the imports."""
    ended: Ended
    evaluates: bool
    """Something in it rests on compiled evaluation."""


async def inspect(
    inspector: Inspector,
    plain: PlainLean,
    source: Source,
    compiled: Path,
    limit: float,
    only: Collection[str] = (),
) -> Inspection:
    """`compiled` is the folder that a run on `source` has filled.

    With names in `only`, it has just those and what they rest on.
    """
    try:
        with anyio.fail_after(limit):
            description = _Description.model_validate_json(
                await inspector.describe(parts(compiled), only)
            )
            evaluation = _Evaluation()
            if evaluates := any(item.constant.compiled for item in description.constants):
                evaluation = await _evaluated(inspector, plain, compiled)
    except TimeoutError:
        raise _undecided(source, f"it takes more than {limit:.0f} s") from None
    except Died as error:
        raise _undecided(source, str(error)) from error
    names = Counter(item.constant.name for item in description.constants)
    if twice := [name for name, count in names.items() if count > 1]:
        raise _undecided(source, f"two of its constants are written {twice[0]}")
    constants = [_placed(item, source, evaluation) for item in description.constants]
    refusals = {i.constant.name: i.refusal for i in description.constants if i.refusal}
    ended = Ended(
        replaced=description.replaced,
        equations=evaluation.equations,
        holes=evaluation.holes,
        accepted_all=not refusals,
    )
    return Inspection(tuple(constants), refusals, description.axioms, ended, evaluates)


async def _evaluated(inspector: Inspector, plain: PlainLean, compiled: Path) -> _Evaluation:
    command = [*inspector.command, "evaluate", COMPILED, *parts(compiled)]
    status, said = await plain.launch(command, compiled.parent, inspector.folder, compiled)
    answers = [line for line in said.split("\n") if line.startswith(ANSWER)]
    if status or len(answers) != 1:
        raise Died(said)
    return _Evaluation.model_validate_json(answers[0].removeprefix(ANSWER))


async def second_opinion(plain: PlainLean, compiled: Path, limit: float) -> str | None:
    """What the toolchain's own `leanchecker`, if it has one, says against a compiled file."""
    if not (program := plain.context.imports.toolchain.leanchecker):
        return None
    with anyio.move_on_after(limit):
        status, said = await plain.launch([program, COMPILED], compiled.parent, compiled)
        return f"`leanchecker` refuses the file: {said.strip()[-500:]}" if status else None
    return f"`leanchecker` does not end within {limit:.0f} s"


def _placed(item: _Described, source: Source, evaluation: _Evaluation) -> Constant:
    constant, axioms = item.constant, item.constant.axioms
    if item.claims and constant.name not in evaluation.confirmed:
        axioms += (f"{constant.user_name}, which compiled code does not confirm",)
    place = item.place
    span = place and (source.offset_at(*place[:2]), source.offset_at(*place[2:]))
    # What the kernel refuses is a hole to all that uses it.
    has_sorry = constant.has_sorry or item.refusal is not None
    return constant.model_copy(update={"span": span, "axioms": axioms, "has_sorry": has_sorry})


def _undecided(source: Source, reason: str) -> Unavailable:
    return Unavailable(
        f"Nothing is affirmed of {source.path}, since the kernel's second pass over it fails:"
        f" {reason.strip()[-500:] or 'Lean ends without a message'}\nIs there memory to spare, and"
        " is --check-timeout long enough?"
    )
