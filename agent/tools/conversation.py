"""One agent's conversation with the model. It only grows, until it has to be compacted."""

from collections.abc import Sequence
from dataclasses import replace

from agent.models.interface import Answer, Call, Prompt, Turn
from agent.models.plain_calls import calls_in, results_in_text, without_calls
from agent.models.tokens import size, written
from agent.provers.interface import digest
from agent.task import Policy
from agent.tools.ask import material_for
from agent.tools.operations.questions import clipped
from agent.tools.operations.toolbox import Toolbox
from agent.tools.operations.worksheet import Worksheet
from agent.tools.prompting.library import relevant_lemmas
from agent.tools.prompting.prompts import Material, templates, write_prompt
from agent.tools.prompting.reading import Asked, read, split_reasoning

_TURNS_FOR_A_DRAFT = 3
_MOST_CALLS = 16
_OPENING_SHARE = 1 / 2


class Conversation:
    def __init__(self, sheet: Worksheet, material: Material, child: Policy) -> None:
        self._task, self._sheet = sheet.task, sheet
        name = sheet.task.theorem.target.name
        self._asked = Asked(material.language, name, material.statement, material.so_far)
        self.toolbox = Toolbox(sheet, self._asked, child)
        self._material = replace(material, may_spawn=sheet.task.may_spawn)
        self._turns: list[Turn] = []
        self._summary = ""
        """Stands for the turns that have been dropped."""
        self._answers = ""
        """A digest of them. Replies depend on timing, so a replay must not hang on their words."""
        self._drafts_left = sheet.task.samples
        self._turns_left = _TURNS_FOR_A_DRAFT * sheet.task.samples
        self._open = sheet.open_goals()

    @classmethod
    async def about(cls, sheet: Worksheet, child: Policy) -> "Conversation":
        task = sheet.task
        standing = await sheet.report()
        material = await material_for(task, task.state, task.goal, as_a_lemma=True)
        about = material.statement if material.so_far is None else material.goal
        material = replace(
            material,
            failed=_text_of(sheet) if task.drafts else task.hole.failed,
            message=standing if task.drafts else task.hole.message,
            informal=task.hole.hint,
            lemmas=relevant_lemmas(task, about),
        )
        return cls(sheet, material, child)

    @property
    def may_go_on(self) -> bool:
        return min(self._drafts_left, self._turns_left) > 0

    async def ask(self) -> Answer | None:
        """None when the budget has run out. A lost answer is an empty one."""
        task, answers = self._task, dict[int, Answer]()
        assert task.run.model
        self._turns_left -= 1
        prompt = self._prompt(task.run.model.conversation_room.prompt_bytes)
        log = task.log.bind(prompt="agent")
        await task.run.model.sample(prompt, 1, task.budget, log, answers.__setitem__)
        return next(iter(answers.values()), None)

    async def act_on(self, answer: Answer) -> None:
        """Run its calls in order, until one of them ends the work."""
        if not written(answer).strip():
            self._drafts_left -= 1
            return
        self._answers = digest(self._answers, written(answer))
        closed = [number for number in self._open if number not in self._sheet.open_goals()]
        text = split_reasoning(answer)[0]
        made = answer.calls or calls_in(text, self.toolbox.tools)
        meant = self._check_meant_by(answer, made)
        calls = [*meant, *made]
        self._drafts_left -= any(call.name == "check" for call in calls)
        results = []
        for number, call in enumerate(calls):
            if self.toolbox.result:
                return
            too_many = f"Not run: a turn may have {_MOST_CALLS} calls."
            results.append(await self.toolbox.run(call) if number < _MOST_CALLS else too_many)
            self._task.log.info("tool_called", tool=call.name[:40], reply=clipped(results[-1]))
        if not answer.calls:
            answer = replace(answer, text=text.strip())
        self._open = self._sheet.open_goals()
        note = _rendered("note", closed=closed, idle=not calls, last=self._is_last_turn())
        in_words = calls[: len(calls) - len(answer.calls)][:_MOST_CALLS]
        said = results_in_text(in_words, results[: len(in_words)])
        native = results[len(calls) - len(answer.calls) :]
        self._turns.append(Turn(answer, (*native,), f"{said}\n\n{note}".strip()))

    def _is_last_turn(self) -> bool:
        return 1 in (self._task.budget.calls_left, self._drafts_left, self._turns_left)

    def _check_meant_by(self, answer: Answer, calls: Sequence[Call]) -> Sequence[Call]:
        """Code outside the calls is to be checked. Beside calls, a mere snippet is a remark."""
        text, reasoning = split_reasoning(answer)
        if calls:
            syntax, text = self._task.document.helpers, without_calls(text)
            if not syntax or "```" not in text or any(call.name == "check" for call in calls):
                return []
            code = read(Answer(text), self._asked).code
            return [Call.of("check", text=code)] if syntax.declared(code) else []
        reading = read(answer, self._asked)
        is_prose = "```" not in text + reasoning and text.rstrip().endswith((".", "!", "?", ":"))
        return [] if is_prose or not reading.code else [Call.of("check", text=reading.code)]

    def _prompt(self, most_bytes: int) -> Prompt:
        task, tools = self._task, self.toolbox.tools
        assert task.run.model
        answer_tokens = task.run.model.conversation_room.answer_tokens
        share = int(_OPENING_SHARE * most_bytes)
        opening = write_prompt("agent", self._material, task.settings, share, answer_tokens)
        opening = replace(
            opening,
            key=digest(opening.key, self._answers)[:20],
            tools=tools,
            tools_in_words=_rendered("tools", tools=tools),
            within=self._prompt,
        )

        def whole() -> Prompt:
            text = f"{opening.text}\n{self._summary}" if self._summary else opening.text
            return replace(opening, text=text, turns=(*self._turns,))

        if size(whole()) > most_bytes and (self._turns or self._summary):
            self._compact(max(0, most_bytes - size(opening)))
            if size(whole()) > most_bytes:
                self._turns = []
        return whole()

    def _compact(self, room: int) -> None:
        """The worksheet has all that was gained, so no call is spent on a summary."""
        self._task.log.info("compacted", turns=len(self._turns))
        known, left = self._sheet.goals, self._sheet.open_goals()
        goals = {
            number: clipped(goal.text, room // (4 * len(left)))
            for number in left
            if (goal := known[number][0].task.theorem.goals.known(known[number][1].state))
        }
        text = clipped(_text_of(self._sheet), room // 3)
        self._summary, self._turns = _rendered("summary", text=text, goals=goals), self._turns[-1:]


def _text_of(sheet: Worksheet) -> str:
    text = sheet.text
    above = [f"{helper.text}\n" for helper in text.helpers]
    return "\n".join([*above, *[sheet.task.theorem.target.statement] * bool(above), text.proof])


def _rendered(name: str, **values: object) -> str:
    return templates().get_template(f"agent/{name}.jinja").render(values).strip()
