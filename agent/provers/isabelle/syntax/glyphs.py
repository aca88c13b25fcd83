"""Isabelle's symbols as a reader wants to see them. A run is read without Isabelle too."""

import json
import re
from functools import cache
from pathlib import Path

_SYMBOL = re.compile(r"\\<(\w+)>")
_SCRIPT = re.compile(r"\\<\^(sub|sup)>(.)")
_SCRIPTS = {
    "sub": dict(zip("0123456789+-aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)),
    "sup": dict(zip("0123456789+-in", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁱⁿ", strict=True)),
}


def with_glyphs(text: str) -> str:
    text = _SYMBOL.sub(lambda symbol: _glyphs().get(symbol[1], symbol[0]), text)
    return _SCRIPT.sub(_script, text)


def _script(match: re.Match[str]) -> str:
    return _SCRIPTS[match[1]].get(match[2]) or {"sub": "⇩", "sup": "⇧"}[match[1]] + match[2]


@cache
def _glyphs() -> dict[str, str]:
    """The code points that Isabelle's `etc/symbols` assigns."""
    glyphs: dict[str, str] = json.loads(Path(__file__).with_name("glyphs.json").read_bytes())
    return glyphs
