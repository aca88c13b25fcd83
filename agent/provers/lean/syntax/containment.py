"""What keeps a step inside its proof where Lean reads it as part of a file, and not on its own.

After a syntax error Lean tries each later word as the start of a command, in strings too.
"""

import re

from agent.provers.lean.syntax.lexer import (
    NAME,
    Token,
    opaque_spans,
    partners,
    tokenize,
)
from agent.provers.text import with_blanks

_LETTER = r"A-Za-z_α-κμ-ωΑ-ΟΡΤ-Ω℀-⅏"
_PART = rf"[{_LETTER}][{_LETTER}0-9'!?₀-₉]*"
_WORD = re.compile(rf"(?P<number>\d)?{_PART}(?:\.{_PART})*")
_COMMAND = re.compile(
    r"(?:theorem|lemma|example|def|abbrev|instance|structure|(?:co)?inductive|class|axiom|opaque"
    r"|attribute|deriving|notation3?|infix[lr]?|prefix|postfix|syntax|(?:macro|elab)(?:_rules)?"
    r"|binder_predicate|initialize|d?simproc(?:_decl)?|irreducible_def|add_aesop_rules"
    r"|run_(?:cmd|elab|meta)|builtin_initialize|register_(?:\w*option|\w+_attr|hint)"
    r"|declare_(?:syntax_cat|simp_like_tactic|config_elab))\Z"
)
_QUERY = re.compile(r"#(?:eval|guard|exit)")
_BEFORE_A_TERM = {"exact", "apply", "refine", "using", ":=", ":", ",", "[", "⟨", "←", "▸", "from"}
_BEFORE_A_TACTIC = {"by", ";", "<;>", "=>", "·", "|", "{", "<|>", "in", "then", "else"}
_TAKE_A_TACTIC = {"disch", "discharger"}
_OPERAND = re.compile(rf"{NAME}|\d+")
_PUNCTUATION = {*"{}[]()⟨⟩,.+*^", ":=", "with"}


def uncommented(step: str) -> str:
    return with_blanks(step, ((a, b) for a, b, is_comment in opaque_spans(step) if is_comment))


def escape(step: str) -> str | None:
    """How a step without comments could end its proof, or have Lean run a program."""
    for word in _WORD.finditer(step):
        # Where a number ends is hard to say: `0xAdef` is `0xA` and then `def`.
        found = _COMMAND.search(word[0]) if word["number"] else _COMMAND.match(word[0])
        if found:
            return f"`{found[0]}` is not allowed in a proof: it starts a command"
    if found := _QUERY.search(step):
        return f"`{found[0]}` is not allowed in a proof: it starts a command"
    tokens = tokenize(step)
    depth = 0
    for token in tokens:
        depth += (token.text == "(") - (token.text == ")")
        if depth < 0:
            return "unexpected token ')'"
    if depth:
        return "unexpected end of input; expected ')'"
    if _has_computed_option(tokens):
        return "the value of a tactic's option may be run as code, so only a literal is allowed"
    return None


def _has_computed_option(tokens: list[Token]) -> bool:
    closers = partners(tokens)
    openers = {closer: opener for opener, closer in closers.items()}
    for opener, closer in closers.items():
        if not _is_named(tokens, opener) or tokens[opener + 1].text in (*_TAKE_A_TACTIC, ")"):
            continue
        inner = [token.text for token in tokens[opener + 1 : closer]]
        is_argument = not inner[0].endswith("config") and _is_in_term(tokens, openers, opener)
        if not is_argument and not _is_plain(inner[2:]):
            return True
    return False


def _is_named(tokens: list[Token], opener: int) -> bool:
    return [token.text for token in tokens[opener : opener + 3 : 2]] == ["(", ":="]


def _is_in_term(tokens: list[Token], openers: dict[int, int], index: int) -> bool:
    """Only a parser can tell an option from a named argument. In doubt it is an option."""
    head = ""
    # No tactic starts with an option, so a line that does goes on from the one before.
    while index > 0 and (not tokens[index].opens_line or _is_named(tokens, index)):
        before = tokens[index - 1].text
        earlier = tokens[index - 2].text if index > 1 else ""
        if before in _BEFORE_A_TACTIC:
            break
        if before in _BEFORE_A_TERM:
            return earlier not in {*_TAKE_A_TACTIC, "<;>", "map_tacs"}
        index = openers.get(index - 1, index - 1)
        head = tokens[index].text
    # No tactic has a dot in its name.
    return head == "match" or bool(re.fullmatch(NAME, head) and "." in head)


def _is_plain(words: list[str]) -> bool:
    """Literals, names, lists and records: nothing that calls a function of the writer's choice."""
    for before, word, after in zip(["(", *words], words, [*words[1:], ")"], strict=False):
        is_operand = word != "with" and _OPERAND.fullmatch(word)
        if not is_operand and word not in _PUNCTUATION:
            return False
        follows_operand = before in ")]}⟩" or (before != "with" and _OPERAND.fullmatch(before))
        starts_field = is_operand and after == ":="
        is_applied = follows_operand and (is_operand or word in "([{⟨.") and not starts_field
        if is_applied and (before, word) not in (("pos", "["), ("neg", "[")):
            return False
    return True
