"""How unlikely it is that a proof uses a theorem or a definition that fits its goal.

Most weights are those of a logistic regression on what 500 proofs in Batteries and in Lean's own
library cite. A cost is the negative logarithm of the chance.
"""

from math import exp, log1p, sqrt

from agent.provers.lean.automation.stepwise.precedents import Habits
from agent.provers.lean.process.replies import Fit, Unfolding

_TELLING = 5
"""A match that weighs less is one of equality or of arithmetic alone."""
_BY_USE = {"forward": 0, "backward": -1.7, "conclusion": 0.5, "bound": -0.5}


def theorem_cost(fit: Fit, habits: Habits, *, is_new: bool) -> float:
    """`is_new` if the last steps have made it fit."""
    is_backward = fit.use == "backward"
    nearness = 0 if fit.line is None else 1 / (1 + abs(habits.line - fit.line) / 20)
    return _cost(
        -6
        + _BY_USE[fit.use]
        + 0.12 * (min(fit.matched, 25) + min(fit.shared, 20))
        - 0.01 * min(fit.foreign, 25)
        + 1.2 * (fit.is_simp and is_backward)
        + 0.8 * fit.is_users
        + 1.5 * (is_new and fit.matched > _TELLING and not is_backward)
        - 1.5 * (fit.matched < _TELLING)
        + 3.2 * nearness
        + 4.5 * sqrt(min(habits.citing(fit.name, backward=is_backward), 1))
    )


def definition_cost(definition: Unfolding, habits: Habits) -> float:
    cited = max(map(habits.citing, definition.names))
    return _cost(
        -4.2 + 0.29 * definition.rarity + 0.4 * definition.is_users + 1.1 * sqrt(min(cited, 1))
    )


def _cost(log_odds: float) -> float:
    return log1p(exp(-log_odds))
