"""Finds the lemmas that a goal needs, with no model. `docs/recursion.md` tells how."""
