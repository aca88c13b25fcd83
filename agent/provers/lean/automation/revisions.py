"""Other versions of a step that runs, for a proof that fails further down."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from agent.provers.interface import State
from agent.provers.lean.process.errors import Hung, Rejected
from agent.provers.lean.process.stepper import Move, Stepper
from agent.provers.lean.session import QUERY_SECONDS
from agent.provers.lean.syntax.fence import Fence
from agent.provers.lean.syntax.lexer import NAME, PLAIN_NAME, masked, partners, tokenize
from agent.provers.outline import Step

_TRACE_SECONDS = 3
_MOST_RULES = 8
_SIMP = re.compile(
    r"(?<![\w.'])(?P<word>simp_all|simp|dsimp)(?![\w'?!])"
    r"(?: +[+-]\w+| *\([^()]*:=[^()]*\))*(?P<only> +only\b)?"
)
_BINDERS = re.compile(rf"(?:case +{NAME}|next|rename_i)(?P<names>(?: +(?:{NAME}|_))+)")
# What a goal shows when `simp` has stopped short, and what takes it further.
_RULES = (
    (r"\.bind|>>=|\bdo\b", "Option.bind_eq_some_iff"),
    (r"\.bind|>>=|\bdo\b", "Option.bind_eq_none_iff"),
    (r"Option\.map|\.map .*= some", "Option.map_eq_some_iff"),
    (r"(?:true|false) = (?:true|false)", "Bool.false_eq_true, Bool.true_eq_false"),
    (r"∘", "Function.comp_def"),
    (r"\.succ\b", "Nat.succ_eq_add_one"),
    (r"\)\s*∧", "and_assoc"),
    (r">>=|\bdo\b", "bind, Except.bind"),
    (r"<\$>", "Functor.map, Except.map"),
    (r"\bpure\b", "pure, Except.pure"),
)
_FLAGS = ((r":=", "+zetaDelta"), (r"", "+decide"), (r"inst", "+instances"))


@dataclass(frozen=True)
class LeanReviser:
    stepper: Stepper
    fence: Fence

    async def revisions(
        self, state: State, step: Step, stuck: State, message: str
    ) -> Sequence[Sequence[Step]]:
        head, texts = step.parts[0], list[str]()
        if calls := [*_SIMP.finditer(masked(head))]:
            call, goal = calls[-1], await self._shown(stuck)
            further = [*_further(head, call, goal)]
            used = [] if call["only"] else await self._rules_used(state, head, call)
            less = [_with_rules(head, call, f"-{rule}") for rule in used[:_MOST_RULES]]
            flags = (flag for sign, flag in _FLAGS if re.search(sign, goal))
            end = call.end("word")
            texts = [*further, *less, *(f"{head[:end]} {flag}{head[end:]}" for flag in flags)]
        elif binders := _BINDERS.match(head):
            texts = [*with_other_binders(head, binders)]
        steps = (replace(step, parts=(text, *step.parts[1:])) for text in dict.fromkeys(texts))
        found = [[new] for new in steps if not self.fence(new.text)]
        # A step that now does more may have done all that the failing one was for.
        return [*found, []] if calls and not step.slots else found

    async def _shown(self, state: State) -> str:
        with suppress(Rejected, Hung):
            return "\n".join(g.text for g in await self.stepper.describe(state, QUERY_SECONDS))
        return ""

    async def _rules_used(self, state: State, text: str, call: re.Match[str]) -> list[str]:
        """Those that the author has not named. The most specific are the likeliest to be new."""
        traced = f"{text[: call.end('word')]}?{text[call.end('word') :]}"
        with suppress(Rejected, Hung):
            notes = (await self.stepper.move(state, Move(traced), _TRACE_SECONDS)).notes
            lists = " ".join(re.findall(r"only \[(.*?)\]", "\n".join(notes), re.DOTALL))
            used = dict.fromkeys(re.findall(rf"(?<![\w.↓]){PLAIN_NAME}", lists))
            named = {name.rpartition(".")[2] for name in re.findall(PLAIN_NAME, text)}
            new = (rule for rule in used if rule.rpartition(".")[2] not in named)
            return sorted(new, key=len, reverse=True)
        return []


def _further(text: str, call: re.Match[str], goal: str) -> Iterator[str]:
    if call["only"]:
        yield _with_rules(text, call, "reduceCtorEq")
    for sign, rules in _RULES:
        if re.search(sign, goal) and rules not in text:
            yield _with_rules(text, call, rules)
    for name in dict.fromkeys(re.findall(rf"[\[,] *({PLAIN_NAME}) *(?=[,\]])", text[call.end() :])):
        # A function that is defined by cases has come to unfold only where one of them applies.
        last = re.escape(name.rpartition(".")[2])
        if len(name) > 2 and re.search(rf"(?<![\w']){last} (?!:)", goal):
            yield re.sub(
                rf"(?<=[\[ ,]){re.escape(name)}(?= *[,\]])", r"\g<0>.eq_def", text, count=1
            )
    if call["only"]:
        yield text[: call.start("only")] + text[call.end("only") :]


def _with_rules(text: str, call: re.Match[str], rules: str) -> str:
    rest = text[call.end() :]
    tokens = tokenize(rest)
    if tokens and tokens[0].text == "[" and (closer := partners(tokens).get(0)):
        end = call.end() + tokens[closer].start
        return f"{text[:end]}{', ' * (closer > 1)}{rules}{text[end:]}"
    return f"{text[: call.end()]} [{rules}]{rest}"


def with_other_binders(text: str, binders: re.Match[str] | None = None) -> Iterator[str]:
    """Names are given from the last variable back, so one more or less there shifts them all."""
    if binders := binders or _BINDERS.match(text):
        names, (start, end) = binders["names"].split(), binders.span("names")
        fewer = [names[n:] for n in range(1, len(names) + 1) if {*names[:n]} == {"_"}]
        gaps = [names[:n] + names[n + 1 :] for n, name in enumerate(names) if name == "_"]
        more = [[*names[:n], "_", *names[n:]] for n in range(len(names), 0, -1)][:3]
        for new in dict.fromkeys(map(tuple, [*fewer, *gaps, *more])):
            yield text[:start] + "".join(f" {name}" for name in new) + text[end:]
