"""Text from users, provers and models, made fit to show."""

import re

_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def inert(text: str) -> str:
    """Without the characters that steer a terminal, turn text around, or are not allowed in XML."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def legible(text: str) -> str:
    """`inert`, and with a glyph for each symbol that a prover spells out. Not for a file."""
    # `--help` imports this module, and should not wait for the back ends.
    from agent.provers import BACK_ENDS

    text = inert(text)
    for back_end in BACK_ENDS:
        text = back_end.legible(text)
    return text


def headline(goal: str, width: int = 70) -> str:
    """A goal's conclusion, on one short line."""
    line = " ".join(legible(goal).rpartition("⊢")[2].split())
    return line if len(line) <= width else f"{line[: width - 1]}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
