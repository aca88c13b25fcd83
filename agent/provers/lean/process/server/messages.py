"""What the language server says, with offsets that count characters in place of its positions."""

import bisect
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from agent.provers.lean.process.replies import Span


class Positions:
    """Of one text. The protocol counts lines from 0, and columns in UTF-16 units."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def position(self, offset: int) -> dict[str, int]:
        line = bisect.bisect_right(self._starts, offset) - 1
        units = self._text[self._starts[line] : offset].encode("utf-16-le", "replace")
        return {"line": line, "character": len(units) // 2}

    def offset(self, position: Mapping[str, int]) -> int:
        if position["line"] >= len(self._starts):
            return len(self._text)
        start, column = self._starts[position["line"]], position["character"]
        units = self._text[start : start + column].partition("\n")[0].encode("utf-16-le", "replace")
        return start + len(units[: 2 * column].decode("utf-16-le", "ignore"))

    def span(self, stretch: Mapping[str, Any]) -> Span:
        return self.offset(stretch["start"]), self.offset(stretch["end"])


class Severity(IntEnum):
    ERROR = 1
    WARNING = 2
    INFORMATION = 3
    HINT = 4


@dataclass(frozen=True)
class Diagnostic:
    span: Span
    severity: Severity
    message: str

    @classmethod
    def read(cls, said: Mapping[str, Any], positions: Positions) -> "Diagnostic":
        # `range` is cut off at the end of its first line.
        span = positions.span(said.get("fullRange") or said["range"])
        return cls(span, Severity(said.get("severity") or Severity.ERROR), said["message"])
