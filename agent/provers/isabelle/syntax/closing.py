"""Changes commands in a step's text, where a call of Isabelle's parser would take too long."""

import re
from collections.abc import Collection

from agent.provers.isabelle.syntax.lexer import masked

_PART = r"(?:[\w']|\\<\^?\w+>)+"
_TOKEN = re.compile(
    rf"""(?P<skipped>\\<(?:comment|\^(?:cancel|latex|marker))>\s*"[^"]*"|%\s*(?:"[^"]*"|\w+))"""
    rf"""|(?:\\<\^\w+>)?"[^"]*"|{_PART}(?:\.{_PART})*|\.\.?|\S"""
)
_METHODS_TAKEN = {"by": (1, 2), "qed": (0, 1), "done": (0,), ".": (0,), "..": (0,)}
_SPELLED_OUT = {"done": "apply {} done", ".": "by Pure.this {}", "..": "by standard {}"}


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(masked(text)) if not token["skipped"]]


def with_commands_renamed(text: str, names: Collection[str], new: str) -> str:
    for token in reversed(_tokens(text)):
        if token[0] in names:
            text = text[: token.start()] + new + text[token.end() :]
    return text


def with_last_method(text: str, keywords: Collection[str], method: str) -> str:
    """If the text ends by closing a goal, `method` runs there, after all of its own methods."""
    tokens = _tokens(text)
    last = max((i for i, token in enumerate(tokens) if token[0] in keywords), default=None)
    if last is None:
        return text
    command, methods = tokens[last], _methods(tokens[last + 1 :])
    if len(methods) not in (taken := _METHODS_TAKEN.get(command[0], ())):
        return text
    if spelled := _SPELLED_OUT.get(command[0]):
        return f"{text[: command.start()]} {spelled.format(method)} {text[command.end() :]}"
    start, end = methods[-1] if methods else command.span()
    if len(methods) < max(taken):
        return f"{text[:end]} {method} {text[end:]}"
    return f"{text[:start]} ( {text[start:end]} , {method} ){text[end:]}"


def methods_in(command: str) -> list[tuple[int, int]]:
    """Where the methods of one `by`, `apply`, `proof` or `qed` stand."""
    return _methods(_tokens(command)[1:])


def _methods(tokens: list[re.Match[str]]) -> list[tuple[int, int]]:
    """Where each stands: a name or a bracket, and then perhaps `?`, `+` or `[n]`."""
    spans: list[tuple[int, int]] = []
    depth = 0
    for token in tokens:
        if spans and (depth or token[0] in ("?", "+", "[")):
            spans[-1] = spans[-1][0], token.end()
        else:
            spans.append(token.span())
        depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
    return spans
