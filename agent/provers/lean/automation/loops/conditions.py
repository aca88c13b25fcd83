"""Closes one verification condition: what a turn of a loop, or an exit, has to show."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from textwrap import indent

from agent.provers.lean.automation.facts import missing_facts
from agent.provers.lean.automation.probe import Probe
from agent.provers.lean.automation.recipe import given_to, listing, withheld_from
from agent.provers.lean.automation.rules import (
    BEFORE_GRIND,
    FOR_CONDITIONS,
    called_for,
    constant_in,
)
from agent.provers.lean.automation.situation import is_natural, mentions, substituted
from agent.provers.lean.process.server.goals import PrintedGoal

ARITHMETIC = "omega"
_BY_POSITION = {"size", "length", "set", "toList"}
_READS = ["Array.getElem!_set!_self", "Array.getElem!_set!_ne", "Array.size_set!"]
_MEMBERS_BY_POSITION = [
    *("↓List.forall_mem_iff_forall_getElem", "↓Array.forall_mem_iff_forall_getElem"),
    *("List.mem_iff_getElem", "Array.mem_iff_getElem"),
]
_ONE_MORE = "simp (disch := grind) only [List.take_succ_eq_append_getElem]"
_SWAP = (
    "simp (disch := grind) only [Array.set!, Array.toList_setIfInBounds, getElem!_pos,\n"
    "  ← Array.getElem_toList, (List.set_set_perm _ _).count_eq]"
)
_SHIFTED = re.compile(r"∀[^∀]*\[[^\[\]]* [-+] ")
"""An instance of a fact about `xs[k - 1]` has a term for one more, and so on for ever."""
_BY_SUCCESSOR = re.compile(r"∀ \((\w+) : (?:Nat|ℕ)\), \1 < (\S+) \+ 1 → ")
_CHECKED_READ = re.compile(r"(?<![\w.'])(([\w.']+)\[[^\W\d]\w*\])(?![!?])")
_PREDECESSOR = re.compile(r"([^\W\d][\w']*(?:✝[⁰¹²³⁴⁵⁶⁷⁸⁹]*)?) - 1\)")


@dataclass(frozen=True)
class Shown:
    tactics: str
    uses: frozenset[str]
    """The labels of the guesses that it depends on."""
    cleared: Sequence[str] = ()
    """Those that are in the way."""

    def among(self, labels: Collection[str]) -> str:
        cleared = " ".join(label for label in self.cleared if label in labels)
        return f"clear {cleared}\n{self.tactics}" if cleared else self.tactics


async def shown(
    probe: Probe,
    goal: PrintedGoal,
    labels: Collection[str],
    label: str | None,
    definitions: Sequence[str],
    seconds: float,
) -> Shown | None:
    """The probe's first goal, which is about the guess with `label`, or else about the claim."""
    others = [x for x in goal.bindings if label and x.name in labels and x.name != label]
    if cleared := [x.name for x in others if _SHIFTED.search(x.type)]:
        rest = replace(goal, bindings=tuple(x for x in goal.bindings if x.name not in cleared))
        attempts = islice(_Condition.of(rest, definitions).attempts(), 2)
        fewer = await probe.after(f"clear {' '.join(cleared)}")
        if fewer and (found := await _first_of(fewer, attempts, labels, seconds / 2)):
            is_omega = found.tactics == ARITHMETIC
            return found if is_omega else replace(found, cleared=cleared)
    return await _first_of(probe, _Condition.of(goal, definitions).attempts(), labels, seconds)


async def _first_of(
    probe: Probe, attempts: Iterable[Sequence[str]], labels: Collection[str], seconds: float
) -> Shown | None:
    """Steps that change nothing are left out."""
    for *openings, last in attempts:
        reached, taken = probe, list[str]()
        for step in openings:
            if after := await reached.after(step, seconds):
                taken.append(step)
                if (reached := after).goals < probe.goals:
                    break
        else:
            taken.append(last)
        tactics = "\n".join(taken)
        is_closed = reached.goals < probe.goals
        # A term of `simp` can take much longer to print than to find.
        term = await _term_by(probe, tactics, seconds / 2 if is_closed else seconds)
        if term is None and not is_closed:
            continue
        if not term or "⋯" in term:
            return Shown(tactics, frozenset(labels))
        # Lean warns of each rule that `simp` has not used.
        idle = [
            x for x in given_to("simp_all", tactics) if x[0] != "-" and constant_in(x) not in term
        ]
        if idle and await _term_by(
            probe, fewer := withheld_from("simp_all", idle, tactics), seconds
        ):
            tactics = fewer
        return Shown(tactics, frozenset(x for x in labels if mentions(term, x)))
    return None


async def _term_by(probe: Probe, tactics: str, seconds: float) -> str | None:
    """The proof of the first goal as Lean prints it, if the tactics close that."""
    closed = await probe.after(f"show_term\n{indent(tactics, '  ')}", seconds)
    return " ".join(closed.notes) if closed and closed.goals < probe.goals else None


@dataclass(frozen=True)
class _Condition:
    goal: PrintedGoal
    facts: str
    target: str
    own: list[str]
    """The user's definitions that it names."""

    @classmethod
    def of(cls, goal: PrintedGoal, definitions: Sequence[str]) -> "_Condition":
        values = {x.name: f"({x.value})" for x in goal.bindings if x.value}
        target = substituted(substituted(goal.target, values), values)
        # A fact that is a definition by name is the precondition, which the program takes as it is.
        kept = [x for x in goal.bindings if "✝" in x.name or x.type.split()[0] not in definitions]
        facts = " ".join(f"{x.type} {x.value or ''}" for x in kept)
        words = f"{facts} {target}".replace(".", " ")
        own = [name for name in definitions if mentions(words, name.rpartition(".")[2])]
        return cls(goal, facts, target, own)

    @property
    def text(self) -> str:
        return f"{self.facts} {self.target}"

    @property
    def is_exit(self) -> bool:
        return any(x.name == "run" for x in self.goal.bindings)

    @property
    def grind(self) -> str:
        if "∀" not in self.facts:
            return "grind"
        is_shifted = _SHIFTED.search(self.facts)
        is_linear = not re.search(" [*^] ", self.text)
        return f"grind{' -ring' * bool(is_shifted and is_linear)} (genLocal := 2)"

    def attempts(self) -> Iterator[list[str]]:
        """`grind` is slow on `xs[i]!` after a write, and `simp` is blind to witnesses."""
        text, own = self.text, self.own
        fields = {*re.findall(r"(?<=[\w)✝])\.([A-Za-z]\w*)", self.target)}
        yield [ARITHMETIC]
        if "]!" in self.target and fields <= _BY_POSITION:
            # Without the library's rules `xs[i]!` is just a function, and `grind` is much faster.
            is_mixed = bool(re.search(r"\w\](?![!?])", text))
            opening = ["simp only [← getElem!_pos] at *"] * is_mixed
            grind = self.grind if "∃" in self.facts or _SHIFTED.search(self.facts) else "grind"
            yield [*opening, listing(f"{grind} only", _READS * (".set! " in text))]
        steps, rules = [*self._openings()], called_for(self.target, BEFORE_GRIND)
        hints = called_for(text, FOR_CONDITIONS)
        if not self.is_exit and re.search(r"^∀ \((\w+) :.*\btake \1\b", self.target):
            hints.append("List.take_succ_eq_append_getElem")
        has_values = any(x.value for x in self.goal.bindings)
        kept_apart = ["-List.take_append_getElem"] * (_ONE_MORE in steps)
        simp = listing("simp_all" + " +zetaDelta" * has_values, [*own, *rules, *kept_apart])
        by_simp = [*steps, simp, listing(self.grind, hints)]
        by_grind = [*steps, listing(self.grind, [*own, *hints])]
        yield from [by_simp, by_grind] if rules else [by_grind, by_simp]
        if "∈" in text and re.search(r"[\w)]\[[^\]]", text):
            members = listing("simp_all", [*own, *_MEMBERS_BY_POSITION])
            yield [*steps, members, "simp only [← getElem!_pos] at *", self.grind]
        yield from self._for_products()
        if self.is_exit and re.match(r"(?:\S+|\(.*\))\.toList = ", self.target):
            reads = listing("simp_all", [*own, *rules, "List.getElem_append"])
            yield ["subst run", f"apply List.ext_getElem <;> {reads} <;> {self.grind}"]
        facts = [*missing_facts(self.goal)] * self.is_exit
        if self.is_exit and (facts or re.search(r"\b(?:match|if) ", self.target)):
            last = "grind" if facts else self.grind
            simp = listing("simp_all", ["Id.run"] * (").run" in self.target))
            yield [*steps, *facts, f"(repeat' split) <;> {simp} <;> {last}"]

    def _openings(self) -> Iterator[str]:
        facts, target = self.facts, self.target
        if self.is_exit and re.search(r"\bmatch\b", target):
            yield "subst run"
            yield "simp only [Id.run_pure]" if ").run" in facts else "dsimp only"
        if pairing := re.search(r"\.(zip|zipIdx)\b[^\[]*\[", self.text):
            yield f"simp only [List.getElem_{pairing[1]}] at *"
        if re.search(r"\b(?:take|range) \(\S+ \+ 1 - 1\)", target):
            yield "rw [Nat.sub_add_comm (by omega)]"
            target = target.replace(" + 1 - 1)", "-1 + 1)")
        if re.search(r"\brange \(\S+ \+ 1\)", target):
            yield "rw [List.range_succ]"
        if (last := _BY_SUCCESSOR.match(target)) and f"take ({last[1]} + 1)" in target:
            yield "rw [Nat.forall_lt_succ_right]"
        if re.search(r"\btake \(\S+ \+ 1\)", target):
            yield _ONE_MORE
        elif self.is_exit and re.search(r"\btake\b", facts):
            yield "simp (disch := grind) only [List.take_of_length_le] at *"
        suffixes = [x.name for x in self.goal.bindings if "drop " in x.type and "✝" not in x.name]
        if suffixes and re.search(r"\bdrop \(\S+ \+ 1\)", target):
            yield f"rw [List.drop_eq_getElem_cons (by grind)] at {' '.join(suffixes)}"
        elif self.is_exit and re.search(r"\bdrop\b", facts):
            yield "simp (disch := grind) only [List.drop_of_length_le] at *"
        if re.search(r"\bextract 0 \(\S+ \+ 1\)", target):
            yield "rw [Array.extract_succ_right (by omega) (by grind)]"
        if re.search(r"range' \S+ \(\S+ \+ 1\)", target):
            yield "rw [List.range'_1_concat]"
        if re.search(r"\bcount .*\.set! .*\.set! ", target):
            yield _SWAP
        for read, whole in dict.fromkeys(_CHECKED_READ.findall(facts)):
            if self.is_exit and f"∈ {whole} →" in target:
                yield f"have : {read} ∈ {whole} := by grind"
        if target.startswith("∃") and re.search(r"\](?![!?])", target):
            # The witness has to be found among terms of the same form.
            rules = ["Array.getElem_toList"] * (".toList[" in target)
            yield listing("simp only", [*rules, "← getElem!_pos"])

    def _for_products(self) -> Iterator[list[str]]:
        """`grind` cannot multiply out `i - 1`, nor a quotient."""
        if not re.search(r"\) \* |\* \(| \^ ", self.text):
            return
        numbers = [x.name for x in self.goal.bindings if is_natural(x.type)]
        lessened = _PREDECESSOR.findall(f"{self.target} {self.facts}")
        for name in [x for x in lessened if x in numbers][:1]:
            opening, x = self._named(name)
            cases = f"rcases {x} with _ | _ | {x} <;> simp_all [Nat.mul_add] <;> grind"
            yield [*opening, cases]
        for name, divisor in re.findall(r"(\S+) / (\d+) \* ", self.target)[:1]:
            opening, x = self._named(name.lstrip("("))
            yield [*opening, f"have := Nat.div_add_mod {x} {divisor}", "grind"]

    def _named(self, name: str) -> tuple[list[str], str]:
        """`fun_induction` leaves the variables without names."""
        hidden = [x.name for x in self.goal.bindings if "✝" in x.name]
        if name not in hidden:
            return [], name
        new = name.partition("✝")[0]
        return [f"rename_i {new}{' _' * (len(hidden) - hidden.index(name) - 1)}"], new
