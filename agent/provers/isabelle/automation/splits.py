"""The inductions and case splits that suit a goal, as methods and as Isar proofs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from agent.provers.isabelle.process.stepper import Case, Profile


@dataclass(frozen=True)
class Opening:
    """The first method of a `by`, which leaves its goals to the second."""

    method: str
    subject: tuple[str, ...] = ()
    """The fact that it takes apart, which has to be chained first."""


def openings(profile: Profile) -> Iterator[Opening]:
    """The likeliest first."""
    for mutual in profile.mutual[:4]:
        subjects, by, rule = mutual.partition(" rule: ")
        yield Opening(f"(induction {mutual})")
        if rest := " ".join(v for v in profile.variables if v not in subjects.split()):
            arbitrary = " and ".join(rest for _ in subjects.split(" and "))
            yield Opening(f"(induction {subjects} arbitrary: {arbitrary}{by}{rule})")
    for derivation in profile.derivations[:2]:
        rule, _, fact = derivation.partition(" ")
        subject = (fact,) if fact in profile.facts else ()
        yield Opening(f"(induction rule: {rule})", subject)
        if fact and (others := [v for v in profile.variables if v not in profile.indices]):
            yield Opening(f"(induction arbitrary: {' '.join(others)} rule: {rule})", subject)
    inductive = sorted(profile.inductive, key=lambda variable: variable in profile.anchored)
    for variable in inductive[:1]:
        yield from _inductions(profile, [variable])
    for recursion in profile.recursions[:2]:
        rule, *arguments = recursion.split()
        yield from _inductions(profile, arguments, f" rule: {rule}")
    for variable in inductive[1:3]:
        yield from _inductions(profile, [variable])
    for variable in profile.casewise[:3]:
        yield Opening(f"(cases {variable})")
    for recursion in profile.recursions[:2]:
        rule, *arguments = recursion.split()
        value = arguments[0] if len(arguments) == 1 else f'"({", ".join(arguments)})"'
        yield Opening(f"(cases {value} rule: {rule.removesuffix('induct')}cases)")
    for count in range(2, min(len(profile.casewise), 4) + 1):
        yield Opening(f"({'; '.join(f'cases {v}' for v in profile.casewise[:count])})")
    for one, other in combinations(inductive[:3], 2):
        yield from _on_both(profile, one, other)


def _on_both(profile: Profile, one: str, other: str) -> Iterator[Opening]:
    """In step, by the library's rules for two numbers or two lists, and then one inside the other.

    A rule for another type fails at once.
    """
    are_numbers = {one, other} <= {*profile.numbers}
    for rule in ["diff_induct"] if are_numbers else ["list_induct2'", "list_induct2"]:
        yield from _inductions(profile, [one, other], f" rule: {rule}")
    yield Opening(f"(induction {one}; induction {other})")


def _inductions(profile: Profile, on: Sequence[str], rule: str = "") -> Iterator[Opening]:
    yield Opening(f"(induction {' '.join(on)}{rule})")
    others = [v for v in profile.variables if v not in on and f"{v}_def" not in profile.facts]
    loose = [other for other in others if other not in profile.anchored]
    if arbitrary := " ".join(loose or others):
        yield Opening(f"(induction {' '.join(on)} arbitrary: {arbitrary}{rule})")


def chain_for(profile: Profile, opening: Opening) -> list[str]:
    """A general fact stays in scope, where an induction would weaken its hypothesis with it."""
    ground = [fact for fact in profile.facts if fact not in profile.general]
    return list(dict.fromkeys([*opening.subject, *ground]))


def case_proof(chain: Sequence[str], method: str, cases: Sequence[Case]) -> str:
    def branch(case: Case) -> str:
        pattern = f"({' '.join([case.name, *case.variables])})" if case.variables else case.name
        return f"  case {pattern}\n  then show {case.conclusion}\n    sorry\n"

    # A case split leaves the chained facts behind, where an induction takes them along.
    head = f"using {' '.join(chain)}\n" if chain and method.startswith("(induction") else ""
    return f"{head}proof {method}\n" + "next\n".join(map(branch, cases)) + "qed"
