"""Who gives an answer its 0 or 1: a person at the terminal, or a judge model."""

import re
import select
import sys
import textwrap
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import anyio

from agent.budget import Budget
from agent.evaluation.probe.attempt import Part, Rating, Unfinished
from agent.evaluation.probe.speaker import Speaker, words
from agent.evaluation.probe.theorems import ProbedTheorem
from agent.evaluation.tables import one_line
from agent.provers.interface import Announce, digest

JUDGE_TRIES = 3
_TYPED = re.compile(r"([01])(?:[\s,:]+(.*))?", re.DOTALL)
_VERDICT = re.compile(
    r"(?:^|(?<=[.!] ))\W*rating\W+([01])(?:/1)?\W*$", re.IGNORECASE | re.MULTILINE
)


@dataclass(frozen=True)
class Case:
    theorem: ProbedTheorem
    part: Part
    attempt: int
    model: str
    statement: str | None
    """As the model gave it, where that is not the part to rate."""
    answers: Sequence[str]
    """For a proof, the reflection on it too."""


Rater = Callable[[Case, Budget], Awaitable[Rating]]


class Stopped(Exception):
    """The person will go on later."""


def person(show: Announce) -> Rater:
    async def rate(case: Case, budget: Budget) -> Rating:
        show(f"\n== {one_line(case.theorem.name)}: {case.part}, attempt {case.attempt + 1}")
        shown = {"Its statement": case.statement} | dict(
            zip([f"{case.model} answers", "It reflects"], case.answers, strict=False)
        )
        for title, text in shown.items():
            if text is not None:
                # The margin keeps a model's text from passing for ours.
                show(f"\n{title}:\n{textwrap.indent(text or '(nothing)', '│ ', lambda _: True)}")
        show(f"\n{words('criteria', theorem=case.theorem, part=case.part)}")
        while True:
            show("Type 1, or 0 and what is wrong, which the model is told. q stops for now.")
            line = await anyio.to_thread.run_sync(_read_line)
            if not line or line.strip().lower() in ("q", "quit"):
                raise Stopped
            typed = _TYPED.fullmatch(line.strip())
            if typed and (typed[1] == "1" or typed[2]):
                return Rating(score=1 if typed[1] == "1" else 0, reason=typed[2] or "")

    return rate


def _read_line() -> str:
    # A thread that blocks in a read would keep the program alive after Ctrl-C.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
        while not select.select([stdin], [], [], 0.1)[0]:
            anyio.from_thread.check_cancelled()
        return stdin.readline().decode("utf-8-sig", errors="replace")


def judge(speaker: Speaker) -> Rater:
    async def rate(case: Case, budget: Budget) -> Rating:
        # No answer can know the mark that ends it.
        mark = digest(case.statement or "", *case.answers)[:8]
        for repeat in range(JUDGE_TRIES):
            question = words("judge", **vars(case), mark=mark, again=bool(repeat))
            occasion = "judge", speaker.name, case.attempt, repeat
            reply = await speaker.answer(occasion, "", [], question, repeat / 2, budget)
            if rating := rating_in(reply, speaker.name):
                return rating
        advice = "Resume with another --judge, or with --no-judge"
        raise Unfinished(f"the judge gave no rating in {JUDGE_TRIES} replies. {advice}")

    return rate


def rating_in(reply: str, name: str) -> Rating | None:
    """None unless it has one verdict, and for a 0 a reason."""
    if len(scores := {*_VERDICT.findall(reply)}) != 1:
        return None
    reason = re.sub(r"(?i)^\W*reason[*:\s]+", "", _VERDICT.sub("", reply)).strip()
    if "1" in scores:
        return Rating(score=1, reason=reason, judge=name)
    return Rating(score=0, reason=reason, judge=name) if reason else None
