"""Causes of a target's failure outside its proof: a broken command above, or an unknown name."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from agent.provers.lean.syntax.keywords import SYNTAX
from agent.provers.lean.syntax.lexer import NAME, masked, opaque_spans, partners, tokenize

_HARMLESS_ATTRIBUTES = {"inline", "noinline", "specialize", "deprecated", "inherit_doc", "nolint"}
_SEARCHES = re.compile(
    r"(?<![\w.])(?:(?:d?simp(?:_all|a|_arith|_rw)?[!?]?|grind)(?![\w'])(?!\s+only)|aesop|norm_\w+"
    r"|push_cast|\w+_mod_cast|field_simp|positivity|gcongr|fun_prop|continuity|measurability|mono"
    r"|ext|symm|trans|rfl|induction|cases|exact\?|solve_by_elim)(?![\w'])"
)
"""Tactics that use lemmas by their attributes. Those from `ext` on each read one of their own."""
_SIMPLIFIES = re.compile(r"simp|aesop|norm_|cast|grind")
_NEEDS_INSTANCE = re.compile(r"synthesize|instance|Decidable|decide", re.IGNORECASE)
_UNKNOWN = re.compile(r"unknown (?:identifier|constant)|invalid field", re.IGNORECASE)
_A_VARIABLE = re.compile(r"(?:[a-zα-ω]|[a-z]s)[\d_'₀-₉]*")
_A_TYPE = re.compile(r"[A-Za-zα-ω][\d_'₀-₉]*")


@dataclass(frozen=True)
class Broken:
    """A command that no hole mends, so that Lean has it in part or not at all."""

    text: str
    keyword: str
    names: frozenset[str]
    """The last part of each name that it would declare, or that rests on it."""
    cause: str
    """For a message: this command, or the earlier one that has made it fail."""

    def is_about_other_things(self, in_sight: frozenset[str], declared: frozenset[str]) -> bool:
        """Whether it is an instance that cannot apply where only these names are in sight.

        `declared` are the file's own names. A library's type may be behind a notation, so one of
        those in sight, or the class, is enough.
        """
        if self.keyword != "instance":
            return False
        tokens = tokenize(self.text)
        closers, index = partners(tokens), 0
        while index < len(tokens) and tokens[index].text != ":":
            index = closers.get(index, index) + 1
        claim = takewhile(lambda token: token.text not in (":=", "where", "|"), tokens[index:])
        names = [t.text.rpartition(".")[2] for t in claim if re.fullmatch(NAME, t.text)]
        subjects = {name for name in names[1:] if not _A_TYPE.fullmatch(name) or name in declared}
        subjects -= bound(self.text[: tokens[index - 1].end])
        is_unseen = bool(subjects) and in_sight.isdisjoint({names[0], *subjects})
        return is_unseen or not (subjects & declared) <= in_sight

    def may_explain(self, text: str, errors: Iterable[str]) -> bool:
        """Whether a later declaration could fail for want of this one, without naming it.

        Nobody can check a proof against a lemma that does not elaborate, so in doubt it does.
        """
        code, said = masked(text), "\n".join(errors)
        if self.keyword in SYNTAX:
            return any(symbol in text for symbol in _symbols(self.text))
        if self.keyword in ("open", "export", "variable", "include", "namespace", "section"):
            return bool(_UNKNOWN.search(said))
        if self.keyword == "set_option":
            return bool(re.search("maximum|timeout|threshold", said))
        tactics = " ".join(_SEARCHES.findall(code))
        if self.keyword in ("instance", "deriving") or "instance" in self._attributes:
            return bool(_NEEDS_INSTANCE.search(said) or _SIMPLIFIES.search(tactics))
        return any(
            _SIMPLIFIES.search(tactics) if _SIMPLIFIES.search(attribute) else attribute in tactics
            for attribute in self._attributes
        ) or ("simp" in self._attributes and self._may_terminate(said))

    @staticmethod
    def _may_terminate(said: str) -> bool:
        """Lean's own proofs of termination and of bounds call `simp`."""
        return bool(re.search("terminat|index is valid", said))

    @property
    def _attributes(self) -> set[str]:
        lists = re.findall(r"(?:@|\battribute\s*)\[([^\]]*)", masked(self.text))
        found = {
            re.sub("^refl$|_eliminator$", _tactic_for, w)
            for w in re.findall(r"\w\w+", " ".join(lists))
        }
        return found - _HARMLESS_ATTRIBUTES


def _tactic_for(match: re.Match[str]) -> str:
    return "rfl" if match[0] == "refl" else ""


def last_names(text: str) -> frozenset[str]:
    """Every part of every name: `h.helper` and `N.helper.mp` may both mean `N.helper`."""
    quoted = [text[start:end] for start, end, _ in opaque_spans(text) if text[start] == "«"]
    names = re.findall(NAME, masked(text))
    return frozenset([*quoted, *(part for name in names for part in name.split("."))])


def _symbols(text: str) -> Iterator[str]:
    for start, end, _ in opaque_spans(text):
        if text[start] == '"' and (symbol := text[start + 1 : end - 1].strip()):
            yield symbol


def bound(statement: str) -> set[str]:
    """The names in its binders."""
    groups = re.findall(r"(?:[({⦃\[]|∀)([^:(){}⦃⦄\[\],]*)(?::(?!=)|[}⦄])", masked(statement))
    return {name for group in groups for name in group.split()}


def undeclared(implicits: Iterable[str], statement: str, variables: str) -> list[str]:
    """The names that Lean has bound by itself, since nothing has declared them."""
    text = f"{variables}\n{statement}"
    free = last_names(text) - bound(text)
    return [name for name in implicits if name in free]


def meant_as_variable(name: str, statement: str) -> bool:
    """`n`, `xs` and the `α` of `List α` are left undeclared on purpose. `limit` and `N` are not."""
    # A type stands after a colon in a binder.
    binders = re.findall(r"[({]\s*[\w' ]+:([^=)}]*)[)}]", masked(statement))
    is_type = _A_TYPE.fullmatch(name) and any(name in last_names(type_) for type_ in binders)
    return bool(is_type or _A_VARIABLE.fullmatch(name))
