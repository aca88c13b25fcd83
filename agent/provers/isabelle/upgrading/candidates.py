"""The small changes that may take a proof past a failing step, the likeliest first."""

import re
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

from agent.provers.interface import Failed, State, TimedOut
from agent.provers.isabelle.automation.mends import nearest_facts, with_fact
from agent.provers.isabelle.checking.blockage import NAME
from agent.provers.isabelle.checking.causes import UNDEFINED_FACT
from agent.provers.isabelle.syntax.closing import methods_in
from agent.provers.isabelle.upgrading import variants
from agent.provers.isabelle.upgrading.instances import (
    MISFIT,
    NO_VARIABLE,
    reinstantiated,
    with_variable,
)
from agent.provers.isabelle.upgrading.news import News
from agent.provers.isabelle.upgrading.records import Records
from agent.provers.isabelle.upgrading.runner import Runner
from agent.provers.isabelle.upgrading.steps import Outcome, Step

TRIAL_SECONDS = 2
_MOST_SPARE = 6
_MOST_DEFINITIONS = 2
_EARLIER_STEPS = 3
_MOST_NAMINGS = 16
_MOST_RULES = 12
_MOST_FACTS = 6
_SETTINGS = {
    'rewrite rule "subst_all" perform more': [
        "[[simproc del: defined_all]]",
        "subst_all [simp del] [[simproc del: defined_all]]",
    ],
    "New simp rules: less_exp": [
        " ".join(f"{f}.absorb{n} [simp del]" for n in range(1, 5)) for f in ("min", "max")
    ],
    "The simplifier uses image_cong_simp": ["image_cong_simp [cong del]"],
    "prefer image_comp as simp rule": ["image_comp [simp]"],
    "rule bit_0 is not default": ["bit_0 [simp]"],
    "rule split_of_bool_asm is not split": ["split_of_bool_asm [split]"],
    'Simproc "datatype_no_proper_subterm"': ["[[simproc del: datatype_no_proper_subterm]]"],
    "declare [[unfold_abs_def = false]]": ["[[unfold_abs_def = false]]"],
}
"""What brings the old behaviour back, under the words with which `NEWS` announces the new."""
_RULE_SETS = ("ac_simps", "algebra_simps", "field_simps")


@dataclass(frozen=True)
class Trial:
    texts: Mapping[int, str]
    """The new text for some steps of a block."""
    lesson: str
    evidence: str = ""
    is_safe: bool = False
    """It is worth keeping even if the very next step fails."""


@dataclass(frozen=True)
class Stuck:
    steps: tuple[Step, ...]
    """One block of a proof."""
    states: Sequence[State]
    """Before each step, up to the one that fails."""
    outcome: Failed | TimedOut
    theorem: str = ""
    """Its name, if the block is its whole proof."""

    @property
    def index(self) -> int:
        return len(self.states) - 1

    @property
    def text(self) -> str:
        return self.steps[self.index].text


@dataclass
class Candidates:
    records: Records
    lessons: Counter[str]

    @property
    def runner(self) -> Runner:
        return self.records.runner

    @property
    def news(self) -> News:
        return self.records.news

    async def of(self, stuck: Stuck) -> AsyncIterator[Trial]:
        """What has to be asked of Isabelle is asked only when its turn has come."""
        text, gone = stuck.text, list[str]()
        if UNDEFINED_FACT.search(stuck.outcome.message):
            gone, text = await self.gone(stuck)
            for trial in self._learned_first(await self._namings(stuck, gone)):
                yield trial
            for trial in await self._from_library(stuck, gone, text):
                yield trial
        # Leaving something out is the least change, and needs nothing to be asked.
        for trial in (*self._goal_cases(stuck), *self._fewer_steps(stuck, text)):
            yield replace(trial, is_safe=False) if gone else trial
        trials = [*await self._renamed(stuck, text), *await self._instances(stuck, text)]
        settings, fewer_facts = [*self._settings(stuck, text)], [*self._fewer_facts(stuck, text)]
        definitions = await self._definitions(stuck, text)
        if isinstance(stuck.outcome, TimedOut):
            trials += [*settings[:2], *definitions, *fewer_facts]
        trials += [*settings, *self._other_methods(stuck, text), *definitions]
        trials += [*await self._without_rules(stuck, text), *self._spare_steps(stuck)]
        trials += self._last_resorts(stuck, text)
        for trial in self._learned_first(trials + fewer_facts):
            yield replace(trial, is_safe=False) if gone else trial

    async def _left_by(self, stuck: Stuck, text: str) -> State:
        """The goal at which the step gives up, as near as it can be had."""
        state = stuck.states[-1]
        methods = methods_in(text) if text.startswith("by") else []
        if len(methods) > isinstance(stuck.outcome, TimedOut):
            first = text[slice(*methods[0])]
            tried = await self.runner.run(state, f"apply {first}", TRIAL_SECONDS)
            return tried if isinstance(tried, State) else state
        return state

    async def _from_library(self, stuck: Stuck, gone: Sequence[str], text: str) -> list[Trial]:
        """A fact with quite another name is found by the goal that is left without it."""
        state = await self._left_by(stuck, text)
        if not self.runner.takes_method(state):
            return []
        library, trials = await self.runner.stepper.library(state), []
        for new in dict.fromkeys([*library.rules[:5], *library.equations[:8]]):
            changed = reduce(_without, gone[1:], with_fact(stuck.text, gone[0], new))
            evidence = f"there is no fact {gone[0]}; {new} fits the goal, and it checks with that"
            trials.append(Trial({stuck.index: changed}, f"{gone[0]} ~> {new}", evidence))
        return trials

    async def unnamed(self, stuck: Stuck, text: str) -> list[str]:
        """The definitions of constants that the goal has and the project never names."""
        state = await self._left_by(stuck, text)
        if not self.runner.takes_method(state):
            return []
        goal = (await self.runner.stepper.describe(state)).text
        names = [name for name in NAME.findall(goal) if name not in self.records.memory.words]
        facts = await self.runner.known(state, [f"{name}_def" for name in dict.fromkeys(names)])
        return facts[:_MOST_DEFINITIONS]

    async def _definitions(self, stuck: Stuck, text: str) -> list[Trial]:
        return [
            Trial({stuck.index: new}, lesson, f"the goal needs {fact} now, and it checks with that")
            for fact in await self.unnamed(stuck, text)
            for lesson, new in variants.with_definition(text, fact)
        ]

    def _fewer_facts(self, stuck: Stuck, text: str) -> Iterator[Trial]:
        """A fact that has lost a condition can make a search loop, most of all as a premise."""
        texts = {stuck.index: text}
        if stuck.index and stuck.steps[stuck.index - 1].name == "using":
            texts[stuck.index - 1] = stuck.steps[stuck.index - 1].text
        for index, own in texts.items():
            for fact in variants.cited(own)[::-1][:_MOST_FACTS]:
                fewer = {stuck.index: text, index: _without(own, fact)}
                yield Trial(fewer, f"without {fact}")
                if index < stuck.index and variants.simplifies(text):
                    as_rule = variants.with_simp_rule(text, "add", fact)
                    yield Trial(fewer | {stuck.index: as_rule}, f"{fact} as a rule")

    def _learned_first(self, trials: Sequence[Trial]) -> list[Trial]:
        return sorted(trials, key=lambda trial: -self.lessons[trial.lesson])

    async def gone(self, stuck: Stuck) -> tuple[list[str], str]:
        """All the facts that the step names in vain, and its text without them."""
        names, text = list[str](), stuck.text
        outcome: Outcome = stuck.outcome
        while isinstance(outcome, Failed) and (gone := UNDEFINED_FACT.search(outcome.message)):
            if gone[1] in names:
                break
            names.append(gone[1])
            text = _without(text, gone[1])
            outcome = await self.runner.run(stuck.states[-1], text, TRIAL_SECONDS)
        return names, text

    async def _namings(self, stuck: Stuck, gone: Sequence[str]) -> list[Trial]:
        state, choices = stuck.states[-1], []
        for name in gone[:4]:
            names = [new.name for new in self.news.successors(name, by_parts=True)]
            facts = await self.runner.facts(state)
            near = [fact for old in [*names[-1:], name] for fact in nearest_facts(old, facts)]
            learned = [*(x.split(" ~> ")[1] for x in self.lessons if x.startswith(f"{name} ~> "))]
            known = await self.runner.known(state, [*dict.fromkeys([*learned, *names, *near])])
            choices.append([*enumerate(["", *known])])
        trials = []
        for choice in sorted(product(*choices), key=lambda c: sum(rank for rank, _ in c)):
            text = stuck.text
            for old, (_, new) in zip(gone, choice, strict=False):
                text = with_fact(text, old, new) if new else _without(text, old)
            pairs = [(old, new) for old, (_, new) in zip(gone, choice, strict=False)]
            said = (
                f"there is no fact {o}, and it checks with{f' {n}' if n else 'out'}"
                for o, n in pairs
            )
            lesson = next((f"{old} ~> {new}" for old, new in pairs if new), "no such fact")
            is_safe = not any(new for _, new in pairs)
            trials.append(Trial({stuck.index: text}, lesson, "; ".join(said), is_safe))
        return trials[:_MOST_NAMINGS]

    def _goal_cases(self, stuck: Stuck) -> Iterator[Trial]:
        numbers = [
            int(n) for step in stuck.steps for n in re.findall(r"^case \(?goal(\d+)", step.text)
        ]
        evidence = self.news.cite("Implicit cases goal1")
        for index in self._earlier(stuck, most=1) if numbers and evidence else ():
            method = stuck.steps[index].text.removeprefix("proof").strip() or "standard"
            methods = [] if method == "-" else [re.sub(r"^\(([^()|;]*)\)$", r"\1", method)]
            methods.append(" ".join(["goal_cases", *(f"goal{n + 1}" for n in range(max(numbers)))]))
            yield Trial(
                {index: f"proof ({', '.join(methods)})"}, "goal_cases", evidence or "", True
            )

    def _fewer_steps(self, stuck: Stuck, text: str) -> Iterator[Trial]:
        """An earlier method now does the work of a later one."""
        steps, index = stuck.steps, stuck.index
        for lesson, new in variants.shorter(text):
            yield Trial({index: new}, lesson)
        if steps[index].name in ("apply", "defer", "prefer", "back", "subgoal", "unfolding"):
            yield Trial(
                {index: ""} if not steps[index].proof else {}, "one step fewer", is_safe=True
            )
        rest = steps[index:]
        if self.runner.takes_method(stuck.states[-1]) and not any(step.proof for step in rest):
            ending = dict.fromkeys(range(index, len(steps) - 1), "")
            yield Trial(ending | {len(steps) - 1: "done"}, "fewer steps")
            yield Trial(ending, "fewer steps")

    def _spare_steps(self, stuck: Stuck) -> Iterator[Trial]:
        """A subgoal is gone, and the steps that were for it have run on the next one."""
        steps, index = stuck.steps, stuck.index
        for count in range(2, _MOST_SPARE + 1):
            for first in range(index, max(index - count, -1), -1):
                spare = steps[first : first + count]
                if len(spare) == count and all(step.name == "apply" for step in spare):
                    yield Trial(dict.fromkeys(range(first, first + count), ""), "spare steps")

    async def _instances(self, stuck: Stuck, text: str) -> list[Trial]:
        """A fact has other premises now, or other variables."""
        changed: list[variants.Variant] = []
        if variable := NO_VARIABLE.search(stuck.outcome.message):
            state = stuck.states[-1]
            facts = await self.runner.known(state, variants.cited(text))
            statements = await self.runner.stepper.declarations(state, facts)
            changed += with_variable(text, variable[1], statements)
        if variable or MISFIT.search(stuck.outcome.message):
            changed += reinstantiated(text)
        return [Trial({stuck.index: new}, lesson) for lesson, new in changed]

    async def _renamed(self, stuck: Stuck, text: str) -> list[Trial]:
        """A name that still exists may now belong to another fact, and a proof may be the
        library's by now."""
        state, trials = stuck.states[-1], []
        for index in [stuck.index, *self._earlier(stuck, only_methods=False)]:
            own = text if index == stuck.index else stuck.steps[index].text
            for old in variants.cited(own):
                for new in self.news.successors(old):
                    if await self.runner.known(state, [new.name]):
                        texts = {stuck.index: text, index: with_fact(own, old, new.name)}
                        trials.append(Trial(texts, f"{old} ~> {new.name}", new.evidence))
        is_short = len(stuck.steps) == 1 and not stuck.steps[0].proof
        if is_short and stuck.theorem and await self.runner.known(state, [stuck.theorem]):
            evidence = f"the library now has {stuck.theorem}"
            trials.append(Trial({0: f"by (fact {stuck.theorem})"}, "in the library", evidence))
        return trials

    def _settings(self, stuck: Stuck, text: str) -> Iterator[Trial]:
        if not self.runner.takes_method(stuck.states[0]):
            return
        script = [text, *(stuck.steps[i].text for i in self._earlier(stuck, most=None))]
        for phrase, settings in _SETTINGS.items():
            applies = (
                "unfold" in "".join(script)
                if "unfold" in phrase
                else any(map(variants.simplifies, script))
            )
            if applies and (evidence := self.news.cite(phrase)):
                for setting in settings:
                    yield Trial(self._supplying(stuck, text, setting), setting, evidence, True)

    def _supplying(self, stuck: Stuck, text: str, setting: str) -> dict[int, str]:
        first = stuck.steps[0]
        own = first.text if stuck.index else text
        return {stuck.index: text, 0: first.joined(f"supply {setting}", own)}

    def _other_methods(self, stuck: Stuck, text: str) -> Iterator[Trial]:
        index, step = stuck.index, stuck.steps[stuck.index]
        if "Failed to finish" in stuck.outcome.message or step.name in (".", ".."):
            yield from (Trial({index: new}, lesson) for lesson, new in variants.longer(text))
        yield from (Trial({index: new}, lesson) for lesson, new in variants.other_methods(text))
        if step.name == "by" and len(methods := methods_in(text)) == 2:
            yield Trial({index: f"by {text[methods[1][0] :]}"}, "no first method")
        if step.name == "proof" and text == "proof":
            yield Trial({index: "proof -"}, "no first method")

    async def _without_rules(self, stuck: Stuck, text: str) -> list[Trial]:
        """The simplifier has a rule now that takes the goal where the proof does not expect it."""
        texts = {i: stuck.steps[i].text for i in self._earlier(stuck)}
        texts = {
            i: own for i, own in (texts | {stuck.index: text}).items() if variants.simplifies(own)
        }
        if not texts:
            return []
        state = await self._left_by(stuck, text)
        if not self.runner.takes_method(state):
            state = stuck.states[max(texts) + 1] if max(texts) < stuck.index else state
        learned = [lesson.removeprefix("del: ") for lesson in self.lessons if lesson[:5] == "del: "]
        used = (await self.runner.stepper.evidence("rewrites", state))["rule"][:_MOST_RULES]
        trials = []
        for rule in dict.fromkeys([*learned, *used]):
            evidence = f"the simplifier now uses {rule} here, and it checks without"
            for index, own in sorted(texts.items(), reverse=True):
                new = {stuck.index: text, index: variants.with_simp_rule(own, "del", rule)}
                trials.append(Trial(new, f"del: {rule}", evidence))
            if len(texts) > 1:
                new = self._supplying(stuck, text, f"{rule} [simp del]")
                trials.append(Trial(new, f"del: {rule}", evidence))
        return trials

    def _last_resorts(self, stuck: Stuck, text: str) -> Iterator[Trial]:
        index, step = stuck.index, stuck.steps[stuck.index]
        own = {index: text}
        for earlier in self._earlier(stuck):
            before = stuck.steps[earlier]
            if before.name == "apply":
                yield Trial(own | {earlier: ""}, "no earlier step")
            changed = [*variants.shorter(before.text), *variants.other_methods(before.text)]
            yield from (Trial(own | {earlier: new}, f"earlier {lesson}") for lesson, new in changed)
        if step.name in ("apply", "by"):
            for method in ("simp", "auto", "fastforce", "blast"):
                yield Trial({index: step.joined(f"apply {method}", text)}, f"first {method}")
        if variants.simplifies(text):
            for rules in _RULE_SETS:
                yield Trial({index: variants.with_simp_rule(text, "add", rules)}, rules)

    def _earlier(
        self, stuck: Stuck, most: int | None = _EARLIER_STEPS, only_methods: bool = True
    ) -> list[int]:
        """The steps before the failing one that work on its goal, the nearest first."""
        names = ("apply", "proof", "unfolding") + (() if only_methods else ("using",))
        return [i for i in reversed(range(stuck.index)) if stuck.steps[i].name in names][:most]


def _without(text: str, fact: str) -> str:
    text = with_fact(text, fact, "")
    return {"from": "", "with": "then"}.get(text.strip(), text)
