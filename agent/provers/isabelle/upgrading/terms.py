"""Old notation inside terms, rewritten as text. Whether a rewrite applies is Isabelle's to say."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from agent.provers.isabelle.checking.blockage import NAME
from agent.provers.isabelle.syntax.lexer import masked, quoted
from agent.provers.isabelle.upgrading.old_syntax import CLOSE, OPEN, with_latex

_SYMBOL = r"\\<\^?\w+>"
_WORD_OPERATORS = r"o|div|mod|dvd|Un|Int|mem|O|OO|powr|choose|AND|OR|XOR"
_OP = re.compile(
    rf"(?<![\w'?.])op(?![\w'])\s*((?:{_WORD_OPERATORS})(?![\w'])"
    rf"|(?!::)(?:(?:[-+*/<=>&|!@#^`~:$]|(?!{NAME.pattern}){_SYMBOL})(?:\\<\^su[bp]>\w)*)+)"
)
_KEYWORD = re.compile(rf"if|then|else|let|in|case|of|ALL|EX|SOME|THE|LEAST|{_WORD_OPERATORS}")
_TOKEN = re.compile(rf"\??{NAME.pattern}(?:\.{NAME.pattern})*|\d+|{_SYMBOL}|\|->|\S")
_COMMENT = re.compile(
    r"\(\*(?!\)).*?\*\)|\\<comment>\s*\\<open>.*?\\<close>|(?<![\w'])''.*?''", re.DOTALL
)
"""Or a string, in which nothing is a name either."""
_MIXFIX = re.compile(r'(?<=\()\s*"[^"]*"(?=\s*(?:\[[\d,\s]*\])?\s*\d*\s*\))')
_QUOTE_LAST = re.compile(r"""(?<![^\s"])(?:[^\s"']|'[^\s"])*'(?=[\s"])""")
_OPENERS = ("(", "[", "{", "\\<lparr>", "\\<langle>", "\\<lbrakk>", "\\<lfloor>")
_CLOSERS = (")", "]", "}", "\\<rparr>", "\\<rangle>", "\\<rbrakk>", "\\<rfloor>")
_BINDER = (
    r"(?:\\<(?:lambda|forall|exists|nexists|And|Sum|Prod|Union|Inter)>|%|!!|\{"
    r"|\b(?:ALL|EX|SOME|THE|LEAST)\b)"
)


@dataclass(frozen=True)
class _Item:
    """A token, or a bracket with all that is in it."""

    text: str
    start: int
    end: int
    inner: tuple["_Item", ...] = ()

    @property
    def is_operand(self) -> bool:
        is_word = NAME.match(self.text.lstrip("?")) or self.text[0].isdigit() or self.text == "_"
        return self.text in _OPENERS or bool(is_word and not _KEYWORD.fullmatch(self.text))

    @property
    def is_map_update(self) -> bool:
        return self.text == "(" and any(
            item.text in ("\\<mapsto>", "|->")
            or (item.text == "[" and [i.text for i in item.inner] in (["\\<mapsto>"], ["|->"]))
            for item in self.inner
        )


def in_terms(command: str, rewrite: Callable[[str], str]) -> str:
    """The command with the inside of each string and cartouche rewritten, but no HOL string."""
    for start, end in reversed([*_terms(command)]):
        command = command[:start] + _beside_strings(command[start:end], rewrite) + command[end:]
    return command


def _beside_strings(term: str, rewrite: Callable[[str], str]) -> str:
    strings = [found for found in _COMMENT.findall(term) if found.startswith("''")]
    numbers = {string: f"''{number}''" for number, string in enumerate(strings)}
    texts = {number: string for string, number in numbers.items()}
    new = rewrite(_COMMENT.sub(lambda found: numbers.get(found[0], found[0]), term))
    return _COMMENT.sub(lambda found: texts.get(found[0], found[0]), new)


def names_in(command: str) -> dict[str, bool]:
    """The names that its terms do not bind, each with whether it is applied to something."""
    found: dict[str, bool] = {}
    for term in (_COMMENT.sub(" ", command[start:end]) for start, end in _terms(command)):
        bound = NAME.findall(" ".join(re.findall(rf"{_BINDER}([\w'\s(),]*)(?=[.:\\=<])", term)))
        for row in _rows(term):
            for item in row:
                if NAME.fullmatch(item.text) and item.text not in bound:
                    is_applied = item is row[0] and len(row) > 1
                    found[item.text] = found.get(item.text, False) or is_applied
    return found


def with_name(command: str, old: str, new: str) -> str:
    if old in DEFINITIONS:
        return in_terms(command, DEFINITIONS[old][1])
    name = re.compile(rf"(?<![\w'?])(?<!\w\.)(?<!\\<){re.escape(old)}(?![\w']|\\<\^sub>|\.\w)")
    either = re.compile(f"({_COMMENT.pattern})|{name.pattern}", re.DOTALL)
    return in_terms(command, lambda term: either.sub(lambda found: found[1] or new, term))


def with_quotes_escaped(command: str, is_used: Callable[[str], bool]) -> str:
    """In a mixfix annotation, a quote before a space was part of its delimiter, and now is not.

    `is_used` tells whether the project writes a delimiter with that quote.
    """

    def escaped(word: re.Match[str]) -> str:
        delimiter = re.split(r"(?<!')[_/()]", word[0])[-1]
        return f"{word[0]}'" if delimiter != "'" and is_used(delimiter) else word[0]

    return _MIXFIX.sub(lambda template: _QUOTE_LAST.sub(escaped, template[0]), command)


def is_written(delimiter: str, texts: Sequence[str]) -> bool:
    """In a term, and not only in an annotation or as the name of a constant."""
    texts = [text for text in texts if delimiter in text]
    word = r"(?<![\w'])" * delimiter[0].isalpha() + re.escape(delimiter)
    return any(
        re.search(word + r"(?!')", text[start:end])
        for text in (_MIXFIX.sub("", text) for text in texts)
        for start, end in _terms(text)
    ) and not any(re.search(rf"{word}\s*::", masked(text)) for text in texts)


def _sections(term: str) -> str:
    term = _OP.sub(r"(\1)", term)
    return re.sub(r"\(\s*(\([^\w\s()]+\)|\((?:\\<\w+>)+\))\s*\)", r"\1", term)


def _starred(term: str) -> str:
    return re.sub(r"\(\s+(\*[^\w\s()]*|[^\w\s()]*\*)\s*\)", r"(\1)", term)


def _comments(term: str) -> str:
    def formal(comment: re.Match[str]) -> str:
        words = comment[1].strip()
        # A formal comment is LaTeX, in which these signs have a meaning.
        words = f"{OPEN}{words}{CLOSE}" if re.search(r"[_^#$%&{}\\]", words) else words
        return f"\\<comment> {OPEN}{words}{CLOSE}"

    return re.sub(r"\(\*(?!\))(.*?)\*\)", formal, term, flags=re.DOTALL)


def _bounded_extrema(term: str) -> str:
    return re.sub(r"\b((?:SUP|INF)\s+(?:[\w']+|\([\w', ]+\))\s*):(?!:)", r"\1\\<in>", term)


def _map_updates(term: str) -> str:
    """An update took all of the application before it, and now takes only the last argument."""
    for row in _rows(term):
        for index, item in enumerate(row):
            if item.is_map_update and index > 1:
                start, last = row[0].start, row[index - 1]
                if last.is_map_update:
                    return _map_updates(f"{term[: last.end - 1]}, {term[item.start + 1 :]}")
                return _map_updates(f"{term[:start]}({term[start : last.end]}){term[last.end :]}")
    return term


def _set_first(term: str) -> str:
    for row in sorted(_rows(term), key=lambda row: -row[0].start):
        if len(row) == 3 and row[0].text in ("mono_on", "strict_mono_on"):
            _, f, s = row
            swapped = term[s.start : s.end] + term[f.end : s.start] + term[f.start : f.end]
            term = term[: f.start] + swapped + term[s.end :]
    return term


def _multiset_signs(term: str) -> str:
    return re.sub(r"#(\\<(?:inter|union)>)", r"\1#", term)


NOTATIONS: dict[str, Callable[[str], str]] = {
    "Old-style inner comments": _comments,
    'The "op <infix-op>" syntax': _sections,
    'Infix operators that begin or end with a "*"': _starred,
    "ASCII membership syntax concerning big operators": _bounded_extrema,
    "Map update syntax": _map_updates,
    "Changed argument order of mono_on": _set_first,
    "the notation for intersection and union of multisets": _multiset_signs,
    "removed misleading notation \\<Union>#": lambda term: term.replace(
        "\\<Union>#", "\\<Sum>\\<^sub>#"
    ),
    "Raw LaTeX output now works via": with_latex,
}
"""Each under the words with which `NEWS` announces it."""


def _over_an_image(name: str, operator: str) -> Callable[[str], str]:
    def unfolded(term: str) -> str:
        for row in _rows(term):
            if row[0].text == name and len(row) >= 3:
                over, f = (term[item.start : item.end] for item in row[1:3])
                return unfolded(
                    f"{term[: row[0].start]}{operator} ({f} ` {over}){term[row[2].end :]}"
                )
        return term

    return unfolded


def _finite_support(term: str) -> str:
    for row in _rows(term):
        if member := re.compile(r"\s*\\<in>\s*multiset(?![\w'])").match(term, row[-1].end):
            f, before = term[row[0].start : row[-1].end], term[: row[0].start]
            x = next(x for x in ("x", "y", "z", "x''") if x not in NAME.findall(f))
            # After a quantifier it is a bound, and after an operator only part of the element.
            if re.search(r"(?:\A|[(;.]|\\<(?:and|or|lbrakk|\w*rightarrow)>)\s*\Z", before):
                new = f"finite {{{x}. 0 < {f} {x}}}"
                return _finite_support(before + new + term[member.end() :])
    return term


_BIG = "Simplified syntax setup for big operators under image"
DEFINITIONS: dict[str, tuple[str, Callable[[str], str]]] = {
    "UNION": (_BIG, _over_an_image("UNION", "\\<Union>")),
    "INTER": (_BIG, _over_an_image("INTER", "\\<Inter>")),
    "SUPREMUM": (_BIG, _over_an_image("SUPREMUM", "Sup")),
    "INFIMUM": (_BIG, _over_an_image("INFIMUM", "Inf")),
    "MAXIMUM": (_BIG, _over_an_image("MAXIMUM", "Max")),
    "MINIMUM": (_BIG, _over_an_image("MINIMUM", "Min")),
    "multiset": ('dedicated predicate "multiset" is gone', _finite_support),
}
"""Constants that went with no successor: the words of `NEWS`, and how to write them out."""


_LOWERED = ("choose", "gchoose")
_TIGHT = ("+", "-", "*", "/", "^", "!", "div", "mod", *_LOWERED)
REGROUPED = "`choose` once bound as tightly as `+`, and the proof checks only if it is read so"


def with_old_priorities(term: str) -> str:
    """`n choose k + 1` meant `(n choose k) + 1`, which `NEWS` does not record."""
    for level in _levels(term):
        first, is_open = 0, False
        for index, item in enumerate(level):
            is_arrow = term.startswith(("--", "->"), item.start)
            if is_open and not is_arrow and item.text in ("+", "-", *_LOWERED):
                start, end = level[first].start, level[index - 1].end
                return with_old_priorities(f"{term[:start]}({term[start:end]}){term[end:]}")
            is_open |= item.text in _LOWERED and index > first
            if is_arrow or not (item.is_operand or item.text in _TIGHT):
                first, is_open = index + 1, False
    return term


def _terms(command: str) -> Iterator[tuple[int, int]]:
    for span in quoted(command):
        if span.closed and span.opener != "(*":
            spelled = command.startswith(OPEN, span.start)
            yield (
                span.start + (len(OPEN) if spelled else 1),
                span.end - (len(CLOSE) if spelled else 1),
            )


def _levels(term: str) -> list[list[_Item]]:
    """The items of the whole term, and those of each bracket."""
    stack: list[list[_Item]] = [[]]
    levels = [stack[0]]
    for token in _TOKEN.finditer(term):
        if token[0] in _CLOSERS and len(stack) > 1:
            inner, opener = stack.pop(), stack[-1].pop()
            stack[-1].append(_Item(opener.text, opener.start, token.end(), (*inner,)))
        else:
            stack[-1].append(_Item(token[0], *token.span()))
        if token[0] in _OPENERS:
            stack.append([])
            levels.append(stack[-1])
    return levels


def _rows(term: str) -> list[list[_Item]]:
    """Each run of operands with no operator between them: a function and its arguments."""
    rows: list[list[_Item]] = []
    for level in _levels(term):
        rows.append([])
        for item in level:
            if item.is_operand:
                rows[-1].append(item)
            else:
                rows.append([])
    return [row for row in rows if row]
