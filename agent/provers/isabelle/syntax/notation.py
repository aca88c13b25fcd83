"""How problem sets write Isabelle."""

import re
from collections.abc import Iterator

from agent.provers.isabelle.syntax.keywords import COMMAND_WORDS, PROOF_START
from agent.provers.isabelle.syntax.lexer import quoted
from agent.provers.notation import STEM, Notation


class IsabelleNotation(Notation):
    whole_file_column = "isabelle_statement"
    _hole = re.compile(r"(?:\bby\s+)?\b(?:sorry|oops)\b|\\<proof>")
    _header_word = "theory"
    _imports = re.compile(r"\bimports\b.*?\bbegin\b", re.DOTALL)
    _command = re.compile(rf"^[ \t]*(?:{COMMAND_WORDS})(?![\w'])", re.MULTILINE)
    _theorem = re.compile(
        r"\s*(?:lemma|theorem|corollary|proposition)\b"
        r"(?:\s+(?P<name>[\w'\\<>^]+)\s*(?:\[[^\]]*\]\s*)?:)?"
    )

    def likeness(self, header: str, statement: str) -> float:
        theory = re.search(r"\btheory\s+\S+\s+imports\b", header)
        quotes = re.search(r'(?::|\bshows|\blemma|\btheorem)\s*(?:"|‹|\\<open>)', statement)
        return bool(theory or (quotes and ":=" not in statement))

    def header_fault(self, header: str) -> str | None:
        if re.search(r"\btheory\b.*\bbegin\b", header, re.DOTALL):
            return None
        return "it has no `header` of the form `theory … imports … begin`"

    def _opaque(self, text: str) -> Iterator[tuple[int, int]]:
        return ((span.start, span.end) for span in quoted(text))

    def _proof_start(self, code: str) -> int:
        proof = PROOF_START.search(code)
        return proof.start() if proof else len(code)

    def with_answer(self, text: str) -> str:
        answer = r'(_solution (?:\\<equiv>|≡|=) )undefined"\s*\(\*(.*?)\*\)'
        return re.sub(answer, r'\1(\2)"', text, flags=re.DOTALL)

    def draft(self, proof: str, stub: str) -> str:
        return proof.strip()

    def file(self, header: str, statement: str, proof: str | None) -> str:
        code = self._code(header)
        if name := re.search(r"\btheory(\s.*?)imports\b", code, re.DOTALL):
            header = f"{header[: name.start(1)]} {STEM} {header[name.end(1) :]}"
        opened = len(re.findall(r"\bbegin\b", code)) - len(re.findall(r"\bend\b", code))
        return f"{header.rstrip()}\n\n{statement}\n{proof or '  sorry'}\n\n" + "end\n" * opened
