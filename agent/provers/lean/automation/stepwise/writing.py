"""Writes the search's proof as a person would.

Its first form is the tree as it was found. Each part of the recipe stands for one edit at one
place, which is made when the minimiser drops that part, and kept if the proof still works.
"""

import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from os.path import commonprefix

from agent.provers.lean.automation.recipe import SIMP, listing
from agent.provers.lean.automation.situation import mentions
from agent.provers.lean.automation.stepwise.lists import keeping, lemmas_in
from agent.provers.recipe import Recipe

NO_STEP = "skip"
"""The first tactic of a proof that starts with several goals."""
_PLAIN_SIMP = re.compile(rf"({SIMP})(?: \[.*\])?")
_TAKES_RULES = re.compile(rf"({SIMP}|grind)(?: \[.*\])?")
_REWRITES = re.compile(rf"(?:{SIMP}(?: only)?|rw) \[([^\n]*)\]|unfold ([\w.'?!]+)")
_FINISHES = re.compile(r"(?:rfl|omega|assumption|contradiction|grind|ac_rfl)\b")
_MANY_NAMES = 5
_BLANK = r"(?<![\w.])_(?!\w)"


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


class _Edit(Enum):
    """In the order in which they are tried."""

    UNUSED_NAMES = auto()
    STEP = auto()
    """It is left out. Of several cases, the longest proof then stands alone."""
    FOLD = auto()
    """Its rules go into the `simp` or `grind` that follows."""
    LEMMA = auto()
    INDUCTION = auto()
    """It becomes a case split."""
    GENERALIZING = auto()
    FACTS = auto()
    """`simp_all` becomes `simp`."""
    HOISTED = auto()
    """The steps with which all cases start come before the split."""
    LIKE_THE_USUAL = auto()
    """Each case gets the proof that most have, or else the longest, after `<;>`."""
    MERGED = auto()
    """Each case gets the rules of all, after `<;>`."""
    ONLY = auto()
    """A `simp` that leaves work for other tactics uses its own rules alone."""
    ALTERNATIVES = auto()
    BARE_ALTERNATIVES = auto()
    """With no names, since an alternative does not take those of implicit fields."""


def recipe_of(proof: Proof) -> Recipe:
    places = [*_places(proof, "")]
    parts = [part for edit in _Edit for step, at in places for part in _parts(edit, step, at)]

    def write(kept: Sequence[str]) -> str:
        return _Writer({*parts} - {*kept}).text(proof, "")

    return Recipe(write, tuple(reversed(parts)), one_by_one=True)


def _places(proof: Proof, place: str) -> Iterator[tuple[Proof, str]]:
    yield proof, place
    for number, case in enumerate(proof.cases):
        yield from _places(case.proof, f"{place}{number}")


def _part(edit: _Edit, place: str, lemma: str = "") -> str:
    return f"{edit.name} {place} {lemma}"


def _parts(edit: _Edit, proof: Proof, place: str) -> list[str]:
    tactic, cases = proof.tactic, len(proof.cases)
    if edit is _Edit.LEMMA:
        return [_part(edit, place, name) for name in dict.fromkeys(lemmas_in(tactic))]
    has_alternatives = cases > 1 and re.fullmatch(r"(?:fun_)?(?:induction|cases) [^;\n]*", tactic)
    applies = {
        _Edit.UNUSED_NAMES: any(case.names for case in proof.cases),
        _Edit.STEP: cases and tactic != NO_STEP,
        _Edit.FOLD: cases == 1 and _REWRITES.fullmatch(tactic),
        _Edit.INDUCTION: re.match("(?:fun_)?induction", tactic),
        _Edit.GENERALIZING: " generalizing " in tactic,
        _Edit.FACTS: tactic.startswith("simp_all"),
        _Edit.HOISTED: cases > 1 and tactic != NO_STEP and not has_alternatives,
        _Edit.LIKE_THE_USUAL: cases > 1,
        _Edit.MERGED: cases > 1,
        _Edit.ONLY: cases == 1 and _PLAIN_SIMP.fullmatch(tactic),
        _Edit.ALTERNATIVES: has_alternatives,
        _Edit.BARE_ALTERNATIVES: has_alternatives,
    }
    return [_part(edit, place)] if applies[edit] else []


@dataclass(frozen=True)
class _Writer:
    dropped: Collection[str]

    def _makes(self, edit: _Edit, place: str, lemma: str = "") -> bool:
        return _part(edit, place, lemma) in self.dropped

    def text(self, proof: Proof, place: str) -> str:
        tactic = self._tactic(proof.tactic, place)
        texts = [self.text(case.proof, f"{place}{n}") for n, case in enumerate(proof.cases)]
        if not texts:
            return tactic
        if self._makes(_Edit.STEP, place):
            return max(texts, key=len)
        names = [self._names(c, text, place) for c, text in zip(proof.cases, texts, strict=True)]
        if len(texts) == 1:
            return self._before(tactic, names[0], proof.cases[0], texts[0], place)
        if self._makes(_Edit.HOISTED, place):
            shared = commonprefix(texts).rpartition("\n")[0]
            if shared and not re.search(r"^[ ·|]|^next| with$", shared, re.MULTILINE):
                tactic, texts = f"{shared}\n{tactic}", [text[len(shared) + 1 :] for text in texts]
        if common := self._for_each(texts, place):
            return f"all_goals {common}" if tactic == NO_STEP else f"{tactic} <;> {common}"
        is_named = self._makes(_Edit.ALTERNATIVES, place)
        if is_named or self._makes(_Edit.BARE_ALTERNATIVES, place):
            # A function's own rule brings many, and a reader looks for each that is named.
            is_named &= any(names) or max(len(case.names) for case in proof.cases) < _MANY_NAMES
            heads = (" ".join(["|", c.tag, *c.names * is_named, "=>"]) for c in proof.cases)
            return "\n".join([f"{tactic} with", *map(_after_arrow, heads, texts)])
        return "\n".join([*[tactic] * (tactic != NO_STEP), *map(_bullet, names, texts)])

    def _tactic(self, tactic: str, place: str) -> str:
        tactic = keeping(lambda lemma: not self._makes(_Edit.LEMMA, place, lemma), tactic)
        if self._makes(_Edit.FACTS, place):
            tactic = tactic.replace("simp_all", "simp", 1)
        if self._makes(_Edit.GENERALIZING, place) or self._makes(_Edit.INDUCTION, place):
            tactic = re.sub(r" generalizing(?: (?!with\b)\w\S*)+", "", tactic)
        if self._makes(_Edit.INDUCTION, place):
            tactic = tactic.replace("induction", "cases", 1)
        return tactic

    def _names(self, case: Case, text: str, place: str) -> list[str]:
        if not self._makes(_Edit.UNUSED_NAMES, place):
            return [*case.names]
        used = " ".join(name if mentions(text, name) else "_" for name in case.names)
        return used.lstrip("_ ").split()

    def _before(self, tactic: str, names: list[str], case: Case, text: str, place: str) -> str:
        """A step that leaves one goal, and the proof of that."""
        following, newline, rest = text.partition("\n")
        rewrites, simp = _REWRITES.fullmatch(tactic), _TAKES_RULES.fullmatch(following)
        if self._makes(_Edit.FOLD, place) and rewrites and simp:
            rules = [rewrites[2]] if rewrites[2] else lemmas_in(f"simp [{rewrites[1]}]")
            return listing(simp[1], [*rules, *lemmas_in(following)]) + newline + rest
        if self._makes(_Edit.ONLY, place) and not re.match("simp|grind|omega", following):
            tactic = tactic.replace(" [", " only [", 1)
        if names and (named := _naming(tactic, names, case.names)):
            return f"{named}\n{text}"
        return "\n".join([tactic, *[f"rename_i {' '.join(names)}"] * bool(names), text])

    def _for_each(self, texts: Sequence[str], place: str) -> str | None:
        common = None
        if self._makes(_Edit.LIKE_THE_USUAL, place):
            lines = max(texts, key=lambda text: (texts.count(text), len(text))).split("\n")
            is_flat = len(lines) == 2 and not re.search(r"^(?:[ ·|]|next|rename_i)|;", lines[1])
            common = " <;> ".join(lines) if len(lines) == 1 or is_flat else None
        if not common and self._makes(_Edit.MERGED, place):
            common = _merged(texts)
        # Where one of a few cases needs more than the others, they read better apart.
        is_lopsided = len(texts) < 4 and sum("\n" in text for text in texts) < 2
        return None if common and " <;> " in common and is_lopsided else common


def _naming(tactic: str, used: Sequence[str], new: Sequence[str]) -> str | None:
    """The tactic with names for what it introduces, if it takes them itself."""
    names = iter([*["_"] * (len(new) - len(used)), *used])
    if tactic == "ext":
        return " ".join([tactic, *names])
    blanks = re.findall(_BLANK, tactic) if re.match("obtain|intro", tactic) else ()
    return re.sub(_BLANK, lambda _: next(names), tactic) if len(blanks) == len(new) else None


def _after_arrow(head: str, text: str) -> str:
    return f"{head}\n{textwrap.indent(text, '  ')}" if "\n" in text else f"{head} {text}"


def _bullet(names: Sequence[str], text: str) -> str:
    if names:
        return _after_arrow(f"next {' '.join(names)} =>", text)
    return "· " + text.replace("\n", "\n  ")


def _merged(texts: Sequence[str]) -> str | None:
    """One simplifier and one finisher, if the texts consist of nothing else."""
    lines = [line for text in texts for line in text.split("\n") if line != "rfl"]
    simps = [found for line in lines if (found := _PLAIN_SIMP.fullmatch(line))]
    last = [line for line in lines if _FINISHES.match(line)]
    if len(simps) + len(last) < len(lines):
        return None
    rules = [rule for simp in simps for rule in lemmas_in(simp[0])]
    steps = [listing(max(simp[1] for simp in simps), rules)] if simps else []
    if any(line.startswith("grind") for line in last):
        steps.append(listing("grind", [name for line in last for name in lemmas_in(line)]))
    elif last:
        steps.append("omega" if "omega" in last else last[0])
    return " <;> ".join(steps)
