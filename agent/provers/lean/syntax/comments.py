"""The comments of a Lean text, for `keeping_comments`."""

from collections.abc import Iterator

from agent.provers.comments import Enclosed
from agent.provers.lean.syntax.lexer import opaque_spans


def enclosed(text: str) -> Iterator[Enclosed]:
    for start, end, is_comment in opaque_spans(text):
        written = text[start:end]
        if written.startswith(("/--", "/-!")):
            # A doc comment is a token, which may not stand among tactics.
            yield Enclosed(start, end, f"/- {written[3:].lstrip(' ')}")
        else:
            yield Enclosed(start, end, written if is_comment or written[:2] == "/-" else None)
