"""Lean's methods, and at the end the order in which each round tries them.

A method's `needs` are texts that parse where a tactic exists. Core tactics need not be listed:
`tactics.py` fits each recipe to a release that lacks one.
"""

import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice

from agent.provers.interface import Effort
from agent.provers.lean.automation import (
    arithmetic,
    finite,
    operators,
    programs,
    sorting,
    splits,
)
from agent.provers.lean.automation.loops import callees, normal_form, verifying
from agent.provers.lean.automation.loops.invariants import Range
from agent.provers.lean.automation.loops.recursions import has_loop
from agent.provers.lean.automation.recipe import after, citing, listing, on_each_case
from agent.provers.lean.automation.situation import Situation
from agent.provers.lean.process.replies import Library
from agent.provers.methods import Inquiry, Method, MethodDecorator, Offers, Round, candidates
from agent.provers.recipe import Recipe, plain

Condition = Callable[[Situation], object]
method = MethodDecorator[Situation]

_SIDE_CONDITIONS = ("assumption", "omega", "grind")
_PAPER_COMBINATION = ("norm_num", "field_simp at *", "ring_nf at *", "nlinarith")
_POWER_LAWS = (
    *("Nat.pow_succ", "Nat.pow_add", "Int.pow_succ", "Int.pow_add"),
    *("Nat.mul_add", "Nat.pow_mul"),
)


def verbatim(text: str, limit: float, when: Condition = bool, needs: str = "") -> Method[Situation]:
    """A method that is one fixed text."""
    return Method(_in_words(text), limit, lambda _: [plain(text)], when, (needs,) if needs else ())


def imported(text: str, limit: float) -> Method[Situation]:
    """A tactic that a file has only if it imports it."""
    return verbatim(text, limit, needs=text.split()[0])


def unfolding(template: str, limit: float, when: Condition = bool) -> Method[Situation]:
    """A tactic that gets the goal's definitions at `[…]`."""
    name = f"{_in_words(template.replace(' […]', ''))}, unfolding"
    return Method(name, limit, lambda goal: [citing(template, goal.definitions)], when)


def then_closers(opening: str, limit: float, when: Condition) -> Method[Situation]:
    """A tactic, and the quick closers on each goal that it leaves."""
    return Method(opening, limit, lambda g: [on_each_case(f"{opening} <;>", _closers(g))], when)


def asking(recipes: Callable[[Situation], Awaitable[Iterable[Recipe]]]) -> Offers[Situation]:
    """For recipes that take questions to Lean."""
    return lambda goal: [Inquiry(partial(recipes, goal))]


def with_library(recipes: Callable[[Situation, Library], Iterable[Recipe]]) -> Offers[Situation]:
    async def ask(goal: Situation) -> Iterable[Recipe]:
        return recipes(goal, await goal.library())

    return asking(ask)


def prepared(
    name: str,
    prepare: Callable[[Situation], Awaitable[programs.Unfolded | None]],
    inner: Method[Situation],
    when: Condition = bool,
) -> Method[Situation]:
    """The same method, on what some first steps leave."""

    async def ask(goal: Situation) -> list[Recipe]:
        if not (ready := await prepare(goal)):
            return []
        found = candidates([inner], ready.goal, goal.tactics, partial(after, ready.steps))
        return [recipe for candidate in found for recipe in await candidate.recipes()]

    return Method(f"{name}{inner.name}", inner.limit, asking(ask), when)


def once_unfolded(inner: Method[Situation]) -> Method[Situation]:
    return prepared("unfolded, ", programs.unfolded, inner, _has_definitions)


def specified(inner: Method[Situation]) -> Method[Situation]:
    """For a goal that is a specification by name, once it and the program are unfolded."""
    return replace(once_unfolded(inner), when=_is_specification)


def _in_words(text: str) -> str:
    return text.replace("\n", ", then ").replace(" <;> ", ", then ")


def _have(goal: Situation, *tactics: str) -> list[str]:
    return [tactic for tactic in tactics if tactic in goal.tactics]


def _closers(goal: Situation) -> list[str]:
    """For goals of which each may need another."""
    simp, grind = listing("simp_all", goal.definitions), listing("grind", goal.definitions)
    return ["omega", f"{simp} <;> omega", *_have(goal, "linarith", "ring"), grind]


def _several_goals(goal: Situation) -> bool:
    return sum(goal.profile.goals) > 1


def _on_all(goal: Situation) -> str:
    """Nothing, where the draft's own `<;>` or `all_goals` hands over one goal at a time."""
    return "all_goals" * (max(goal.profile.goals) > 1)


def _is_about_a_measure(goal: Situation) -> object:
    return re.search(r"\b(?:sizeOf|Prod\.Lex|invImage|InvImage)\b", goal.profile.target)


def _has_definitions(goal: Situation) -> bool:
    return bool(goal.definitions)


def _is_specification(goal: Situation) -> bool:
    """One that is a `Bool` stands before `= true`."""
    head, words = goal.profile.head, goal.profile.target.split()
    head = words[0] if words[-2:] == ["=", "true"] else head
    return any(f".{head}".endswith(f".{name}") for name in goal.definitions)


def _is_about_a_program(goal: Situation) -> bool:
    """On lists, the search for lemmas comes first. It cannot read arrays."""
    has_array = any(x.head == "Array" for x in goal.variables)
    return _is_specification(goal) or (has_array and _has_definitions(goal))


def _head_is(*heads: str) -> Condition:
    return lambda goal: goal.profile.head in heads


@method("the paper's combination", 10)
def paper_combination(goal: Situation) -> Iterator[Recipe]:
    if parts := [part for part in _PAPER_COMBINATION if part.split()[0] in goal.tactics]:
        yield plain("\n".join(f"try {part}" for part in parts))


@method("each goal", 3, when=_several_goals)
def each_goal(goal: Situation) -> Iterator[Recipe]:
    yield on_each_case(_on_all(goal), _closers(goal))


@method("cited lemmas, simp_all", 1, when=lambda goal: goal.cited)
def cited_simp(goal: Situation) -> Iterator[Recipe]:
    yield citing("simp_all […] <;> omega", [*goal.definitions, *goal.cited])


@method("cited lemmas, grind", 2, when=lambda goal: goal.cited)
def cited_grind(goal: Situation) -> Iterator[Recipe]:
    yield citing("grind […]", [*goal.definitions, *goal.cited])


@method("premises, grind", 2, when=lambda goal: goal.premises)
def premises_grind(goal: Situation) -> Iterator[Recipe]:
    yield citing("grind […]", [*goal.definitions, *goal.premises[:4]])


@method("each goal", 10, when=_several_goals)
def each_goal_patiently(goal: Situation) -> Iterator[Recipe]:
    simp, grind = listing("simp_all", goal.definitions), listing("grind", goal.definitions)
    slower = ["decide", "rfl", f"{simp} <;> {grind}"]
    slower += _have(goal, "nlinarith", "positivity", "aesop")
    yield on_each_case(_on_all(goal), [*_closers(goal), *slower])


@method("predicates, grind", 2, when=lambda goal: goal.profile.predicates)
def predicates_grind(goal: Situation) -> Iterator[Recipe]:
    yield citing("grind […]", [*goal.definitions, *goal.profile.predicates, *goal.premises[:4]])


@method("induction", 2, when=lambda goal: any(call.recursive for call in goal.profile.calls))
def induction(goal: Situation) -> Iterator[Recipe]:
    for split in islice(splits.openings(goal), 2):
        yield on_each_case("\n".join([*goal.opening, f"{split} <;>"]), _closers(goal))


@method("each induction, grind", 3, when=_has_definitions)
def each_induction(goal: Situation) -> Iterator[Recipe]:
    """What `try?` tries: the rule of each of the user's functions, and of each of their types."""
    calls = [c for c in goal.profile.calls if c.recursive and c.function in goal.definitions]
    # The innermost is the one whose arguments are variables.
    texts = [*dict.fromkeys(" ".join(c.text.split()) for c in calls if "✝" not in c.text)]
    openings = [f"fun_induction {text}" for text in sorted(texts, key=lambda t: t.count("("))[:3]]
    own = [x for x in goal.variables if x.recursive and x.head not in ("Nat", "List")]
    openings += [f"induction {x.name}" for x in own[:2] if calls]
    lemmas = [*goal.definitions, *["List.isPerm_iff"] * ("isPerm" in goal.profile.target)]
    for opening in openings:
        yield citing("\n".join([*goal.opening, f"{opening} <;> grind […]"]), lemmas)


by_operators = Method("rules of its operators", 4, asking(operators.simplified))
by_positions = Method(
    "by positions",
    4,
    asking(partial(operators.simplified, by_index=True)),
    when=lambda goal: not has_loop(goal),
)


@once_unfolded
@method("each conjunct", 3, when=_head_is("And"))
def each_conjunct(goal: Situation) -> Iterator[Recipe]:
    simp, grind = listing("simp_all", goal.definitions), listing("grind", goal.definitions)
    yield on_each_case("\n".join([*goal.opening, "and_intros <;>"]), [grind, f"{simp} <;> grind"])


@once_unfolded
@method("each branch", 3, when=lambda goal: re.search(r"\b(if|match) ", goal.profile.target))
def each_branch(goal: Situation) -> Iterator[Recipe]:
    opening = "\n".join([*goal.opening, "(repeat' split) <;>"])
    yield citing(f"{opening} simp_all […] <;> grind", goal.definitions)


@method("a lemma on a fact", 0.5, when=lambda goal: goal.facts)
def lemma_on_fact(goal: Situation) -> Iterator[Recipe]:
    """The fact fixes the lemma's implicit arguments, which the search for its instances needs."""
    for lemma in [*goal.cited[:2], *goal.premises[:3]]:
        space, _, last = lemma.rpartition(".")
        for fact in [x for x in reversed(goal.facts) if x.name][:4]:
            opening = goal.opening if fact.name in goal.profile.introduced else []
            if space and fact.head.endswith(space):
                yield plain("\n".join([*opening, f"exact {fact.name}.{last}"]))
            applied = "\n".join([*opening, f"apply {lemma} {fact.name} <;>"])
            yield on_each_case(applied, _SIDE_CONDITIONS)


def _has_bit_vectors(goal: Situation) -> object:
    text = " ".join([goal.profile.target, *(x.type for x in goal.profile.locals)])
    return re.search(r"\b(BitVec|U?Int\d+)\b|\d#\d", text)


@method("bv_decide", 10, when=_has_bit_vectors, needs=("bv_decide",))
def bv_decide(goal: Situation) -> Iterator[Recipe]:
    yield plain("\n".join([*goal.opening, "bv_decide"]))
    if goal.definitions:
        yield citing("\n".join([*goal.opening, "simp only […] at *\nbv_decide"]), goal.definitions)


@method("equations of the definitions", 3, when=_has_definitions)
def grind_equations(goal: Situation) -> Iterator[Recipe]:
    """They also unfold a function whose argument fits none of its patterns."""
    yield citing("grind […]", [f"{name}.eq_def" for name in goal.definitions])


@method("grind, with no facts", 1, when=lambda goal: goal.is_non_linear and len(goal.facts) > 1)
def without_facts(goal: Situation) -> Iterator[Recipe]:
    """An identity needs none, and facts with products can keep `grind` busy for long."""
    if names := [x.name for x in goal.facts if x.name and re.search(r" [*^] ", x.type)]:
        yield plain("\n".join([*goal.opening, f"clear {' '.join(names)}", "grind"]))


@method("ring_nf", 3, needs=("ring_nf",))
def ring_nf(goal: Situation) -> Iterator[Recipe]:
    yield on_each_case("ring_nf at * <;>", ["omega", "simp_all", *_have(goal, "linarith")])


@method("laws of powers", 2, when=lambda g: any(not e.isdigit() for _, e in g.profile.powers))
def power_laws(goal: Situation) -> Iterator[Recipe]:
    yield citing("simp only […] at * <;> omega", _POWER_LAWS)


@method("cases on a call", 2)
def cases_on_call(goal: Situation) -> Iterator[Recipe]:
    calls = [call for call in goal.profile.calls if call.two_cases and "✝" not in call.text]
    for call in calls[:2]:
        opening = "\n".join([*goal.opening, f"cases _ : {call.text} <;>"])
        yield citing(f"{opening} grind […]", [*goal.definitions, *goal.premises[:4]])
        yield plain(f"{opening} grind")


@method("further inductions", 2, when=_has_definitions)
def further_inductions(goal: Situation) -> Iterator[Recipe]:
    for kind in (splits.mutual, splits.in_step, splits.by_rule_generalizing, splits.nested):
        for split in kind(goal):
            yield on_each_case("\n".join([*goal.opening, f"{split} <;>"]), _closers(goal))


@method("each cited lemma", 1)
def each_cited(goal: Situation) -> Iterator[Recipe]:
    for name in goal.cited[:4]:
        yield citing("grind […]", [*goal.definitions, name])
        yield on_each_case(f"apply {name} <;>", _SIDE_CONDITIONS)


@method("each premise", 1)
def each_premise(goal: Situation) -> Iterator[Recipe]:
    for name in goal.premises[:8]:
        yield citing("grind […]", [name])
        yield on_each_case(f"apply {name} <;>", _SIDE_CONDITIONS)


@method("each library definition", 1)
@with_library
def each_library_definition(goal: Situation, library: Library) -> Iterator[Recipe]:
    for name in library.definitions:
        yield citing("simp_all […] <;> grind", [*goal.definitions, name])
        yield citing("grind […]", [*goal.definitions, name])


@method("library theorems", 2)
@with_library
def library_theorems(goal: Situation, library: Library) -> Iterator[Recipe]:
    for count in (4, 16):
        lemmas = [*goal.definitions, *library.theorems[:count]]
        yield citing("simp_all […] <;> grind", lemmas, limit=1)
        yield citing("grind […]", [*lemmas, *goal.premises[:2]])


@method("library definitions", 2)
@with_library
def library_definitions(goal: Situation, library: Library) -> Iterator[Recipe]:
    every = [*goal.definitions, *library.definitions]
    if structures := [x for x in goal.variables if x.constructors == 1 and x.in_target][:3]:
        opening = "\n".join([*goal.opening, *(f"cases {x.name}" for x in structures)])
        yield citing(f"{opening}\nsimp_all […] <;> grind", every, limit=1)
    yield citing("simp_all […] <;> grind […]", [*every, *goal.premises[:2]])


@method("each library theorem", 0.5)
@with_library
def each_library_theorem(goal: Situation, library: Library) -> Iterator[Recipe]:
    for name in library.theorems[:10]:
        yield citing("simp_all […] <;> grind", [*goal.definitions, name])
        yield citing("grind […]", [*goal.definitions, name])


@method("grind, with wider limits", 10)
def wide_grind(goal: Situation) -> Iterator[Recipe]:
    template = "grind (splits := 30) (ematch := 12) (gen := 12) […]"
    yield citing(template, [*goal.definitions, *goal.cited])


@method("premises, grind", 10, when=lambda goal: goal.premises)
def many_premises_grind(goal: Situation) -> Iterator[Recipe]:
    yield citing("grind […]", [*goal.definitions, *goal.premises[:12]])


@method("aesop", 15, needs=("aesop",))
def aesop_unfolding(goal: Situation) -> Iterator[Recipe]:
    names = ", ".join(goal.definitions)
    yield plain(f"aesop (add norm simp [{names}])" if names else "aesop")


@method("nlinarith with squares", 15, needs=("nlinarith",))
def nlinarith_squares(goal: Situation) -> Iterator[Recipe]:
    yield citing("nlinarith […]", arithmetic.square_hints(goal))


def _may_be_finite(goal: Situation) -> object:
    return goal.is_non_linear or goal.profile.moduli or goal.profile.calls or goal.definitions


def in_normal_form(inner: Method[Situation]) -> Method[Situation]:
    return prepared("", normal_form.ready_for_loops, inner, has_loop)


def summarised(inner: Method[Situation]) -> Method[Situation]:
    return prepared("sorting, ", sorting.summarised, inner, sorting.is_about_sorting)


def by_counts() -> Method[Situation]:
    return Method("by counts", 4, asking(operators.by_counts))


def with_callees(inner: Method[Situation]) -> Method[Situation]:
    return prepared("inner loops, ", callees.summarised, inner, _has_definitions)


def invariant(range_: Range) -> Method[Situation]:
    search = asking(partial(verifying.by_invariant, range_=range_))
    return in_normal_form(Method("invariant", 15, search))


def library_search(limit: float) -> Method[Situation]:
    return verbatim("exact?", limit, when=lambda goal: max(goal.profile.goals) == 1)


def step_by_step(tries: int, when: Condition = bool) -> Method[Situation]:
    """Each goes on with the search that the last one has left."""
    search = asking(lambda goal: goal.by_steps(goal, tries))
    return Method("step by step", 5, search, lambda g: len(g.profile.goals) == 1 and when(g))


def _has_no_method_of_its_own(goal: Situation) -> bool:
    has_lemmas = goal.definitions or goal.profile.calls or goal.premises
    is_arithmetic = (goal.is_non_linear or goal.is_closed) and not has_lemmas
    return not (is_arithmetic or (_is_about_a_program(goal) and has_loop(goal)))


generalised = in_normal_form(Method("generalised", 4, asking(verifying.by_generalising)))

_FOR_LOOPS = [
    summarised(in_normal_form(Method("by counting", 10, sorting.by_counting))),
    summarised(invariant(Range.CLAIM)),
    with_callees(by_operators),
    with_callees(by_counts()),
    with_callees(invariant(Range.UPDATES)),
    *map(invariant, Range),
    in_normal_form(Method("with any fuel", 4, asking(verifying.with_any_fuel))),
    generalised,
    with_callees(generalised),
]

ROUNDS: Mapping[Effort, Round[Situation]] = {
    Effort.PAPER: [imported("aesop", 10), verbatim("omega", 10), paper_combination],
    Effort.QUICK: [
        verbatim("omega", 1),
        verbatim("rfl", 0.5, when=_head_is("Eq", "Iff", "HEq")),
        verbatim("decide", 1, when=lambda goal: goal.is_closed),
        verbatim("simp", 1),
        verbatim("decreasing_tactic", 1, when=_is_about_a_measure),
        each_goal,
        verbatim("simp_all", 1),
        imported("norm_num", 2),
        imported("ring", 2),
        imported("linarith", 2),
        imported("positivity", 2),
        unfolding("simp […]", 1, when=_has_definitions),
        unfolding("simp_all […]", 1, when=_has_definitions),
        unfolding("simp_all […] <;> omega", 1, when=_has_definitions),
        unfolding("grind […]", 2, when=lambda goal: not _is_specification(goal)),
        unfolding("grind […]", 1, when=_is_specification),
        cited_simp,
        cited_grind,
        premises_grind,
        imported("aesop", 2),
    ],
    Effort.PROGRAMS: [
        specified(by_operators),
        specified(by_counts()),
        specified(Method("element by element", 3, asking(operators.by_elements))),
        specified(prepared("sorted, ", operators.with_a_sorted_list, by_operators)),
        *(replace(once_unfolded(each), when=_is_about_a_program) for each in _FOR_LOOPS),
        specified(unfolding("grind […]", 4, when=lambda goal: not has_loop(goal))),
        specified(by_positions),
        specified(each_induction),
        specified(in_normal_form(each_induction)),
    ],
    Effort.STRUCTURAL: [
        each_goal_patiently,
        without_facts,
        verbatim("grind", 2, when=_has_definitions),
        predicates_grind,
        lemma_on_fact,
        verbatim("bv_omega", 2, when=_has_bit_vectors),
        bv_decide,
        unfolding("simp_all […] <;> grind", 3),
        step_by_step(25, when=_has_no_method_of_its_own),
        once_unfolded(unfolding("grind […]", 2)),
        once_unfolded(by_operators),
        by_operators,
        verbatim("simp +arith <;> omega", 2),
        induction,
        each_induction,
        step_by_step(120, when=lambda g: _has_no_method_of_its_own(g) and not _is_specification(g)),
        *map(once_unfolded, _FOR_LOOPS),
        *_FOR_LOOPS,
        once_unfolded(each_induction),
        each_conjunct,
        each_branch,
        imported("nlinarith", 5),
        imported("field_simp", 3),
        imported("field_simp\nring", 3),
        ring_nf,
        imported("tauto", 3),
        imported("gcongr", 3),
        verbatim("decide +kernel", 3, when=lambda goal: goal.is_closed),
        power_laws,
        Method(
            "monotonicity",
            2,
            asking(arithmetic.by_monotonicity),
            when=lambda goal: goal.is_non_linear and goal.profile.inequalities,
        ),
        Method("cycles of powers", 4, finite.by_cycles, when=lambda goal: goal.is_non_linear),
        Method("residues", 6, finite.by_residues, when=lambda goal: goal.is_non_linear),
        Method("products", 3, asking(arithmetic.by_products), when=lambda g: g.is_non_linear),
        Method("squares", 3, arithmetic.by_squares, when=lambda goal: goal.is_non_linear),
        Method("witnesses", 3, arithmetic.by_witnesses, when=lambda goal: goal.profile.witness),
        cases_on_call,
        further_inductions,
        each_cited,
        each_premise,
        by_positions,
        Method("each value", 4, asking(finite.by_values), when=_may_be_finite),
        then_closers("ext", 3, when=_head_is("Eq")),
        then_closers(
            "constructor", 3, when=lambda g: g.profile.head in ("And", "Iff") or g.profile.witness
        ),
    ],
    Effort.SEARCH: [
        verbatim("solve_by_elim", 1),
        step_by_step(60),
        library_search(8),
        step_by_step(400, when=_has_no_method_of_its_own),
        grind_equations,
        once_unfolded(each_library_definition),
    ],
    Effort.DEEP: [
        library_search(30),
        each_library_definition,
        library_theorems,
        library_definitions,
        each_library_theorem,
        wide_grind,
        many_premises_grind,
        unfolding("simp_all +decide […]", 10),
        aesop_unfolding,
        nlinarith_squares,
        imported("native_decide", 20),
        step_by_step(1000, when=_has_no_method_of_its_own),
    ],
}
