"""Writes the search's proof as a person would.

Its first form is the tree as it was found. Each *part* of the recipe stands for something in that
form that a plainer one does without: a step, a lemma, the names in a case, the cases apart.
"""

import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from agent.provers.lean.automation.recipe import listing
from agent.provers.lean.automation.situation import mentions
from agent.provers.lean.syntax.lexer import partners, tokenize
from agent.provers.recipe import Recipe

NO_STEP = "skip"
"""The first tactic of a proof that starts with several goals."""
_TAKE_LEMMAS = re.compile(r"\b(?:simp|simp_all|simpa|dsimp|grind)( only)? \Z")
_SIMP = re.compile(r"(simp|simp_all)(?: \[(.*)\])?")
_BLANK = r"(?<![\w.])_(?!\w)"
_KINDS = (
    *("names", "alternatives", "default rules", "apart", "in facts", "general", "induction"),
    *("lemma", "step"),
)
_FINISHES = re.compile(r"(?:rfl|omega|assumption|contradiction|grind|ac_rfl)\b")


@dataclass(frozen=True)
class Case:
    tag: str
    names: tuple[str, ...]
    """For its last inaccessible variables and facts."""
    proof: "Proof"


@dataclass(frozen=True)
class Proof:
    tactic: str
    cases: tuple[Case, ...] = ()


def recipe_of(proof: Proof) -> Recipe:
    """The minimiser takes the last part first."""
    places = [*_places(proof, "")]
    parts = [part for kind in _KINDS for p, at in places[::-1] for part in _parts(kind, p, at)]

    def write(kept: Sequence[str]) -> str:
        return _Writer({*parts} - {*kept}).text(proof, "")

    return Recipe(write, tuple(parts))


def _places(proof: Proof, place: str) -> Iterator[tuple[Proof, str]]:
    yield proof, place
    for number, case in enumerate(proof.cases):
        yield from _places(case.proof, f"{place}{number}")


def _parts(kind: str, proof: Proof, place: str) -> list[str]:
    tactic, cases = proof.tactic, len(proof.cases)
    if kind == "lemma":
        return [f"lemma {place} {name}" for name in dict.fromkeys(_lemmas(tactic))]
    has = {
        "step": cases == 1,
        "induction": re.match("(?:fun_)?induction", tactic),
        "general": " generalizing " in tactic,
        "in facts": tactic.startswith("simp_all"),
        # What `simp` leaves changes with the library, which matters to a step that reads it.
        "default rules": cases == 1
        and _SIMP.fullmatch(tactic)
        and not re.match("simp|grind|omega", proof.cases[0].proof.tactic),
        "apart": cases > 1,
        "alternatives": cases > 1 and re.match("(?:fun_)?(?:induction|cases)", tactic),
        "names": any(case.names for case in proof.cases),
    }
    return [f"{kind} {place}"] if has[kind] else []


def _lists(text: str) -> Iterator[tuple[int, int, list[str]]]:
    """Where each list of lemmas starts and ends, and its items."""
    tokens = tokenize(text)
    closers = partners(tokens)
    for first, last in sorted(closers.items()):
        if tokens[first].text == "[" and _TAKE_LEMMAS.search(text, 0, tokens[first].start):
            ends, at = [tokens[first]], first + 1
            while at < last:
                ends += [tokens[at]] * (tokens[at].text == ",")
                at = closers.get(at, at) + 1
            pairs = zip(ends, [*ends[1:], tokens[last]], strict=True)
            items = [" ".join(text[a.end : b.start].split()) for a, b in pairs]
            yield tokens[first].start, tokens[last].end, items


def _lemmas(text: str) -> list[str]:
    return [item for _, _, items in _lists(text) for item in items]


@dataclass(frozen=True)
class _Writer:
    dropped: Collection[str]

    def text(self, proof: Proof, place: str) -> str:
        tactic = self._tactic(proof.tactic, place)
        texts = [self.text(case.proof, f"{place}{n}") for n, case in enumerate(proof.cases)]
        names = [self._names(c, text, place) for c, text in zip(proof.cases, texts, strict=True)]
        if not texts:
            return tactic
        if len(texts) == 1:
            own = [] if f"step {place}" in self.dropped else [tactic]
            if own and names[0] and (named := _naming(tactic, names[0], proof.cases[0].names)):
                return f"{named}\n{texts[0]}"
            return "\n".join([*own, *_renaming(names[0]), texts[0]])
        if f"apart {place}" in self.dropped and (common := _for_all(texts)):
            return f"all_goals {common}" if tactic == NO_STEP else f"{tactic} <;> {common}"
        if f"alternatives {place}" in self.dropped:
            lines = [f"{tactic} with"]
            for case, text in zip(proof.cases, texts, strict=True):
                head = " ".join(["|", case.tag, *case.names, "=>"])
                lines.append(head + _after_arrow(text))
            return "\n".join(lines)
        return "\n".join([*[tactic] * (tactic != NO_STEP), *map(_bullet, names, texts)])

    def _tactic(self, tactic: str, place: str) -> str:
        for start, end, items in reversed([*_lists(tactic)]):
            kept = [item for item in items if f"lemma {place} {item}" not in self.dropped]
            if kept != items:
                tactic = listing(tactic[: start - 1], kept) + tactic[end:]
        if f"in facts {place}" in self.dropped:
            tactic = tactic.replace("simp_all", "simp", 1)
        if f"default rules {place}" in self.dropped:
            tactic = re.sub(r"^simp(_all)?\b", r"\g<0> only", tactic)
        if f"general {place}" in self.dropped or f"induction {place}" in self.dropped:
            tactic = re.sub(r" generalizing(?: (?!with\b)\w\S*)+", "", tactic)
        if f"induction {place}" in self.dropped:
            tactic = tactic.replace("induction", "cases", 1)
        return tactic

    def _names(self, case: Case, text: str, place: str) -> list[str]:
        if f"names {place}" not in self.dropped:
            return [*case.names]
        used = " ".join(name if mentions(text, name) else "_" for name in case.names)
        return used.lstrip("_ ").split()


def _naming(tactic: str, used: Sequence[str], new: Sequence[str]) -> str | None:
    """The tactic with names for what it introduces, if it takes them itself."""
    names = iter([*["_"] * (len(new) - len(used)), *used])
    if tactic == "ext":
        return " ".join([tactic, *names])
    blanks = re.findall(_BLANK, tactic) if re.match("obtain|intro", tactic) else ()
    return re.sub(_BLANK, lambda _: next(names), tactic) if len(blanks) == len(new) else None


def _renaming(names: Sequence[str]) -> list[str]:
    return [f"rename_i {' '.join(names)}"] if names else []


def _after_arrow(text: str) -> str:
    return f"\n{textwrap.indent(text, '  ')}" if "\n" in text else f" {text}"


def _bullet(names: Sequence[str], text: str) -> str:
    if names:
        return f"next {' '.join(names)} =>{_after_arrow(text)}"
    return "· " + text.replace("\n", "\n  ")


def _for_all(texts: Sequence[str]) -> str | None:
    """One tactic that may do the work of each of these."""
    if len({*texts}) == 1 and "\n" not in texts[0]:
        return texts[0]
    lines = [line for text in texts for line in text.split("\n")]
    simps = [found for line in lines if (found := _SIMP.fullmatch(line))]
    last = [line for line in lines if _FINISHES.match(line) and line != "rfl"]
    if len(simps) + len(last) + lines.count("rfl") < len(lines):
        return None
    rules = [rule for simp in simps for rule in _lemmas(simp[0])]
    steps = [listing(max(simp[1] for simp in simps), rules)] if simps else []
    if any(line.startswith("grind") for line in last):
        steps.append(listing("grind", [name for line in last for name in _lemmas(line)]))
    else:
        steps += [max(last, key=lambda line: line == "omega")] if last else []
    return " <;> ".join(steps)
