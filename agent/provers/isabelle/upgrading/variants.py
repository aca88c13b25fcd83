"""Small changes to the methods of one proof step, as text."""

import re
from collections.abc import Iterator

from agent.provers.isabelle.syntax.closing import methods_in
from agent.provers.isabelle.syntax.lexer import masked

Variant = tuple[str, str]
"""What it has in common with the same change elsewhere, and the new text."""

_WITH_METHODS = ("by", "apply", "proof", "qed", "apply_end")
_SIMPLIFIERS = ("simp", "simp_all")
_COMBINED = ("auto", "force", "fastforce", "clarsimp")
_INSTEAD = {
    "simp": ("simp_all", "auto", "force", "fastforce"),
    "simp_all": ("auto",),
    "clarsimp": ("auto", "simp"),
    "auto": ("fastforce", "force", "simp_all", "simp", "blast"),
    "force": ("fastforce", "auto"),
    "fastforce": ("force", "auto"),
    "blast": ("auto", "fastforce", "force"),
    "fast": ("blast", "auto", "fastforce"),
    "safe": ("auto",),
    "clarify": ("clarsimp",),
    "assumption": ("simp",),
    "arith": ("presburger", "simp", "auto"),
    "linarith": ("simp", "presburger", "auto"),
    "presburger": ("simp", "auto"),
    "meson": ("metis", "auto simp:", "blast intro:"),
    "metis": (
        "metis (full_types)",
        "metis (no_types, lifting)",
        "meson",
        "auto simp:",
        "smt (verit)",
        "fastforce simp:",
    ),
    "smt": ("smt (verit)", "smt (z3)", "metis"),
}
_MODIFIER = re.compile(
    r"(?<![\w'])(?:(?:simp|split|cong|iff)\s+)?(?:add|del|only|flip|\w+[!?]?)\s*:"
)


def _calls(text: str) -> Iterator[tuple[str, int, int]]:
    """The name, start and end of each simple method, also inside a combination."""
    if not text.startswith(_WITH_METHODS):
        return
    bare = masked(text)
    for start, end in methods_in(text):
        depth, opened = 0, list[tuple[str, int, int]]()
        expects = True
        for token in re.compile(r"[\w'.]+|\S").finditer(bare, start, end):
            if opened and opened[-1][2] == depth and token[0] in ",;|)":
                name, begin, _ = opened.pop()
                yield name, begin, len(bare[: token.start()].rstrip())
            depth += (token[0] in "([") - (token[0] in ")]")
            if expects and token[0][0].isalpha():
                if depth:
                    opened.append((token[0], token.start(), depth))
                else:
                    yield token[0], *token.span()
            expects = not opened and token[0] in "(,;|"


def simplifies(text: str) -> bool:
    return any(name in _SIMPLIFIERS + _COMBINED for name, _, _ in _calls(text))


def _with_call(text: str, start: int, end: int, call: str) -> str:
    is_outermost = any(start == outer for outer, _ in methods_in(text))
    return text[:start] + (f"({call})" if is_outermost and " " in call else call) + text[end:]


def with_simp_rule(text: str, verb: str, rule: str) -> str:
    """Each of its calls of the simplifier gets the rule by `add`, or loses it by `del`."""
    for name, start, end in sorted(_calls(text), key=lambda call: -call[1]):
        if name in _SIMPLIFIERS + _COMBINED:
            call = text[start:end]
            modifier = f"{verb}:" if name in _SIMPLIFIERS else f"simp {verb}:"
            last = "".join(_MODIFIER.findall(masked(call), len(name))[-1:])
            goes_on = last == modifier or (last, verb) == ("simp:", "add")
            text = _with_call(text, start, end, f"{call} {'' if goes_on else modifier + ' '}{rule}")
    return text


def with_definition(text: str, fact: str) -> Iterator[Variant]:
    """Its last method gets the fact, or gives way to one that only unfolds it."""
    if simplifies(text):
        yield f"add: {fact}", with_simp_rule(text, "add", fact)
    for name, start, end in [*_calls(text)][-1:]:
        yield f"auto with {fact}", _with_call(text, start, end, f"auto simp: {fact}")
        if name in ("metis", "meson", "smt"):
            yield f"{name} with {fact}", _with_call(text, start, end, f"{text[start:end]} {fact}")


def shorter(text: str) -> Iterator[Variant]:
    """Without a method for which an earlier one may have left nothing to do."""
    methods = methods_in(text) if text.startswith(_WITH_METHODS) else []
    if len(methods) == 2:
        yield "no second method", text[: methods[0][1]]
    elif methods and text.startswith("qed"):
        yield "no second method", "qed"
    for _, start, end in reversed([*_calls(text)]):
        if joint := re.search(r"\s*[,;]\s*\Z", masked(text)[:start]):
            yield "one method fewer", text[: joint.start()] + text[end:]


def longer(text: str) -> Iterator[Variant]:
    """With a method for the goals that are now left over."""
    methods = methods_in(text) if text.startswith(("by", "qed")) else None
    if methods is None:
        if text in (".", ".."):
            yield from ((f"by {m}", f"by {m}") for m in ("simp", "blast", "auto", "fastforce"))
        elif text == "done":
            yield from ((f"then {m}", f"by {m}") for m in ("simp", "auto", "blast+", "fastforce+"))
        return
    for method in ("simp", "auto", "blast+", "fastforce+"):
        if len(methods) < (2 if text.startswith("by") else 1):
            yield f"then {method}", f"{text} {method}"
        else:
            start, end = methods[-1]
            last = text[start:end]
            last = last[1:-1] if re.fullmatch(r"\([^()|;]*\)", last) else last
            yield f"then {method}", f"{text[:start]}({last}, {method}){text[end:]}"


def other_methods(text: str) -> Iterator[Variant]:
    """With the same facts."""
    for name, start, end in reversed([*_calls(text)]):
        for other in _INSTEAD.get(name, ()):
            arguments = text[start + len(name) : end]
            if name in ("metis", "smt"):
                arguments = re.sub(r"\A\s*\([^()]*\)", "", arguments)
            elif name in _SIMPLIFIERS and other in _COMBINED:
                arguments = re.sub(
                    r"(?<!split )(?<!cong )\b(add|del|only|flip):", r"simp \1:", arguments
                )
            elif other in _SIMPLIFIERS:
                arguments = re.sub(r"\bsimp (?=\w+:)", "", re.sub(r"\bsimp:", "add:", arguments))
            yield f"{other} for {name}", _with_call(text, start, end, other + arguments)


def cited(text: str) -> list[str]:
    """The words that may name facts."""
    bare = re.sub(r"\[[^\]]*\]", " ", _MODIFIER.sub(" ", masked(text)))
    words = re.findall(r"(?<![\w.'<^?])[^\W\d][\w']*(?:\.[\w']+)*", bare)[1:]
    methods = {name for name, _, _ in _calls(text)}
    return [word for word in dict.fromkeys(words) if word not in methods]
