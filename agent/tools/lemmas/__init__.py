"""Finds the lemmas that a goal needs, with no model. `docs/architecture.md` tells how."""
