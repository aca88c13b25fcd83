"""Facts about the library's operators that it lacks, each proved on the spot."""

import re
from collections.abc import Iterable, Iterator

from agent.provers.lean.process.server.terms import chunks

_MAJORITY = """\
have majority (xs : List {0}) (x y : {0}) :
    xs.count x ≤ xs.length / 2 ∨ xs.count y ≤ xs.length / 2 ∨ x = y := by
  have : x ≠ y → xs.count x + xs.count y ≤ xs.length := by induction xs <;> grind
  grind"""


def missing_facts(text: str, types: Iterable[str]) -> Iterator[str]:
    """For a goal with this text, whose variables have these types."""
    if re.search(r"\.length / 2\b", text) and re.search(r"\b(?:count|countP|filter)\b", text):
        lists = (chunks(type_) for type_ in dict.fromkeys(types) if type_.startswith("List "))
        yield from (_MAJORITY.format(element) for _, element, *_ in lists)
