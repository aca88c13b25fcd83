"""Works on a draft that brings helpers, in a copy of the file that has them put in."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import count

from agent.graph.results import Closed, GaveUp, Refuted, Result
from agent.provers.helper import (
    Helper,
    Proposal,
    apart_from,
    in_order,
    in_use,
    mentions,
    merged,
    renamed,
    renamed_in,
)
from agent.provers.interface import Document, Site, Target
from agent.provers.outline import Block, Rest
from agent.source import Edit, Source
from agent.task import Draft, Hole, Task
from agent.tools.race import all_of
from agent.tools.semi_proof import find_semi_proof

Attempt = Callable[[Task, Draft], Awaitable[Result]]

_MOST_HELPERS = 200
_MOST_RULES_TRIED = 4
_KEPT = "These helpers are kept. Give only those that you add or change, and the theorem."


def takes_helpers(task: Task) -> bool:
    """Whether a proof of this task's goal may bring declarations."""
    theorem = task.theorem
    able = theorem.copies and theorem.document.helpers and theorem.target.seat
    at_site = any(site.state == task.state for site in theorem.target.sites)
    return bool(able) and at_site and task.settings.helpers and task.run.preset.as_written


async def admitted(task: Task, proposal: Proposal, *, unused_too: bool = False) -> Proposal:
    """Only the helpers that are new, in use and past the fence, under names that hide nothing.

    A lemma whose proof alone is refused gets a hole.
    """
    syntax, target, text = task.document.helpers, task.theorem.target, task.document.source.text
    assert syntax and target.seat
    old = syntax.declared(text[: target.seat.start])
    known = {h.says for h in old} | {h.name for h in old if not h.statement}
    new = [h for h in proposal.helpers if h.says not in known and h.name not in known]
    # Of two with one name, the later is the correction.
    new = [*{helper.name: helper for helper in new}.values()]
    proof, helpers, left_out = proposal.proof, list[Helper](), [*proposal.left_out]
    wanted = new if unused_too else in_use(proof, new)
    if extra := wanted[_MOST_HELPERS:]:
        left_out.append(f"`{extra[0].name}` and all below it were left out: there are too many.")
    for helper in wanted[:_MOST_HELPERS]:
        if not (reason := await syntax.refusal(helper)):
            helpers.append(helper)
        elif helper.statement and not await syntax.refusal(syntax.with_proof(helper, None)):
            helpers.append(syntax.with_proof(helper, None))
            left_out.append(f"The proof of `{helper.name}` was left out: {reason}.")
        else:
            left_out.append(f"`{helper.name}` was left out: {reason}.")

    for index in range(len(helpers)):
        for name in helpers[index].names:
            if await is_taken(task, helpers[index], name):
                texts = "\n".join([_rest(task), proof, *(helper.text for helper in helpers)])
                for fresh in (f"{name}{number}" for number in count(2)):
                    if not (mentions(texts, fresh) or await is_taken(task, helpers[index], fresh)):
                        break
                helpers[index:] = [renamed(helper, name, fresh) for helper in helpers[index:]]
                proof = renamed_in(proof, name, fresh)
    return Proposal(proof, (*helpers,) if unused_too else in_use(proof, helpers), (*left_out,))


async def is_taken(task: Task, helper: Helper, name: str) -> bool:
    """Whether the file or its imports have a use for one of a helper's names."""
    document = task.document
    assert document.helpers
    if any(f".{other.name}".endswith(f".{name}") for other in document.examination.declarations):
        return True
    in_file = "." not in name and mentions(_rest(task), name)
    return in_file or await document.helpers.is_taken(task.theorem.target, helper, name)


def _rest(task: Task) -> str:
    """The file without the target's own draft, which may name a lemma that it lacks."""
    return _without(task.document.source, *((s.start, s.end) for s in task.theorem.target.sites))


@lru_cache(8)
def _without(source: Source, *spans: tuple[int, int]) -> str:
    return source.patched(Edit(*span, "") for span in spans).text


@dataclass(frozen=True)
class Below:
    """A task's goal in a copy of its file, where each helper can be cited, proved or not."""

    task: Task
    unproved: Sequence[tuple[Helper, Target]]
    """The helpers whose proofs fail or have a hole. `task_at` gives a task for each site."""
    copy: str

    async def task_at(self, target: Target, site: Site) -> Task:
        return await _task_in(self.task, self.copy, self.task.document, (), target, site)


@dataclass(frozen=True)
class Broken:
    """What keeps helpers from being stated: each error, with its line of the copy as text."""

    errors: Sequence[tuple[str, str]]


@asynccontextmanager
async def below(task: Task, helpers: Sequence[Helper]) -> AsyncIterator[Below | Broken]:
    """The helpers have to be `admitted`."""
    target, copies, syntax = task.theorem.target, task.theorem.copies, task.document.helpers
    assert copies and syntax and target.seat
    source = copy_with(task, helpers, None)
    async with copies.open(source, target.name) as copy:
        if isinstance(document := copy.outcome, str):
            yield Broken([("", document)])
            return
        first = task.document.source.line_at(target.seat.start)
        old = {d.id: d for d in task.document.examination.declarations}
        new = {d.id: d for d in document.examination.declarations}
        own = next((t for t in document.targets if t.id == target.id), None)
        others = [t for t in document.targets if t.id not in old and t is not own]
        lines = source.text.split("\n")
        faults = document.examination.faults[len(_faults_above(task.document, first)) :]
        errors = [(lines[fault.line - 1], fault.message) for fault in faults]
        # Below a broken definition, each lemma that needs it fails too.
        errors = errors or [(lines[t.line - 1], t.error) for t in others if t.error]
        # By place, since a proof of termination has no name.
        owners = (syntax.declared("\n".join(lines[: t.last_line]))[-1:] for t in others)
        by_name = {helper.name: helper for helper in helpers}
        pairs = zip(owners, others, strict=True)
        named = [(by_name[h.name], t) for last, t in pairs for h in last if h.name in by_name]
        if errors or not own or own.error or len(own.sites) != len(target.sites):
            yield Broken(errors or [("", (own and own.error) or "the theorem is lost below them")])
        elif target.id in old and new[target.id].meaning != old[target.id].meaning:
            yield Broken([("", "the helpers change what the theorem's statement means")])
        elif len(named) < len(others):
            yield Broken([("", "a helper declares more than its name")])
        else:
            site = own.sites[[site.state for site in target.sites].index(task.state)]
            inner = await _task_in(task, copy.name, document, helpers, own, site)
            yield Below(inner, named, copy.name)


def copy_with(task: Task, helpers: Sequence[Helper], proof: str | None) -> Source:
    """The file up to the end of the target, with its helpers, and a hole in each other site."""
    document, target = task.document, task.theorem.target
    assert document.helpers and target.seat
    text, seat = document.source.text, target.seat
    sites = (site for t in document.targets for site in t.sites if site.end <= seat.end)
    edits = [document.syntax.place(s, proof if s.state == task.state else None) for s in sites]
    edits.append(seat.edit(text, document.helpers.above(target, helpers, ())))
    if text[seat.end :].split() != seat.closing.split():
        edits.append(Edit(seat.end, len(text), seat.closing))
    return document.source.patched(edits)


def _faults_above(document: Document, line: int) -> list[object]:
    return [fault for fault in document.examination.faults if fault.line < line]


async def _task_in(
    task: Task, copy: str, document: Document, helpers: Sequence[Helper], target: Target, site: Site
) -> Task:
    outer = task.theorem
    if (copy, target.id) not in outer.in_copies:
        every = (*outer.helpers, *helpers)
        inner = replace(outer, document=document, target=target, helpers=every)
        outer.in_copies[copy, target.id] = inner
    theorem = outer.in_copies[copy, target.id]
    goal, key = await theorem.locate(site.state)
    if task.attempt:
        task.run.graph.need(task.attempt, key)
    return replace(task, theorem=theorem, hole=Hole(site.state), goal=goal, key=key, drafts=())


def with_earlier(task: Task, helpers: Sequence[Helper]) -> tuple[Helper, ...]:
    """A model that hears of its errors cites its earlier lemmas, and seldom repeats them."""
    old, hole = task.knowledge.helpers, task.document.language.holes[0]
    new = [*{helper.name: helper for helper in helpers}.values()]
    unproved = {helper.name for helper in old if mentions(helper.text, hole)}
    # Ordering compares each pair, and an answer may have any number until `admitted` cuts them.
    return (*merged(old, new[:_MOST_HELPERS], unproved), *new[_MOST_HELPERS:])


async def with_helpers(task: Task, draft: Draft, attempt: Attempt, *, keep: bool = False) -> Result:
    """Run `attempt` on the draft, and on each of its helpers whose proof fails or has a hole.

    With `keep`, the helpers of a draft that fails stay with the goal, for `with_earlier`.
    """
    if not draft.helpers:
        return await attempt(task, draft)
    result = await _attempt_below(task, draft, attempt, keep=keep)
    if not isinstance(result, Closed):
        return result
    # Nothing in the text tells whether a rule is used.
    block = await task.document.syntax.outline(result.proof)
    for rule in [helper for helper in result.helpers if helper.rule][:_MOST_RULES_TRIED]:
        fewer = [replace(h, rule="") if h.name == rule.name else h for h in result.helpers]
        plainer = replace(draft, block=block, helpers=in_use(result.proof, fewer))
        check = _attempt_below if plainer.helpers else lambda t, d, attempt: attempt(t, d)
        if isinstance(same := await check(task, plainer, replay), Closed):
            result = replace(result, proof=same.proof, uses=same.uses, helpers=same.helpers)
    return result


async def replay(task: Task, draft: Draft) -> Result:
    """The draft's steps, with no repair and no record."""
    semi = await find_semi_proof(task, task.state, draft.block)
    return GaveUp("it does not replay") if semi.holes() else semi.assemble(task)


async def _attempt_below(
    task: Task, draft: Draft, attempt: Attempt, *, keep: bool = False
) -> Result:
    syntax, render = task.document.helpers, task.document.syntax.render
    assert syntax
    # Opening a file gives each proof minutes, so one that may loop is better run step by step.
    # But only a faithful outline is the proof as it is written.
    apart: dict[str, Block] = {}
    for index, helper in enumerate(draft.helpers):
        if helper.statement and not task.document.language.guesses_steps:
            proof = syntax.under(draft.helpers[:index], syntax.proof_of(helper))
            apart[helper.name] = await task.document.syntax.outline(proof)
    assumed = [syntax.with_proof(h, None) if h.name in apart else h for h in draft.helpers]
    async with below(task, assumed) as place:
        if isinstance(place, Broken):
            return GaveUp("\n\n".join(_located(draft.code, *error) for error in place.errors))
        written = render(draft.block)
        block = await task.document.syntax.outline(syntax.under(draft.helpers, written))
        own, changed = replace(draft, helpers=(), left_out=()), set[str]()

        async def on_helper(helper: Helper, target: Target, site: Site) -> Result:
            line = line_of(draft.code, helper.statement) or 1
            block = apart.get(helper.name) or site.draft or Block(rest=Rest())
            inner = await place.task_at(target, site)
            result = await on_part(inner, replace(own, block=block, line=line - 1))
            alone = result.proof if isinstance(result, Closed) and not result.helpers else None
            is_kept = alone == render(block)
            if not (is_kept and helper.name in apart):
                changed.add(helper.name)
            return result

        async def on_part(task: Task, part: Draft) -> Result:
            text = render(part.block)
            with task.attempting(task.key, part.origin, draft=text) as (inner, end):
                return end(await attempt(inner, part))

        sites = [(helper, t, site) for helper, t in place.unproved for site in t.sites]
        works = [partial(on_helper, *site) for site in sites]
        *parts, main = await all_of(
            [*works, partial(on_part, place.task, replace(own, block=block))]
        )
        proofs = {site: part for (_, _, site), part in zip(sites, parts, strict=True)}
        failed = {h.name for h, _, site in sites if not isinstance(proofs[site], Closed)}
        found = [
            (helper.name, site, Proposal(closed.proof, closed.helpers))
            for helper, _, site in sites
            if helper.name in changed and isinstance(closed := proofs[site], Closed)
        ]
        helpers = filled(place.task.document, draft.helpers, found)
        result = _joined(place, helpers, changed, failed, proofs, main)
        if keep and isinstance(result, GaveUp):
            holed = [
                syntax.with_proof(h, None) if h.name in failed else h
                for h in helpers
                if h.statement or h.name not in failed
            ]
            task.knowledge.helpers = with_earlier(task, holed)
            return GaveUp(f"{result.reason}\n\n{_KEPT}")
        return result


def filled(
    document: Document, helpers: Sequence[Helper], proofs: Sequence[tuple[str, Site, Proposal]]
) -> tuple[Helper, ...]:
    """The helpers of a copy, with a new proof at each site of a named one, and what it brings."""
    assert document.helpers
    names, edits, brought = [helper.name for helper in helpers], list[Edit](), list[Helper]()
    for name, site, new in proofs:
        text, own = apart_from([*helpers, *brought], new.proof, new.helpers)
        rules = document.helpers.under(helpers[: names.index(name)], "")
        edits.append(document.syntax.place(site, text.removeprefix(rules)))
        brought += own
    changed = {name for name, _, _ in proofs}
    declared = document.helpers.declared(document.source.patched(edits).text) if edits else ()
    texts = {helper.name: helper.text for helper in declared if helper.name in changed}
    return in_order([*(replace(h, text=texts.get(h.name, h.text)) for h in helpers), *brought])


def _joined(
    place: Below,
    helpers: Sequence[Helper],
    unproved: set[str],
    failed: set[str],
    proofs: dict[Site, Result],
    main: Result,
) -> Result:
    """`unproved` names the helpers that do not check as they are written."""
    document = place.task.document
    assert document.helpers
    closed = {site: proof for site, proof in proofs.items() if isinstance(proof, Closed)}
    if isinstance(main, Closed):
        # One that was assumed, and that no step has needed, can go.
        uses = main.including(closed.values()).uses
        spare = failed - {helper.name for helper, target in place.unproved if target.id in uses}
        needed = in_use(
            main.proof, [replace(h, rule="") if h.name in spare else h for h in helpers]
        )
        if not any(helper.name in failed for helper in needed):
            targets = [t for h, t in place.unproved if any(h.name == n.name for n in needed)]
            whole = main.including(closed[site] for t in targets for site in t.sites)
            line = document.helpers.under(needed, "")
            proof, own = apart_from(needed, main.proof, main.helpers)
            return replace(
                whole,
                proof=proof.removeprefix(line),
                uses=whole.uses - {target.id for _, target in place.unproved},
                pieces=frozenset(),
                helpers=(*needed, *own),
            )

    notes = [
        f"In `{helper.name}`:\n{_reason(proofs[site])}"
        for helper, target in place.unproved
        for site in target.sites
        if site not in closed
    ]
    notes += [
        f"The proof of `{helper.name}` failed, and was mended:\n{helper.text}"
        for helper in helpers
        if helper.name in unproved - failed
    ]
    if sound := [f"`{helper.name}`" for helper in helpers if helper.name not in unproved]:
        notes.append(f"These check as they are written: {', '.join(sound)}.")
    if isinstance(main, Closed):
        return GaveUp("\n\n".join([*notes, f"From the helpers, this proves it:\n{main.proof}"]))
    return GaveUp("\n\n".join([*notes, f"In the theorem:\n{_reason(main)}"]))


def _reason(result: Result) -> str:
    match result:
        case Refuted(values):
            return f"It is false. Counterexample: {values}"
        case GaveUp(reason):
            return reason
    return ""


def _located(code: str, line: str, message: str) -> str:
    number = line_of(code, line)
    return f"Line {number}: {message}" if number else message


def line_of(code: str, text: str, skipped: int = 0) -> int | None:
    """Where the first line of some text stands in the code that it was read from.

    Reading may have changed a name or a symbol, so the line with most of its words counts.
    """
    first = text.strip().partition("\n")[0]
    lines = code.split("\n")[skipped:]
    if not first or not lines:
        return None
    words = {*first.split()}
    scores = [(first in line, len(words.intersection(line.split()))) for line in lines]
    best = max(scores)
    return skipped + scores.index(best) + 1 if best[0] or 2 * best[1] >= len(words) else None
