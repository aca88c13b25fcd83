"""What the tools above the back ends need to know of Isabelle's text."""

import re

from agent.provers.interface import Language
from agent.provers.isabelle.syntax.answers import proof_in
from agent.provers.isabelle.syntax.comments import enclosed

LANGUAGE = Language(
    name="isabelle",
    title="Isabelle/HOL",
    suffix=".thy",
    trusts_compiler=True,
    proof_in=proof_in,
    block_tags=("isabelle", "isar", "thy"),
    holes=("sorry",),
    theorem_words=("theorem", "lemma", "corollary", "proposition"),
    filler_words=frozenset({"fixes", "assumes", "shows", "and", "goal", "subgoal"}),
    identifier=re.compile(r"(?<![\w'.?<])[^\W\d][\w']*(?:\\<\^sub>\w+)*"),
    claim=re.compile(r"have\b\s*(?P<label>[^\W\d][\w']*)?"),
    enclosed=enclosed,
    haste_seconds=2,
)
