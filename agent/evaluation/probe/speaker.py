"""A model that answers the next question of a conversation, within the budget and on record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import jinja2

from agent.budget import Budget
from agent.errors import BadInput
from agent.evaluation.probe.attempt import CAPPED, Part, Turn, Unfinished
from agent.models.exchanges import Exchanges
from agent.models.interface import Answer, Prompt
from agent.models.sampler import Sampler
from agent.models.tokens import size
from agent.provers.interface import digest
from agent.record.events import Log
from agent.settings import Settings
from agent.tools.prompting.prompts import templates
from agent.tools.prompting.reading import split_reasoning

_NEXT_SPEAKER = "\n\nQuestion:"


def words(template: str, **variables: object) -> str:
    try:
        return templates().get_template(f"probe/{template}.jinja").render(variables).strip()
    except (jinja2.TemplateError, UnicodeDecodeError) as error:
        raise BadInput(f"The prompt probe/{template}.jinja has an error: {error}") from error


@dataclass(frozen=True)
class Speaker:
    name: str
    settings: Settings
    sampler: Sampler
    exchanges: Exchanges
    log: Log

    async def answer(
        self,
        occasion: Sequence[object],
        system: str,
        history: Sequence[Turn],
        question: str,
        temperature: float,
        budget: Budget,
    ) -> str:
        """The same `occasion` and question get the saved answer again."""
        key = digest(*map(str, occasion), question)[:20]
        prompt = Prompt(key, question, self.sampler.answer_tokens, system, temperature=temperature)
        answers: dict[int, Answer] = {}
        fitted = self._fitted(prompt, history)
        await self.sampler.sample(fitted, 1, budget, self.log, answers.__setitem__)
        if not answers:
            raise Unfinished(CAPPED)
        sample, answer = answers.popitem()
        if not self.exchanges.reply(key, sample):
            raise Unfinished(f"{self.name} gave no answer")
        return split_reasoning(answer)[0].strip().encode(errors="replace").decode()

    def _fitted(self, prompt: Prompt, history: Sequence[Turn]) -> Prompt:
        """The oldest turns go first. The latest statement stays, and so does the last turn."""
        statements = [turn for turn in history if turn.part is Part.STATEMENT]
        kept = [*history]
        for turn in history[:-1]:
            if size(self._after(kept, prompt)) <= self.sampler.prompt_bytes:
                break
            if not (statements and turn is statements[-1]):
                kept.remove(turn)
                self.sampler.announce(
                    f"{self.name} is not shown the oldest turns of a long conversation. "
                    "If its window is larger, give --context-tokens."
                )
        return self._after(kept, prompt)

    def _after(self, turns: Sequence[Turn], prompt: Prompt) -> Prompt:
        if self.settings.chats:
            return replace(prompt, history=tuple((turn.question, turn.answer) for turn in turns))
        text = words("transcript", system=prompt.system, turns=turns, question=prompt.text)
        return replace(prompt, text=text, system="", stop=(_NEXT_SPEAKER,))
