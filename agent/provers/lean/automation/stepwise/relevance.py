"""How unlikely it is that a proof uses a theorem or a definition that fits its goal.

Most weights are those of a logistic regression on what the proofs in 19 files of Batteries and
of Lean's own library cite. A cost is the negative logarithm of the chance.
"""

from math import exp, log1p, sqrt

from agent.provers.lean.automation.stepwise.precedents import Habits
from agent.provers.lean.process.replies import Fit, Unfolding

_TELLING = 5
"""A match that weighs less is one of equality or of arithmetic alone."""
_BY_USE = {"forward": 0, "backward": -1.6, "conclusion": 0.6, "bound": -0.4}


def theorem_cost(fit: Fit, habits: Habits, *, is_new: bool) -> float:
    """`is_new` if the last steps have made it fit."""
    is_backward = fit.use == "backward"
    nearness = 0 if fit.line is None else 1 / (1 + abs(habits.line - fit.line) / 20)
    words, own = _words(fit.name), _words(habits.name)
    return _cost(
        -5
        + _BY_USE[fit.use]
        + 0.06 * min(fit.matched, 25)
        + 0.11 * min(fit.shared, 20)
        - 1.2 * (fit.matched < _TELLING)
        - 0.04 * max(-15, min(fit.growth, 15))
        + 2.9 * len(words & own) / max(1, len(words | own))
        - 0.3 * len(words)
        + 1.2 * (fit.is_simp and is_backward)
        + 0.3 * fit.is_users
        + 1.5 * (is_new and fit.matched > _TELLING and not is_backward)
        + 2.9 * nearness
        + 4.6 * sqrt(min(habits.citing(fit.name, backward=is_backward), 1))
    )


def definition_cost(definition: Unfolding, habits: Habits) -> float:
    """A reviewer prefers a library's lemmas to the insides of its definitions and operators."""
    names = definition.names
    return _cost(
        -4.2
        + 0.24 * definition.rarity
        + 0.8 * any(_words(name) & _words(habits.name) for name in names)
        + (0.5 if definition.is_users else -0.7 * (len(names) > 1))
        + 1.1 * sqrt(min(max(map(habits.citing, names)), 1))
    )


def _words(name: str) -> set[str]:
    return {*name.rpartition(".")[2].rstrip("'").split("_")} - {"", "eq", "of", "iff"}


def _cost(log_odds: float) -> float:
    return log1p(exp(-log_odds))
