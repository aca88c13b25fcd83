"""The text that one agent has so far: its lemmas and its proof, with their open goals numbered.

What checks is kept, so each new text needs to give only what it adds or changes.
"""

import re
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial

import anyio

from agent.graph.data import Named
from agent.graph.results import Closed, GaveUp, Refuted, Result
from agent.provers.helper import Helper, Proposal, in_use, merged
from agent.provers.interface import Effort, State
from agent.task import Draft, Hole, Task
from agent.tools.as_written import as_written
from agent.tools.drafts import draft_of, semi_proof_of
from agent.tools.feedback import feedback
from agent.tools.helping import admitted, line_of, takes_helpers, with_helpers
from agent.tools.lemmas.stage import LemmaSearch
from agent.tools.operations.parts import Part, absorbed, site_of
from agent.tools.operations.questions import clipped
from agent.tools.prompting.reading import Reading
from agent.tools.race import Work, in_turn
from agent.tools.repair.mending import fill, mended
from agent.tools.repair.rounds import free_repairs

_MENDING_SHARE = 1 / 2
_NOTHING_CHECKED = "No proof could be checked. The text is kept: send only what has to change."


class Worksheet:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.goals: dict[int, tuple[Part, Hole]] = {}
        """Those of the last report. A goal keeps its number from one text to the next."""
        self._text = Proposal(task.document.language.holes[0])
        self._parts: list[Part] = []
        self._broken = ""
        """Why the lemmas cannot even be stated."""
        self._proof: Closed | None = None
        self._closings: list[Closed] = []
        self._numbers: dict[tuple[str | None, str, int], int] = {}
        self._copy = AsyncExitStack()
        """Keeps open the copy of the file that the parts' states belong to."""

    @property
    def result(self) -> Closed | Refuted | None:
        values = self.task.theorem.counterexamples.known(self.task.state)
        return self._proof or (Refuted(values) if values else None)

    @property
    def text(self) -> Proposal:
        return absorbed(self._text, self._parts)

    async def write(self, reading: Reading) -> Sequence[str]:
        """Check a new text as it is written. Gives a note on each piece that was changed for it."""
        task, syntax = self.task, self.task.document.helpers
        if not (self._text.helpers or any(part.draft.block.steps for part in self._parts)):
            self._numbers.clear()  # The first text's goals count from 1.
        if not (syntax and takes_helpers(task) and site_of(task).whole):
            named = Named(reading.proof, task.goal.names, code=reading.code)
            await self.check(await draft_of(task, named, "model"))
            return ()
        old, code, target = self.text, reading.code, task.theorem.target
        declared = syntax.declared(code)
        only_lemmas = bool(declared) and not self._states_the_theorem(code, declared)
        whole = f"{code}\n\n{syntax.lemma('the_theorem', 'True').text}" if only_lemmas else code
        is_bare = not declared and code.lstrip().startswith(reading.proof.partition("\n")[0])
        read = (None if is_bare else await syntax.read(whole, target)) or Proposal(reading.proof)
        new = await admitted(task, read, unused_too=True)
        proof = old.proof if only_lemmas else new.proof
        helpers = self._merged(old.helpers, new.helpers, None if only_lemmas else proof)
        block = await task.document.syntax.outline(proof)
        line = (line_of(code, target.statement) or 1) - 1 if declared else 0
        await self.check(Draft(block, "model", helpers, code, line))
        renamed = [h.name for h in new.helpers if h.name not in {h.name for h in read.helpers}]
        return [*new.left_out, *(f"A name was taken, and is now `{name}`." for name in renamed)]

    def _states_the_theorem(self, code: str, declared: Sequence[Helper]) -> bool:
        target = self.task.theorem.target
        name = target.name.rpartition(".")[2]
        claim = re.sub(r"\s", "", target.statement.partition(name)[2] or target.statement)
        named = any(helper.name.rpartition(".")[2] == name for helper in declared)
        return named or claim.removesuffix("by").removesuffix(":=") in re.sub(r"\s", "", code)

    def _merged(
        self, old: Sequence[Helper], new: Sequence[Helper], proof: str | None
    ) -> tuple[Helper, ...]:
        """With a new `proof`, the unproved ones that it lacks go."""
        unproved = self._unproved()
        helpers = merged(old, new, unproved)
        if proof is None:
            return helpers
        proved = (helper for helper in helpers if helper.name not in unproved)
        wanted = " ".join([proof, *(helper.name for helper in (*new, *proved))])
        return in_use(wanted, helpers)

    def _unproved(self) -> set[str | None]:
        if self._broken:
            return {None, *(helper.name for helper in self._text.helpers)}
        return {part.lemma for part in self._parts if not part.proof}

    async def check(self, draft: Draft) -> None:
        """Run a whole text, in place of the one so far."""
        task, parts = self.task, list[Part]()
        if draft.origin == "model":
            task = replace(task, drafts=())
        self._closings += [proof for part in self._parts if (proof := part.proof)]

        async def run(inner: Task, own: Draft) -> Result:
            if inner.document is not task.document and (copies := task.theorem.copies):
                name = task.theorem.target.name
                await held.enter_async_context(copies.open(inner.document.source, name))
            parts.append(part := await self._run(inner, own))
            return part.proof or GaveUp("it has open goals")

        text = task.document.syntax.render(draft.block)
        async with AsyncExitStack() as held:
            with task.attempting(task.key, draft.origin, draft=text) as (inner, end):
                result = end(await with_helpers(inner, draft, run))
            await self._copy.aclose()
            self._copy = held.pop_all()
        order = [*(helper.name for helper in draft.helpers), None]
        self._parts = sorted(parts, key=lambda part: order.index(part.lemma))
        self._text = Proposal(text, draft.helpers)
        self._broken = result.reason if isinstance(result, GaveUp) and not parts else ""
        if isinstance(result, Closed):
            made = result.including(self._closings)
            by = made.by | ({draft.origin} if draft.block.steps else set())
            self._proof = replace(result, by=by, depth=made.depth, reused=made.reused)

    async def _run(self, task: Task, draft: Draft) -> Part:
        target, syntax, lemma, errors = task.theorem.target, task.document.helpers, None, []
        if proof := await as_written(task, draft):
            task.theorem.progress.add_proof(task.state, proof)
        semi = await semi_proof_of(task, draft)
        if syntax and target.id != self.task.theorem.target.id:
            lemma = syntax.declared(task.document.source.text[: site_of(task).end])[-1].name
            # As when a lemma that calls itself does not terminate.
            if not (proof or semi.holes()) and len(target.sites) == 1:
                errors = [error.message for error in target.errors]
        return Part(task, draft, [semi], lemma, errors)

    async def repair(self, seconds: float, *, deep: bool = False) -> None:
        """Mend what fails, and give the open goals to automation."""

        async def mend(part: Part) -> None:
            if (better := await mended(part.task, part.semis[0])) != part.semis[0]:
                part.semis[1:] = [better]

        async def close(part: Part) -> None:
            task, semi = part.task, part.semis[0]
            slower = [
                partial(fill, task, semi, Effort.DEEP),
                partial(_patiently, task, part.draft),
            ]
            lemmas: list[Work] = [LemmaSearch(task)] if deep and not semi.draft.steps else []
            result = await in_turn([*lemmas, partial(free_repairs, task, semi), *slower * deep])
            if isinstance(result, Closed):
                task.theorem.progress.add_proof(task.state, result)

        with anyio.move_on_after(seconds):
            with anyio.move_on_after(_MENDING_SHARE * seconds):
                await self._on_open_parts(mend)
            await self._on_open_parts(close)
        await self.finish()

    async def _on_open_parts(self, work: Callable[[Part], Awaitable[None]]) -> None:
        async def run(part: Part) -> None:
            await work(part)
            if self._is_complete():
                group.cancel_scope.cancel()

        async with anyio.create_task_group() as group:
            for part in self._parts:
                if part.holes and not self.result:
                    group.start_soon(run, part)

    def _is_complete(self) -> bool:
        if None in (unproved := self._unproved()) or not self._parts:
            return False
        text = self.text
        return unproved.isdisjoint(helper.name for helper in in_use(text.proof, text.helpers))

    async def finish(self) -> None:
        """Once no goal that the proof needs is open, the text is put together and checked."""
        if not self.result and self._is_complete():
            text, origin = self.text, self._parts[-1].draft.origin
            block = await self.task.document.syntax.outline(text.proof)
            is_automation = not text.helpers and not self._parts[-1].draft.block.steps
            if is_automation and (proof := self._parts[-1].proof):
                self._proof = proof
            else:
                await self.check(Draft(block, origin, in_use(text.proof, text.helpers)))

    async def report(self) -> str:
        """Each error and open goal. A goal that was shown before is only named."""
        self.goals = {}
        if self._broken:
            return f"{self._broken}\n\n{_NOTHING_CHECKED}"
        notes = []
        for part in self._parts:
            if not part.proof:
                where = f"`{part.lemma}`" if part.lemma else "the proof itself"
                notes.append(f"In {where}:\n{await self._report_on(part)}")
        unproved = self._unproved()
        mended = {part.lemma for part in self._parts if part.semis[0].holes()}
        if kept := [
            f"`{helper.name}`{' (after repair)' * (helper.name in mended)}"
            for helper in self.text.helpers
            if helper.name not in unproved
        ]:
            notes.append(f"These check, and are kept: {', '.join(kept)}.")
        if None not in unproved:
            notes.append("The proof itself checks, given its lemmas, and is kept.")
        return "\n\n".join(notes)

    async def _report_on(self, part: Part) -> str:
        numbers, old, alike = dict[State, int](), list[int](), Counter[str]()
        for hole in part.holes:
            text = (await part.task.theorem.goals.describe(hole.state)).text
            key, alike[text] = (part.lemma, text, alike[text]), alike[text] + 1
            is_false = part.task.theorem.counterexamples.known(hole.state)
            if key in self._numbers and not (hole.failed or is_false):
                old.append(self._numbers[key])
            numbers[hole.state] = self._numbers.setdefault(key, len(self._numbers) + 1)
            self.goals[numbers[hole.state]] = part, hole
        if part.errors:
            return "\n".join(map(clipped, part.errors))
        if len(old) == len(numbers):
            return f"Still open: goal {', '.join(map(str, old))}."
        return await feedback(part.task, part.draft, part.semis, numbers)

    def left(self) -> str:
        """In a line, for whoever set the goal."""
        lemmas = sorted(f"`{name}`" for name in self._unproved() if name)
        return f"{', '.join(lemmas) or 'its goal'} unproved"

    def open_goals(self) -> list[int]:
        return [number for number, (part, hole) in self.goals.items() if hole in part.holes]


async def _patiently(task: Task, draft: Draft) -> Result:
    return await as_written(task, draft, patient=True) or GaveUp("a step that is too slow")


@asynccontextmanager
async def open_worksheet(task: Task) -> AsyncIterator[Worksheet]:
    sheet = Worksheet(task)
    try:
        yield sheet
    finally:
        await sheet._copy.aclose()
