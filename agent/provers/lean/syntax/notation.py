"""How problem sets write Lean."""

import re
from collections.abc import Iterator

from agent.provers.lean.syntax.keywords import COMMAND_WORDS
from agent.provers.lean.syntax.lexer import opaque_spans
from agent.provers.lean.syntax.signature import value_opener
from agent.provers.notation import Notation


class LeanNotation(Notation):
    whole_file_column = "lean4_statement"
    not_problems = frozenset({"check_docstrings.lean"})
    _hole = re.compile(r"(?:\bby\s+)?\b(?:sorry|admit)\b")
    _header_word = "import"
    _imports = re.compile(r"\bimport\b.*")
    _prefix = r"(?:@\[[^\]]*\]\s*|(?:private|protected|public|noncomputable|nonrec)\s+)*"
    _command = re.compile(rf"^(?:{_prefix}(?:{COMMAND_WORDS})(?![\w'.])|/--|#\w)", re.MULTILINE)
    _theorem = re.compile(rf"{_prefix}(?:(?:theorem|lemma)\s+(?P<name>[^\s(\[{{⦃:]+)|example\b)")
    _definition = re.compile(
        rf"{_prefix}(?:def|instance)\s+(?P<name>[\w.']+).*:=\s*(?:by\s*)?(?:sorry\s*)?", re.DOTALL
    )

    def likeness(self, header: str, statement: str) -> float:
        """A Lean statement needs no header, and may have nothing that marks it."""
        return 0.5

    def is_hole(self, proof: str) -> bool:
        return super().is_hole(proof) or self._code(proof).strip() == "by"

    def _opaque(self, text: str) -> Iterator[tuple[int, int]]:
        """A doc comment keeps its mark, which starts a command, and a «name» stays whole."""
        for start, end, _ in opaque_spans(text):
            if text[start] != "«":
                yield start + 3 * text.startswith("/--", start), end

    def _construction(self, code: str, start: int, end: int) -> re.Match[str] | None:
        match = self._definition.fullmatch(code, start, end)
        used = match and re.search(rf"\b{re.escape(match['name'])}\b", code[end:])
        return None if used else match

    def _proof_start(self, code: str) -> int:
        opener = value_opener(code)
        return opener.end if opener and opener.text == ":=" else len(code)

    def comment_above(self, header: str) -> tuple[str, str | None]:
        *_, last = self.commands(header)
        if comment := re.fullmatch(r"/--(.*)-/\s*", last.text, re.DOTALL):
            return header.removesuffix(last.text), comment[1].strip()
        return header, None

    def with_answer(self, text: str) -> str:
        return re.sub(r"(abbrev \S+_solution\b.*:=\s*)sorry *\n *--(.*)", r"\1\2", text)

    def draft(self, proof: str, stub: str) -> str:
        if stub.startswith("by") and not re.match(r"\s*by\b", proof):
            return "by\n" + proof.strip("\n")
        return proof.strip()

    def file(self, header: str, statement: str, proof: str | None) -> str:
        if self._proof_start(self._code(f"{statement} ")) > len(statement):
            statement += "\n    :="
        above = f"{header.rstrip()}\n" if header.strip() else ""
        return f"{above}{statement} {proof or 'by sorry'}\n"
