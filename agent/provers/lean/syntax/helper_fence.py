"""Lets a helper declare one new lemma or definition, and do nothing else."""

import re

from agent.provers.helper import Helper
from agent.provers.lean.syntax.containment import escape, uncommented
from agent.provers.lean.syntax.fence import Fence, cleaned
from agent.provers.lean.syntax.keywords import COMMAND_WORDS
from agent.provers.lean.syntax.lexer import NAME, masked, opaque_spans

RULE = re.compile(r"simp(?: high| low| \d+)?|grind(?: [=_→←]+| cases| intro)?|congr|refl|symm")
"""The attributes that can hold for one command alone."""
_HEAD = re.compile(
    r"(?:(?:private|protected|public|noncomputable)\s+)*(?:theorem|lemma|def|abbrev) +"
    rf"(?P<name>{NAME})"
)
# A command needs no line of its own.
_COMMAND = re.compile(
    rf"(?<![\w'.])(?!(?:open|set_option)\s[^\n]*\sin\s|(?:module|meta|prefix)\b)"
    rf"(?:{COMMAND_WORDS}|(?:un)?seal|unif_hint|partial_fixpoint|\w+_decl_doc|suppress_compilation"
    r"|unsuppress_compilation|recall|library_note|compile_\w+%|initialize_\w+)(?![\w'!?.])"
)
# Lean evaluates the definition that `autoParam` names, and runs the result as a tactic.
_META = re.compile(r"(?<![\w'])(?:autoParam|Lean|Qq|T?Syntax|Parser)(?![\w'])")
_CONTEXT = re.compile(r"(?:open|set_option|variable|include|omit) (?P<rest>.*) in")


def helper_refusal(helper: Helper, fence: Fence) -> str | None:
    head = _HEAD.match(helper.text)
    if not head or (head["name"],) != helper.names:
        return "only a `theorem`, `def` or `abbrev` with a name can be a helper"
    # The compiler and the elaborator look for their own auxiliaries by name.
    if re.search(r"(?:^|\.)_", head["name"].removeprefix("_root_.")):
        return "no part of a helper's name may start with `_`"
    for attribute in filter(None, helper.rule.split(", ")):
        if not RULE.fullmatch(attribute):
            return f"the attribute `{attribute}` is not allowed on a helper"
    if found := _META.search(uncommented(helper.text)):
        return f"`{found[0]}` is not allowed in a helper: it could run code"
    return _in_preamble(helper.preamble, fence) or _in_body(helper.text[head.end() :], fence)


def _in_preamble(preamble: str, fence: Fence) -> str | None:
    lines, mark, comment = preamble.partition("/--")
    if mark and not is_plain_comment(mark + comment.rstrip(), fence):
        return "its comment could be more than a comment"
    for line in lines.splitlines():
        if not (context := _CONTEXT.fullmatch(line)) or _META.search(line):
            return f"`{line}` is not allowed above a helper"
        if reason := fence(line) or _in_body(context["rest"], fence):
            return reason
    return None


def is_plain_comment(comment: str, fence: Fence) -> bool:
    closed_once = comment.find("-/", 3) == len(comment) - 2
    return closed_once and "/-" not in comment[1:] and "{" not in comment and not fence(comment)


def _in_body(body: str, fence: Fence) -> str | None:
    unskipped = (body[a:b] for a, b, is_comment in opaque_spans(body) if not is_comment)
    if cleaned(body) != body or any(text.startswith(("/-", "--")) for text in unskipped):
        return "it has a comment that could be more than a comment"
    if found := _COMMAND.search(masked(body)):
        return f"`{found[0]}` is not allowed in a helper: it starts a command"
    return fence(body) or escape(uncommented(body))
