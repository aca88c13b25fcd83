"""Keeps all but proof text from the prover: no declaration, option, ML or antiquotation."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from agent.provers.isabelle.syntax.commands import Command
from agent.provers.text import word_set

_COMMANDS = word_set(
    r"""have show hence thus obtain consider interpret subgoal then from with also moreover finally
    ultimately note using unfolding supply including include fix assume presume define let case
    { } next proof qed by . .. done sorry \<proof> oops apply apply_end defer prefer back"""
)
# Each option is an attribute too, as in `supply refl[smt_oracle]`, so the harmless ones are listed.
_ATTRIBUTES = word_set(
    """OF THEN of where symmetric simplified unfolded folded rotated rule_format elim_format abs_def
    atomize rulify swapped no_vars split_format split_rule cong_format case_names case_conclusion
    case_product consumes params cases induct coinduct induct_simp simp intro elim dest rule iff
    cong split sym trans mono arith presburger algebra linarith_split fundef_cong termination_simp
    transferred untransferred transfer_rule transfer_domain_rule to_set to_pred measurable
    measurable_cong measurable_dest thin uncurry curry"""
)
_COLLECTION = re.compile(r"[a-z_]+_(?:simps|intros)|\d+|[\]!]")
"""Also what else may follow a bracket: a range of goals, as in `auto[1]`."""
_NOT_IN_A_NAME = r"(?<![\w'])(?:{})(?![\w'])"
_RUNS_ML = re.compile(_NOT_IN_A_NAME.format(r"(?:raw_|ml_)?tactic|simproc_setup"))
_REACHES_OUT = re.compile(
    _NOT_IN_A_NAME.format(
        r"(?:smt|sledgehammer|quickcheck|ML)_\w+|\w+_options|quick_and_dirty|sat_solver"
    )
)
_COMPILES = frozenset({"eval", "normalization"})
# Formal comments run their antiquotations, even inside a term, and a string can spell
# any character as three digits.
_HIDDEN = re.compile(r"@\{|\\<\^(?!(?:sub|sup|bsub|esub|bsup|esup|bold)>)|\\\d")
_QUOTED = re.compile(r'(?:"|`|\\<open>)(.*)(?:"|`|\\<close>)', re.DOTALL)
_INNER = re.compile(r"""\\<\^?\w+>|\(\*|[\w'.]+|\S""")
_BEFORE_A_METHOD = frozenset({"in", "subproofs", "Pure.subproofs"})
_MOST_QUOTES = 3


def refusal(command: Command, trust_compiler: bool) -> str | None:
    if any(token.code == "e" for token in command.tokens) or not command.name:
        return "this is not a command: it has stray text, or a quote or comment left open"
    if command.name not in _COMMANDS:
        return f"`{command.name}` is not allowed: only proof text is"
    if any(_HIDDEN.search(token.text) for token in command.tokens):
        return "antiquotations and character codes are not allowed"
    # Inside quotes too, where some methods take other methods.
    text = " ".join(command.words)
    if found := _RUNS_ML.search(text):
        return f"`{found[0]}` runs ML, which is not allowed"
    if found := _REACHES_OUT.search(text):
        return f"the option `{found[0]}` is not allowed"
    if command.name in ("by", "apply", "apply_end", "proof", "qed"):
        return _in_method(command.words, trust_compiler, 0)
    return _in_attributes(command.words)


def _in_method(words: Sequence[str], trust_compiler: bool, quotes: int) -> str | None:
    if not trust_compiler and (found := {word.rpartition(".")[2] for word in words} & _COMPILES):
        return f"`{min(found)}` trusts the compiler; see --trust-compiler"
    for before, word in pairwise(words):
        if before.strip('"') in _BEFORE_A_METHOD and (quoted := _QUOTED.fullmatch(word)):
            inner = [*_inner_words(quoted[1])]
            if quotes == _MOST_QUOTES or {"(*", "\\<comment>", "\\", "`"} & {*inner}:
                return "a quoted method may have no comment or escape, and not nest this deep"
            if reason := _in_method(inner, trust_compiler, quotes + 1):
                return reason
    return _in_attributes(words)


def _inner_words(text: str) -> Iterator[str]:
    """The tokens of a quoted method. A string or cartouche in it is one."""
    start, depth, in_string = 0, 0, False
    for token in _INNER.finditer(text):
        start = start if depth or in_string else token.start()
        if not depth and token[0] == '"':
            in_string = not in_string
        elif in_string and text.startswith(('\\"', "\\\\"), token.start()):
            yield "\\"
        elif not in_string:
            depth = max(0, depth + (token[0] == "\\<open>") - (token[0] == "\\<close>"))
        if not (depth or in_string):
            yield text[start : token.end()]


def _in_attributes(words: Sequence[str]) -> str | None:
    brackets: list[str] = []
    for word, following in pairwise(words):
        if word in ("(", "["):
            brackets.append(word)
        elif word in (")", "]") and brackets:
            brackets.pop()
        if word == "[" or (word == "," and brackets[-1:] == ["["]):
            if following == "[":
                return "setting an option with [[…]] is not allowed"
            name = following.rpartition(".")[2]
            if name not in _ATTRIBUTES and not _COLLECTION.fullmatch(name):
                return f"the attribute `{following}` is not allowed: it could set an option"
    return None
