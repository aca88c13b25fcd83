"""The keywords of Isar, for all that reads a text without Isabelle.

The fence has its own list of what it allows, which no change here can lengthen.
"""

import re

THEOREMS = ("lemma", "theorem", "corollary", "proposition")
DEFINITIONS = ("definition", "fun", "primrec", "function", "inductive", "inductive_set")
TYPES_AND_LOCALES = (
    *("datatype", "codatatype", "type_synonym", "typedef", "typedecl", "record", "abbreviation"),
    *("coinductive", "primcorec", "partial_function", "lift_definition", "locale", "class"),
    *("consts", "axiomatization"),
)
FRAME = (
    *("theory", "end", "context", "chapter", "section", "subsection", "subsubsection", "text"),
    *("value", "thm", "term", "find_theorems"),
)
"""Commands that an answer may have, and that nothing rests on."""
_OTHERS = (
    r"lemmas|declare|instantiation|instance|interpretation|sublocale|(?:no_)?notation|syntax"
    r"|translations|ML\w*|(?:\w+_)?setup|oracle|hide_\w+|code_\w+|export_code|overloading"
    r"|inductive_cases|named_theorems|method|bundle|unbundle|notepad"
)
DECLARING_WORDS = "|".join([*THEOREMS, *DEFINITIONS, *TYPES_AND_LOCALES, *FRAME, _OTHERS])
"""A pattern for the first word of a declaration. `termination` is part of its `function`."""
_IN_A_PROOF_TOO = ("thm", "term", "find_theorems", "ML_prf", "ML_val", "code_simp")
COMMAND_WORDS = rf"(?!(?:{'|'.join(_IN_A_PROOF_TOO)})\b)(?:{DECLARING_WORDS})|termination"
"""A pattern for the first word of a command that ends the proof above it."""

PROOF_START = re.compile(
    r"(?<![\w'.])(?:(?:proof|by|using|unfolding|apply|subgoal|supply|including|done|sorry|oops"
    r"|nitpick|quickcheck|sledgehammer)(?![\w'>])|\.\.?(?![\w.]))|\\<proof>"
)
"""Where a statement ends, in text whose comments and terms are masked."""
