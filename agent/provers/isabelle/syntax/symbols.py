r"""The two spellings of Isabelle's symbols: `\<forall>`, which the prover reads, and `∀`."""

import re
from collections.abc import Callable, Mapping

_ESCAPE = re.compile(r"\\<\^?[A-Za-z][\w']*>")
_ENTRY = re.compile(r"^(\\<\S+>)\s+code:\s*0x([0-9a-fA-F]+)", re.MULTILINE)


class Symbols:
    def __init__(self, glyphs: Mapping[str, str]) -> None:
        self._glyphs = glyphs
        self._escapes = {ord(glyph): escape for escape, glyph in glyphs.items()}

    @classmethod
    def parse(cls, table: str) -> "Symbols":
        """Read the installation's `etc/symbols`."""
        return cls({escape: chr(int(code, 16)) for escape, code in _ENTRY.findall(table)})

    def encode(self, text: str) -> str:
        # Isabelle reads CR as a line end and CRLF as one, which would move every later offset.
        return text.translate(self._escapes).replace("\r", "\n")

    def decode(self, text: str) -> str:
        return _ESCAPE.sub(lambda escape: self._glyphs.get(escape[0], escape[0]), text)

    def raw_in(self, text: str) -> list[str]:
        return [character for character in text if ord(character) in self._escapes]

    def spelling_of(self, text: str) -> Callable[[str], str]:
        """`decode` if this text mostly writes its symbols raw, and otherwise `encode`."""
        mostly_raw = len(self.raw_in(text)) > len(_ESCAPE.findall(text))
        return self.decode if mostly_raw else self.encode
