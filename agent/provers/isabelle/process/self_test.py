"""Tries a stepper on a small theory. ML that still compiles may have come to mean another thing."""

from itertools import accumulate
from pathlib import Path

from agent.provers.interface import Crashed, Failed, State, TimedOut
from agent.provers.isabelle.process.stepper import (
    HOLE_ORACLE,
    QUERY_SECONDS,
    Expected,
    Ran,
    Stepper,
)
from agent.provers.steppers import Unfit
from agent.source import Source

THEORY = Path(__file__).with_name("Self_Test.thy")
_KINDS = ["thy_begin", "thy_stmt", *["thy_goal_stmt", "qed"] * 4, "thy_end"]


async def self_test(stepper: Stepper) -> None:
    """Raises `Unfit`, or `Crashed` where the try says nothing of the stepper."""
    text = Source.read(THEORY).text
    commands = await stepper.commands(text)
    _require([command.kind for command in commands] == _KINDS, "reading commands")
    texts = [text[command.start : command.end] for command in commands[1:-1]]
    _, *states = accumulate(texts, State.after, initial=stepper.root)
    axiom, claim, hole, same_claim, use, truth, proof, _, failure = states

    ran = {}
    for index, state in enumerate(states):
        stepper.expect([Expected(0, text, QUERY_SECONDS) for text in texts[index + 1 :]])
        ran[state] = await stepper.run(state, QUERY_SECONDS)
        if isinstance(ran[state], TimedOut):
            raise Crashed("the self-test ran out of time")
        _require(isinstance(ran[state], Failed) == (state is failure), f"`{state.text}`")
    _require(ran[claim] == Ran(True, True) and ran[proof] == Ran(False, False, ()), "a proof")
    used = ran[use]
    oracles = [(o.name, o.tag) for o in used.oracles or ()] if isinstance(used, Ran) else []
    _require(oracles == [(HOLE_ORACLE, hole.id)], "a proof from a hole")
    first, same, other = [await stepper.meaning(state) for state in (claim, same_claim, truth)]
    _require(first == same != other, "comparing statements")
    summary = await stepper.summary(proof, QUERY_SECONDS)
    _require(axiom.id in dict(summary.axioms), "an axiom")


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise Unfit(f"our ML fails its self-test ({what})")
