"""An open theory, as the search sees it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import anyio

from agent.provers.comments import keeping_comments
from agent.provers.interface import (
    Advanced,
    Effort,
    Examination,
    Failed,
    Goal,
    Language,
    Method,
    Outcome,
    Site,
    State,
    Target,
)
from agent.provers.isabelle.automation import mends, methods, splits
from agent.provers.isabelle.automation.leftovers import Probe
from agent.provers.isabelle.automation.prospect import Prospect
from agent.provers.isabelle.checking.scan import Scan, Unproved
from agent.provers.isabelle.process.stepper import HOLE_ORACLE, Ran, Stepper, Survey
from agent.provers.isabelle.syntax import outliner
from agent.provers.isabelle.syntax.answers import proof_in
from agent.provers.isabelle.syntax.commands import HOLES
from agent.provers.isabelle.syntax.comments import enclosed
from agent.provers.isabelle.syntax.fence import objection
from agent.provers.isabelle.syntax.symbols import Symbols
from agent.provers.outline import Block, Step
from agent.provers.recipe import Offers, Recipe
from agent.source import Edit

LANGUAGE = Language("isabelle", "Isabelle/HOL", trusts_compiler=True, proof_in=proof_in)

_CLOSES = re.compile(r"(?:^|\s)(?:by\b|qed\b|done\b|\.\.?$)")
_SUGGESTION = re.compile(r"Try this: (.*?)(?: \([^()]*s(?:, timed out)?\))?$", re.DOTALL)
_REPLAY_SECONDS = 10
_MOST_SUBGOALS = 8
_MOST_SURVEYS = 200


class Theory:
    language = LANGUAGE

    def __init__(
        self,
        scan: Scan,
        examination: Examination,
        header: str,
        symbols: Symbols,
        trust_compiler: bool,
    ) -> None:
        self.source, self.examination, self.header = scan.source, examination, header
        self.targets: tuple[Target, ...] = ()
        self._stepper: Stepper = scan.stepper
        self._owners, self._trust_compiler = scan.owners, trust_compiler
        self._spell: Callable[[str], str] = (
            symbols.decode if symbols.mostly_raw(self.source.text) else symbols.encode
        )
        self._sites: dict[State, Unproved] = {}
        self._offers = Offers()
        self._surveys: dict[State, Survey] = {}

    async def add_target(self, unproved: Unproved) -> None:
        target = unproved.target
        if unproved.state:
            text = outliner.dedented(
                self.source.text[unproved.start : unproved.end], self._margin(unproved)
            )
            draft = outliner.outline(text, await self._stepper.commands(text), None)
            site = Site(
                unproved.start, unproved.end, unproved.state, draft if draft.steps else None
            )
            target = replace(target, sites=(site,))
            self._sites[site.state] = unproved
        self.targets += (target,)

    async def outline(self, state: State, draft: str) -> Block:
        text = self._spell(draft.strip().encode(errors="replace").decode())
        fence = partial(objection, trust_compiler=self._trust_compiler)
        return outliner.outline(text, await self._stepper.commands(text), fence)

    def render(self, block: Block) -> str:
        return outliner.render(block)

    def proof_so_far(self, state: State) -> str:
        path = state.path()
        first = max(index for index, step in enumerate(path) if step in self._sites)
        lines, depth = [], 0
        for step in path[first + 1 :]:
            depth -= step.text.startswith(("qed", "next"))
            lines.append("  " * depth + step.text)
            depth += step.text.startswith(("proof", "next"))
        return "\n".join(lines)

    async def step(self, state: State, step: Step, limit: float) -> Outcome:
        text = step.parts[0]
        if step.refused:
            return Failed(step.refused)
        if text.startswith(methods.SLEDGEHAMMER):
            return await self._sledgehammer(state, limit, re.findall(r"[^\s()]+", text)[2:])
        if isinstance(probe := self._offers.get((state, text)), Probe):
            return await self._followed_up(state, probe, limit)
        if not step.slots:
            return await self._tidied(state, text, limit)
        slot = state.after(text, slot=0)
        stated = await self._stepper.run(slot, limit)
        if not isinstance(stated, Ran):
            return stated
        holed = await self._stepper.run(state.after(f"{text} sorry"), limit)
        if not isinstance(holed, Ran):
            return holed
        return Advanced(state.after(f"{text} sorry", takes_hole=holed.backward), (slot,))

    async def _run(self, state: State, text: str, limit: float) -> Outcome:
        after = state.after(text)
        ran = await self._stepper.run(after, limit)
        if not isinstance(ran, Ran):
            return ran
        holes = [oracle.tag for oracle in ran.oracles or () if oracle.name == HOLE_ORACLE]
        if after.id in holes:
            return Failed("this skips the proof")
        done = ran.oracles is not None and bool(_CLOSES.search(re.sub(r'"[^"]*"', '""', text)))
        uses = frozenset(self._owners[tag] for tag in holes if tag in self._owners)
        return Advanced(replace(after, done=done, takes_hole=ran.backward), uses=uses)

    async def _tidied(self, state: State, text: str, limit: float) -> Outcome:
        started = anyio.current_time()
        outcome = await self._run(state, text, limit)
        if not (isinstance(outcome, Advanced) and (recipe := self._offers.get((state, text)))):
            return outcome
        best, brief = outcome, min(limit, 1.5 * (anyio.current_time() - started) + 0.05)

        async def works(shorter: str) -> bool:
            nonlocal best
            if isinstance(result := await self._run(state, shorter, brief), Advanced):
                best = replace(result, found=shorter)
            return isinstance(result, Advanced)

        await recipe.tidied(works)
        return best

    async def _followed_up(self, state: State, probe: Probe, limit: float) -> Outcome:
        left = await self._run(state, probe.text, limit / 3)
        if not isinstance(left, Advanced):
            return left
        known = await self._stepper.survey(left.state), await self._stepper.fitting(left.state)
        deadline = anyio.current_time() + limit * 2 / 3
        for method in self._offers.offer(state, map(self._spelled, probe.follow_up(*known))):
            if (seconds := min(method.limit, deadline - anyio.current_time())) <= 0:
                break
            if isinstance(outcome := await self._tidied(state, method.text, seconds), Advanced):
                return replace(outcome, found=outcome.found or method.text)
        return Failed("no lemma closes what is left")

    async def _sledgehammer(self, state: State, limit: float, without: Sequence[str]) -> Outcome:
        """It sees one subgoal at a time, and each suggestion is run before it counts."""
        deadline, found = anyio.current_time() + limit, list[str]()
        while len(found) < _MOST_SUBGOALS and (left := deadline - anyio.current_time()) >= 1:
            for message in await self._stepper.sledgehammer(state, left, without):
                if suggestion := _SUGGESTION.search(message.strip()):
                    text = self._spell(" ".join(suggestion[1].split()))
                    if isinstance(
                        outcome := await self._run(state, text, _REPLAY_SECONDS), Advanced
                    ):
                        break
            else:
                break
            found.append(text)
            state = outcome.state
            if state.done:
                return replace(outcome, found="\n".join(found))
        return Failed("Sledgehammer found no proof")

    async def describe(self, state: State) -> Goal:
        goal = await self._stepper.describe(state)
        definitions = tuple(map(self._spell, goal.definitions))
        return replace(goal, text=self._spell(goal.text), definitions=definitions)

    async def automation(
        self, state: State, effort: Effort, hint: str, avoid: frozenset[str]
    ) -> Sequence[Method]:
        if effort is Effort.PAPER:
            recipes: Iterable[Recipe] = methods.paper()
        else:
            hinted = await self._stepper.known_facts(state, _fact_like(hint)) if hint else []
            names = [target.name for target in self.targets if target.id in avoid]
            without = await self._stepper.known_facts(state, names) if names else []
            goal = Prospect(await self._survey(state), hinted, without)
            if effort is Effort.STRUCTURAL:
                in_induction = bool(re.search(r"\bproof[\s(]*induct", self.proof_so_far(state)))
                recipes = methods.structural(goal, await self._stepper.fitting(state), in_induction)
            else:
                recipes = methods.quick(goal) if effort is Effort.QUICK else methods.deep(goal)
        allowed = (r for r in recipes if self._trust_compiler or r.text != "by eval")
        return self._offers.offer(state, map(self._spelled, allowed))

    def _spelled(self, recipe: Recipe) -> Recipe:
        return replace(recipe, write=lambda parts: self._spell(recipe.write(parts)))

    async def _survey(self, state: State) -> Survey:
        if state not in self._surveys:
            if len(self._surveys) >= _MOST_SURVEYS:
                del self._surveys[next(iter(self._surveys))]
            self._surveys[state] = await self._stepper.survey(state)
        return self._surveys[state]

    async def splits(self, state: State) -> Sequence[str]:
        survey = await self._survey(state)
        if len(survey.goals) > 1:
            return ["apply -\n" * survey.joined + "subgoal sorry\n" * len(survey.goals) + "done"]
        drafts = []
        for opening in list(splits.openings(survey))[:6]:
            chain = splits.chain_for(survey, opening)
            using = f"using {' '.join(chain)} " if chain else ""
            if cases := await self._stepper.cases(state, f"{using}proof {opening.method}"):
                drafts.append(splits.case_proof(chain, opening.method, cases))
        return drafts

    async def mends(self, state: State, step: Step, message: str) -> Sequence[Sequence[Step]]:
        text = step.parts[0]
        if step.refused:
            return []
        if undefined := mends.UNDEFINED_FACT.search(message):
            near = mends.nearest_facts(undefined[1], await self._stepper.fact_names(state))
            names = [*await self._stepper.known_facts(state, near), ""]
            texts = [
                mends.with_fact(text, self._spell(undefined[1]), self._spell(n)) for n in names
            ]
            return [[replace(step, parts=(new, *step.parts[1:]))] if new else [] for new in texts]
        if step.slots:
            heads = [new.removesuffix(" sorry") for new in mends.reshaped(text, message, True)]
            return [[replace(step, parts=(head, ""))] for head in heads if head != text]
        found = []
        for new in mends.reshaped(text, message, False):
            *claim, last = new.split(" sorry\n")
            steps = [Step((head, ""), (Block(),)) for head in claim]
            found.append([*steps, Step((last,), lead=step.lead)])
        return found

    async def refute(self, state: State, limit: float) -> str | None:
        values = await self._stepper.refute(state, limit)
        return values and self._spell(values)

    def place(self, site: Site, proof: str | None) -> Edit:
        unproved = self._sites[site.state]
        written = self.source.text[site.start : site.end]
        if proof is None and (unproved.abandoned or written in HOLES):
            return Edit(site.start, site.end, written)
        text = outliner.indented(proof or "sorry", margin := self._margin(unproved))
        edit = Edit(site.start, site.end, text if written else f"\n{margin}{text}")
        return edit if proof is None else keeping_comments(self.source.text, edit, enclosed)

    def _margin(self, unproved: Unproved) -> str:
        if unproved.start < unproved.end:
            return outliner.margin_of(self.source.text, unproved.start, unproved.end)
        return outliner.indentation([unproved.target.statement.partition("\n")[0]]) + "  "


def _fact_like(hint: str) -> list[str]:
    """The words of a failed step that may name facts: none from a term or a method's place."""
    bare = re.sub(r'"[^"]*"|\[[^\]]*\]|\b(?:by|apply|proof|qed)\s*\(?\s*\w+', " ", hint)
    words = re.findall(r"(?<![\w.'<^])[^\W\d][\w']*(?:\.[\w']+)*(?![\w']|!?:)", bare)
    return [word for word in dict.fromkeys(words) if word not in ("this", "simp", "rule")][:12]
