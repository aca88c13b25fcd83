"""Turns what the planner found into terms, with the names that a person would give."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, islice

from agent.provers.terms import FUNCTION, SET, Case, Claim, Induction, Plan, Variable
from agent.tools.lemmas import shapes
from agent.tools.lemmas.nodes import Clause, Kind, Node, Sort, parts_of
from agent.tools.lemmas.planner import Proof
from agent.tools.lemmas.theory import Theory, term_of

_WORDS = {"+": "add", "-": "sub", "*": "mul", "^": "pow", "<=": "le", "<": "lt", "member": "mem"}
_WORDS |= {word: word for word in ("min", "max", "div", "mod", "union", "insert", "and", "or")}
_SPARE_NAMES = 12


def _letters(sort: Sort) -> Sequence[str]:
    shape = sorted((len(c.parameters), c.parameters.count(sort)) for c in sort.constructors)
    if sort.is_number or shape == [(0, 0), (1, 1)]:
        return "nmkji"
    if shape == [(0, 0), (2, 1)]:
        return "xs", "ys", "zs", "us", "vs"
    if sort.type.name in (FUNCTION, SET):
        return "fgh" if sort.type.name == FUNCTION else "AB"
    initial = sort.type.name.rpartition(".")[2][:1].lower()
    return initial if sort.constructors and re.fullmatch("[a-np-z]", initial) else "xyzuv"


class Wording:
    """Of one claim, or of the goal."""

    def __init__(self, theory: Theory, clause: Clause, *, is_goal: bool = False) -> None:
        self._theory, self._clause = theory, clause
        own = theory.names if is_goal else {}
        self._names = {node: Variable(name, node.sort.type) for node, name in own.items()}
        self._names = self._with(clause.variables)

    @property
    def claim(self) -> Claim:
        conclusion, *premises = (
            term_of(term, self._names, self._spare(self._names)) for term in self._clause.terms
        )
        return Claim((*premises,), conclusion)

    def plan(self, proof: Proof, rewrites: Sequence[str], facts: Sequence[str]) -> Plan:
        scheme, cases, induction = proof.scheme, [], None
        for variables, splits, searches in proof.cases:
            names = self._with(variables, freed=scheme.variables)
            terms = (term_of(split, names, self._spare(names)) for split in splits)
            cases.append(Case((*(names[v] for v in variables),), (*terms,), searches))
        if scheme.variables:
            on, arbitrary = (
                (*(self._names[v].name for v in row),)
                for row in (scheme.variables, scheme.arbitrary)
            )
            induction = Induction(on, scheme.rule.name if scheme.rule else "", arbitrary)
        return Plan(induction, (*cases,), (*rewrites,), (*facts,))

    def _with(self, variables: Sequence[Node], freed: Sequence[Node] = ()) -> dict[Node, Variable]:
        """A variable may take the name of one of its sort that is `freed`."""
        names = {node: name for node, name in self._names.items() if node not in freed}
        for node in variables:
            if node not in names:
                old = (self._names[v].name for v in freed if v.sort is node.sort)
                used = {variable.name for variable in names.values()}
                new = self._free(_letters(node.sort), self._names | names)
                name = next(name for name in chain(old, new) if name not in used)
                names[node] = Variable(name, node.sort.type)
        return names

    def _spare(self, names: Mapping[Node, Variable]) -> list[str]:
        return [*islice(self._free("abcde", names), _SPARE_NAMES)]

    def _free(self, letters: Sequence[str], names: Mapping[Node, Variable]) -> Iterator[str]:
        taken = self._theory.problem.spelling.taken | {v.name for v in names.values()}
        every = (f"{letter}{number or ''}" for number in count() for letter in letters)
        return (name for name in every if name not in taken)


def names_for(theory: Theory, claim: Clause) -> Iterator[str]:
    """Ever more of them, the best first: `rev_append`, `add_assoc`, `sorted_insort`."""
    conclusion = claim.conclusion
    is_denied = conclusion.op == "not"
    left, *right = conclusion.arguments if conclusion.op == "=" else (conclusion,)
    words = [*["not"] * is_denied, *_words([left])[:4]]
    if shapes.is_operator(left.head):
        laws = (law.renamed() for law in shapes.commutative_laws(theory, left.head))
        if law := dict(zip(laws, ("assoc", "comm", "left_comm"), strict=True)).get(claim):
            words = [words[0], law]
    words += _as_relation(claim)
    if len(words) < 2 and (others := _words(right)[:2]):
        words += ["eq", *others]
    elif len(words) < 2 and claim.premises:
        words += ["if", *_words(claim.premises)[:2]]
    elif len(words) < 2 and right and right[0].op == "=":
        words.append("iff_eq")
    elif len(words) < 2 and len({*left.arguments}) < len(left.arguments):
        words.append("self")
    name = "_".join(words) or "equal"
    yield name if len(words) > 1 else f"{name}_holds"
    if "eq" not in words and (others := _words(right)[:2]):
        yield "_".join([name, "eq", *others])
    yield from (f"{name}_{number}" for number in count(2))


def _as_relation(claim: Clause) -> list[str]:
    """The usual word, if it is a law of one relation between variables."""
    atoms = [term.arguments[0] if term.op == "not" else term for term in claim.terms]
    if any(atom.head is not atoms[0].head or atom.size != 3 for atom in atoms):
        return []
    denied = sum(term.op == "not" for term in claim.terms)
    shape = len(claim.premises), len(claim.variables), denied
    word = {(0, 1, 0): "refl", (1, 2, 0): "sym", (1, 2, 1): "total", (2, 3, 0): "trans"}.get(shape)
    return [word] if word and claim.conclusion.op == "" else []


def _words(terms: Sequence[Node]) -> list[str]:
    words = []
    for part in parts_of(terms):
        head = part.head
        if part.kind is Kind.NUMBER:
            words.append({0: "zero", 1: "one"}.get(head.index, ""))
        elif part.kind in (Kind.FUNCTION, Kind.CONSTRUCTOR):
            word = head.source.word if head.source else head.name.rpartition(".")[2]
            words.append(re.sub(r"\W", "", word, flags=re.ASCII).lstrip("_"))
        else:
            words.append(_WORDS.get(part.op, ""))
    return [*filter(None, words)]
