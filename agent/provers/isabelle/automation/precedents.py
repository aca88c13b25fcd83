"""The short proofs above a lemma. Its author mostly proves like lemmas alike."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from agent.provers.isabelle.automation.mends import fact_like, with_fact
from agent.provers.isabelle.automation.situation import USUAL, Situation, method, unique
from agent.provers.isabelle.syntax.commands import Command, end_of_proof
from agent.provers.isabelle.syntax.fence import refusal
from agent.provers.methods import Inquiry
from agent.provers.recipe import Recipe

_MOST = 6
_LONGEST = 300
_WORD = re.compile(r"\\<\^?\w+>|[^\W\d_]+|[^\s\w\"():]")


@dataclass(frozen=True)
class Precedent:
    end: int
    words: frozenset[str]
    """Those of its statement."""
    proof: str


def precedents_in(commands: Sequence[Command], trust_compiler: bool) -> list[Precedent]:
    found = []
    for index, head in enumerate(commands):
        proof = commands[index + 1 : end_of_proof(commands, index)] if head.states_theorem else ()
        if not proof or proof[-1].name != "by":
            continue
        if any(c.name not in ("using", "unfolding", "by") for c in proof):
            continue
        text = " ".join(map(_on_one_line, proof))
        is_fenced = any(refusal(command, trust_compiler) for command in proof)
        if len(text) <= _LONGEST and not is_fenced and not re.search(r"\bsmt\b|\n", text):
            found.append(Precedent(proof[-1].end, _words(" ".join(head.words)), text))
    return found


def nearest_proofs(precedents: Sequence[Precedent], statement: str, start: int) -> list[str]:
    """Of those above `start`: the most alike in their statements, and of those the last."""
    above, words = [p for p in precedents if p.end <= start], _words(statement)

    def likeness(place: int) -> float:
        other = above[place].words
        return len(words & other) / len(words | other) + 0.2 / (len(above) - place)

    ranked = sorted(range(len(above)), key=likeness, reverse=True)
    return unique([above[place].proof for place in ranked])[:_MOST]


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text))


def _on_one_line(command: Command) -> str:
    text, end = "", command.start
    for token in (token for token in command.tokens if token.code != "f"):
        text, end = text + " " * (token.start > end) + token.text, token.end
    return text


@method("like a lemma above", USUAL, when=lambda goal: goal.precedents)
def by_precedent(goal: Situation) -> Iterator[Inquiry]:
    async def recipes() -> list[Recipe]:
        texts = unique(*([proof, _adapted(goal, proof)] for proof in goal.precedents))
        known = await goal.inquirer.known(unique(*map(fact_like, texts)))
        cited = ([name for name in fact_like(text) if name in known] for text in texts)
        return [
            Recipe(partial(_with_only, text, names), (*names,))
            for text, names in zip(texts, cited, strict=True)
        ]

    yield Inquiry(recipes, seconds=3 * USUAL)


def _adapted(goal: Situation, proof: str) -> str:
    """With this goal's own assumptions and definitions."""
    own = unique([fact.partition("(")[0] for fact in goal.facts if re.match(r"assms|that", fact)])
    proof = re.sub(r"^using (?:assms|that) (?=by|unfolding)", "", proof)
    if goal.definitions:
        definitions = " ".join(goal.definitions)
        proof = re.sub(r"[\w.']+_def\b(?!\[)", lambda _: definitions, proof, count=1)
    return f"using {' '.join(own)} {proof}" if own and not proof.startswith("using") else proof


def _with_only(text: str, names: Sequence[str], kept: Sequence[str]) -> str:
    for name in names:
        text = text if name in kept else with_fact(text, name, "")
    return re.sub(r"\b(?:using|unfolding) (?=unfolding |using |by\b)", "", text)
