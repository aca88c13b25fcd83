"""One growing conversation, in which the model calls the operations as tools.

It ends the moment that a proof exists, whether the model, repair or automation has finished it.
"""

from functools import partial

from agent.graph.results import GaveUp, Result
from agent.models.interface import Answer
from agent.provers.interface import Effort
from agent.provers.outline import Block, Rest
from agent.task import Draft, Task
from agent.tools.automation import automation
from agent.tools.closers.refute import counterexample
from agent.tools.conversation import Conversation
from agent.tools.operations.worksheet import Worksheet, open_worksheet
from agent.tools.race import in_turn, racing, within

_DRAFT_SECONDS = 4
_MEANWHILE_SECONDS = 20
"""Of automation while the model thinks. What that does not find, it seldom finds in minutes."""


async def prove(task: Task) -> Result:
    quick = partial(automation(Effort.QUICK), task, task.hole)
    glance = partial(counterexample, task, task.hole)
    first = [partial(within, task.document.language.glance_seconds, glance)]
    result = await in_turn(first if task.drafts else [quick, *first])
    return await converse(task) if isinstance(result, GaveUp) else result


async def converse(task: Task) -> Result:
    async with open_worksheet(task) as sheet:
        for draft in task.drafts or [Draft(Block(rest=Rest()), "automation")]:
            await sheet.check(draft)
            await sheet.repair(_DRAFT_SECONDS if task.drafts else 0)
            if sheet.result:
                return sheet.result
        if not (task.run.model and task.samples):
            await sheet.repair(_MEANWHILE_SECONDS, deep=True)
            return sheet.result or GaveUp("automation, with no model")

        talk = await Conversation.about(sheet, child=prove)
        while talk.may_go_on and (answer := await _answer(talk, sheet)):
            await sheet.finish()
            await talk.act_on(answer)
            if talk.toolbox.result:
                break
        return talk.toolbox.result or GaveUp(f"a conversation, which left {sheet.left()}")


async def _answer(talk: Conversation, sheet: Worksheet) -> Answer | None:
    async def meanwhile() -> Result:
        await sheet.repair(_MEANWHILE_SECONDS, deep=True)
        return sheet.result or GaveUp("automation")

    answer = None
    async with racing() as race:
        race.start(meanwhile)
        answer = await talk.ask()
        race.stop()
    return answer
