"""Keeps from Lean the untrusted text that could declare, set an unsafe option or run code.

It reads raw text, comments and strings too: a string can hold a term, and what is a comment
depends on the notation in scope. Only words that are common in prose are looked for in code alone.
A step must also parse as tactics and as nothing more.
"""

import re
from collections.abc import Callable

from agent.provers.lean.syntax.lexer import masked, opaque_spans
from agent.provers.text import with_blanks

Fence = Callable[[str], str | None]
"""Why a step may not run, if it may not."""

_EDGE = r"(?<![A-Za-z0-9_'])(?:{})(?![A-Za-z0-9_'])"
_RUNS_CODE = re.compile(
    _EDGE.format(
        r"run_(?:tacq?|conv|cmd|elab|meta)|by_elabq?|eval%|eval_expr|include_str|unsafe\w*"
        r"|(?:Base|E)?IO|ST\.Prim|dbg_trace|dbgTrace\w*|dbgSleep|implemented_by|extern"
        r"|polyrith|plausible|slim_check|bv_check|bv_decide\?|save_state|sleep|idbg"
        r"|lcProof|lcUnreachable"
    )
    # `#eval`, and the search commands of Mathlib, which call a server.
    + r"|#[a-z_]{4,}"
    # After a number, a keyword needs no space before it.
    + r"|run_tac|by_elab|include_str|\dunsafe"
)
_DECLARES = re.compile(
    r"@\[|^[^\S\n]*(?:theorem|lemma|def|abbrev|axiom|opaque|instance|attribute|import|namespace|notation"
    r"|macro|macro_rules|syntax|elab|elab_rules|initialize|simproc)\s",
    re.MULTILINE,
)
# A command needs no line of its own. Kernels up to 4.33.0 accept proofs of `False` by way of a
# crafted inductive type or `opaque`, so no text may declare one, nor run code that does.
_COMMAND = re.compile(
    r"(?:(?<![\w'])(?<![^.]\.)|(?<![\w'])(?:0[xX][\da-fA-F]+?|\d[\d_bBoOeE]*?))"
    r"((?:co)?inductive|structure|class|mutual|opaque|axiom|theorem|def|abbrev|instance|example)"
    r"(?![\w'!?.])"
)
_OPTION = re.compile(r"set_option\s*([^\s]*)")
_SAFE_OPTION = re.compile(
    r"maxHeartbeats|maxRecDepth|exponentiation\.threshold|synthInstance\.max(?:Heartbeats|Size)"
    r"|(?:pp|linter)\.[\w.]+"
)
_COMPILES = re.compile(r"native_decide|\+\s*native|native\s*:=|bv_decide|ofReduce(?:Bool|Nat)")
_EXTENDS_LEAN = re.compile(_EDGE.format(r"\w*elab\w*|macro\w*|\w*simproc\w*|initialize|meta"))


def may_run_code(file: str) -> bool:
    """Whether checking a file could leave a trace in the process that checks it."""
    return bool(_RUNS_CODE.search(file) or _EXTENDS_LEAN.search(file))


def cleaned(text: str) -> str:
    """Without control characters, and without each comment that could be more than a comment.

    Comments between steps are never run, yet they go into the file that the final check runs.
    """
    text = re.sub(r"[\0\b\r]", "", text).expandtabs(2)
    spans = []
    for start, end, is_comment in opaque_spans(text):
        comment = text[start:end]
        if is_comment and ("/-" in comment[1:] or refusal(comment, trust_compiler=False)):
            spans.append((start, end))
    return with_blanks(text, spans)


def refusal(text: str, *, trust_compiler: bool) -> str | None:
    if match := _RUNS_CODE.search(text):
        return f"`{match[0]}` is not allowed in a proof: it runs code"
    if match := _DECLARES.search(text):
        return f"`{match[0].strip()}` is not allowed in a proof: it declares something"
    if match := _COMMAND.search(masked(text)):
        return f"`{match[1]}` is not allowed in a proof: it declares something"
    for option in _OPTION.findall(text):
        if not _SAFE_OPTION.fullmatch(option):
            return f"a proof may not set the option `{option}`"
    return None if trust_compiler else reliance_on_compiler(text)


def reliance_on_compiler(text: str) -> str | None:
    if match := _COMPILES.search(text):
        return f"`{match[0]}` trusts compiled code, which needs --trust-compiler"
    return None
