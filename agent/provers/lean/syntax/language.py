"""What the tools above the back ends need to know of Lean's text."""

import re

from agent.provers.interface import Language
from agent.provers.lean.syntax.answers import proof_in
from agent.provers.lean.syntax.comments import enclosed
from agent.provers.lean.syntax.fence import reliance_on_compiler
from agent.provers.lean.syntax.lexer import masked

LANGUAGE = Language(
    name="lean",
    title="Lean 4",
    suffix=".lean",
    trusts_compiler=False,
    evaluates=lambda text: bool(reliance_on_compiler(masked(text))),
    proof_in=proof_in,
    block_tags=("lean", "tactics"),
    holes=("sorry", "exact sorry"),
    theorem_words=("theorem", "lemma"),
    filler_words=frozenset({"example", "case"}),
    identifier=re.compile(r"(?<![\w'.?])[^\W\d][\w']*"),
    claim=re.compile(r"have\b\s*(?P<label>[^\W\d][\w']*)?"),
    enclosed=enclosed,
    glance_seconds=0.5,
    guesses_steps=True,
)
