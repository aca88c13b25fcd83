"""A third prover, for Horn clauses: one folder, and the one entry that `__main__.py` makes.

    import A                all of `A.toy`; a file has at most one import
    fact a                  `auto` proves it
    false z                 it has a counterexample
    slow s                  each step on it runs until its limit
    rule c: a b             c follows from a and b
    theorem t: c := a (auto) b (sorry)

A proof is `auto`, `sorry`, `use_THEOREM` for one above, or the premises of a rule, each with its
own proof in brackets. `world.py` runs the same session with no file, to test the task tree alone.
"""

from tests.toy.world import World, toy_run, toy_theorem

__all__ = ["World", "toy_run", "toy_theorem"]
