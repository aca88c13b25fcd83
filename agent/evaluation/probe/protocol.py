"""The paper's protocol for one theorem: state it, define its items, prove it and reflect."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agent.budget import Budget
from agent.evaluation.probe.attempt import FOLLOW_UPS, Attempt, Part, Turn, settled
from agent.evaluation.probe.raters import Case, Rater
from agent.evaluation.probe.speaker import Speaker, words
from agent.evaluation.probe.theorems import ProbedTheorem

TEMPERATURE_STEP = 0.1
QUESTIONS = {Part.STATEMENT: ["statement"], Part.ITEMS: ["items"], Part.PROOF: ["proof", "reflect"]}


@dataclass(frozen=True)
class Protocol:
    model: Speaker
    fallback: Speaker | None
    rate: Rater
    budget: Budget
    record: Callable[[Attempt], None]

    async def examine(
        self, number: int, theorem: ProbedTheorem, earlier: Sequence[Attempt]
    ) -> None:
        """Goes on from the attempts that are rated. A part is asked even if the last one failed."""
        conversation: list[Turn] = []
        for part in Part:
            attempts = [attempt for attempt in earlier if attempt.part is part]
            while not settled(attempts, fallback=bool(self.fallback)):
                history = [*conversation, *_own_turns(attempts)]
                attempts.append(await self._attempt(number, theorem, part, attempts, history))
                self.record(attempts[-1])
            conversation += _own_turns(attempts)

    async def _attempt(
        self,
        number: int,
        theorem: ProbedTheorem,
        part: Part,
        failed: Sequence[Attempt],
        history: Sequence[Turn],
    ) -> Attempt:
        count, budget = len(failed), self.budget
        if count > FOLLOW_UPS:
            assert self.fallback is not None
            # It starts afresh, and is led through the parts up to this one.
            speaker, history, feedback = self.fallback, [], None
            parts = [*Part][: [*Part].index(part) + 1]
            temperature = speaker.settings.temperature
        else:
            speaker, parts = self.model, [part]
            feedback = failed[-1].rating.reason if failed else None
            temperature = round(speaker.settings.temperature + count * TEMPERATURE_STEP, 6)

        turns: list[Turn] = []
        for asked in parts:
            for template in QUESTIONS[asked]:
                question = words(template, theorem=theorem)
                if feedback and not turns:
                    question = words("follow-up", feedback=feedback, question=question)
                occasion = theorem.name, part, count, template
                answer = await speaker.answer(
                    occasion, words("persona"), [*history, *turns], question, temperature, budget
                )
                turns.append(Turn(part=asked, question=question, answer=answer))

        stated = [turn.answer for turn in (*history, *turns) if turn.part is Part.STATEMENT]
        statement = None if part is Part.STATEMENT else stated[-1]
        answers = [turn.answer for turn in turns if turn.part is part]
        case = Case(theorem, part, count, speaker.name, statement, answers)
        rating = await self.rate(case, budget)
        return Attempt(
            number=number,
            name=theorem.name,
            part=part,
            attempt=count,
            model=speaker.name,
            temperature=temperature,
            turns=turns,
            rating=rating,
        )


def _own_turns(attempts: Sequence[Attempt]) -> list[Turn]:
    return [turn for attempt in attempts if not attempt.by_fallback for turn in attempt.turns]
