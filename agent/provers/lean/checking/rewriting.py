"""A text with some stretches replaced, and the way between its offsets and the original's."""

from bisect import bisect_right
from collections.abc import Iterable

from agent.provers.lean.process.replies import Span
from agent.source import Edit


class Rewritten:
    """Of `span` alone, if one is given. The edits must be in order."""

    def __init__(self, original: str, edits: Iterable[Edit], span: Span | None = None) -> None:
        start, end = span or (0, len(original))
        self.placed: dict[Edit, Span] = {}
        """Where the text of each edit stands."""
        # Each copied piece: where it is here, where it is in the original, and its length.
        self._pieces: list[tuple[int, int, int]] = []
        texts, here = [], 0
        for edit in [*edits, Edit(end, end, "")]:
            self._pieces.append((here, start, edit.start - start))
            texts += [original[start : edit.start], edit.text]
            here += edit.start - start + len(edit.text)
            self.placed[edit] = here - len(edit.text), here
            start = edit.end
        self.text = "".join(texts)

    def origin(self, offset: int) -> int:
        """An offset in an edit's text gives the start of what that replaces."""
        return self._mapped(offset, 0, 1)

    def moved(self, offset: int) -> int:
        return self._mapped(offset, 1, 0)

    def _mapped(self, offset: int, side: int, other: int) -> int:
        index = bisect_right(self._pieces, offset, key=lambda piece: piece[side])
        piece = self._pieces[max(0, index - 1)]
        return piece[other] + max(0, min(offset - piece[side], piece[2]))
