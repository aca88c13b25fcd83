"""A best-first search, a tactic at a time, with the lemmas that fit and the proofs above."""
