"""All that automation knows of one hole."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from agent.provers.lean.automation.probe import Probe
from agent.provers.lean.process.replies import Fits, Library, Local, Profile, Resolved
from agent.provers.lean.syntax.lexer import NAME, masked
from agent.provers.recipe import Recipe

_MAX_NAMES = 16
_VARIABLE = re.compile(r"(?<![\w.'✝])[^\W\d][\w']*(?:✝[⁰¹²³⁴⁵⁶⁷⁸⁹]*)?")
_GENERATED = re.compile(
    r"✝|(?:^|\.)(?:brecOn|below|ctorIdx|toCtorIdx|ctorElim\w*|noConfusion\w*|inst[A-Z]\w*)(?:\.|$)"
)
"""What Lean makes for a type. Such names change between releases, so no proof cites them."""


@dataclass(frozen=True)
class Situation:
    profile: Profile
    tactics: frozenset[str]
    """Those of the optional ones that this release and these imports have."""
    premises: tuple[str, ...]
    """The file's own theorems that a proof may use, best first."""
    named: tuple[Resolved, ...]
    """The names in the text that failed here."""
    probe: Probe
    library: Callable[[], Awaitable[Library]]
    """Its first call in a process reads every imported theorem."""
    fits: Callable[[Sequence[str]], Awaitable[Fits]]
    """What can act on it. Theorems with one of these last names are favoured."""
    by_steps: Callable[["Situation", int], Awaitable[list[Recipe]]]
    """The stepwise search from here, until it has made so many tries in all."""
    at: Callable[[Probe], Awaitable["Situation | None"]]
    """The goal that a probe has reached, if it is one."""

    async def after(self, tactic: str) -> "Situation | None":
        probe = await self.probe.after(tactic)
        return await self.at(probe) if probe else None

    @property
    def opening(self) -> list[str]:
        """What gives the variables and facts the names that `profile` has for them."""
        return [f"intro {' '.join(self.profile.introduced)}"] if self.profile.introduced else []

    @property
    def statement(self) -> str:
        """The conclusion, after the facts that the opening introduces."""
        premises = [x.type for x in self.facts if x.name in self.profile.introduced]
        return " → ".join([*(f"({premise})" for premise in premises), self.profile.target])

    @property
    def denial(self) -> list[str]:
        """The opening, and then the step that makes a fact of the goal's negation."""
        return [*self.opening, *["false_or_by_contra"] * (self.profile.target != "False")]

    @property
    def is_closed(self) -> bool:
        """No variable stands in the conclusion."""
        return not any(x.in_target for x in self.profile.locals)

    @property
    def is_non_linear(self) -> bool:
        return bool(self.profile.products or self.profile.powers)

    @property
    def factors(self) -> list[str]:
        """The variables that stand in a product or under a power."""
        products, powers = self.profile.products, self.profile.powers
        terms = " ".join([*(f"{a} {b}" for a, b in products), *(base for base, _ in powers)])
        return [x.name for x in self.variables if x.name and mentions(terms, x.name)]

    @property
    def variables(self) -> list[Local]:
        return [x for x in self.profile.locals if x.name and not x.is_fact]

    @property
    def numbers(self) -> list[Local]:
        return [x for x in self.variables if x.type in ("Nat", "Int", "ℕ", "ℤ")]

    @property
    def facts(self) -> list[Local]:
        return [x for x in self.profile.locals if x.is_fact]

    @property
    def cited(self) -> list[str]:
        """The theorems that the failed text names, or the nearest that exist."""
        found = [r.name for r in self.named if r.kind == "theorem"]
        return found + [r.nearest[0] for r in self.named if r.nearest]

    @property
    def definitions(self) -> list[str]:
        return [name for name in self.profile.definitions if not _GENERATED.search(name)]


def names_in(text: str) -> list[str]:
    """Those that could be lemmas: variables and most tactics have no `.` or `_`."""
    written = re.findall(rf"(?<![\w.']){NAME}", masked(text))
    names = [re.sub(r"(?:\.(?:mpr?|symm|[12]))+$", "", name) for name in written]
    likely = [
        name
        for name in dict.fromkeys(names)
        if re.search(r"[^\W\d_]{2}[._][^\W\d_]", name) and name not in _TACTIC_WORDS
    ]
    return likely[:_MAX_NAMES]


def is_natural(type_: str) -> bool:
    return type_ in ("Nat", "ℕ")


def mentions(text: str, *names: str) -> bool:
    """Any of them."""
    return any(re.search(as_a_word(name), text) for name in names)


def as_a_word(*names: str) -> str:
    """A pattern that finds any of them, but neither inside another name nor as a field."""
    return rf"(?<![\w.'])(?:{'|'.join(map(re.escape, names)) or '(?!)'})(?![\w'])"


def substituted(text: str, values: Mapping[str, str]) -> str:
    """Also where a variable stands before a field."""
    return _VARIABLE.sub(lambda name: values.get(name[0], name[0]), text)


_TACTIC_WORDS = {
    *("simp_all", "norm_num", "ring_nf", "field_simp", "push_neg", "by_cases", "by_contra"),
    *("interval_cases", "split_ifs", "all_goals", "any_goals", "rename_i", "subst_vars", "simp_rw"),
    *("fun_induction", "fun_cases", "norm_cast", "push_cast", "exact_mod_cast", "native_decide"),
    *("linear_combination", "nth_rewrite", "nth_rw", "fin_cases", "simp_arith", "ac_rfl"),
    *("infer_instance", "solve_by_elim", "apply_assumption", "rw_mod_cast", "set_option"),
}
