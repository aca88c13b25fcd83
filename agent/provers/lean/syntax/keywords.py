"""The keywords that start Lean's commands, for all that reads a text without Lean.

Each fence also has its own list of what it forbids, which no change here can shorten.
"""

from agent.provers.text import word_set

THEOREMS = word_set("theorem lemma example")
WITH_VALUE = THEOREMS | word_set("def abbrev instance opaque irreducible_def")
DECLARATIONS = WITH_VALUE | word_set("structure inductive coinductive class axiom alias")
NOTATIONS = word_set("notation infix infixl infixr prefix postfix")
SYNTAX = NOTATIONS | word_set("macro macro_rules syntax elab elab_rules")
_OTHERS = word_set(
    """namespace section mutual variable universe attribute export omit include initialize
    grind_pattern declare_syntax_cat simproc dsimproc add_decl_doc"""
)
ONLY_COMMANDS = DECLARATIONS | SYNTAX | _OTHERS
"""No term and no tactic has one of these."""
ALSO_TACTICS = word_set("open set_option")
MODIFIERS = word_set(
    "private protected public meta local scoped noncomputable partial unsafe nonrec"
)
COMMAND_WORDS = "|".join(
    [*sorted(ONLY_COMMANDS | ALSO_TACTICS | MODIFIERS), "import|module|end|deriving instance"]
)
"""A pattern for any first word of a command."""
