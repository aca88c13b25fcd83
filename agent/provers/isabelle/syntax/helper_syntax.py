"""Reads, fences and writes the helpers of one theory's targets."""

import re
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from agent.provers.answers import asked_among
from agent.provers.helper import Helper, Proposal, left_out_note
from agent.provers.interface import Advanced, Session, Target
from agent.provers.isabelle.syntax.answers import stated
from agent.provers.isabelle.syntax.commands import Command
from agent.provers.isabelle.syntax.declarations import NAME, Declared, declared_in
from agent.provers.isabelle.syntax.fence import refusal
from agent.provers.isabelle.syntax.keywords import DEFINITIONS, FRAME, THEOREMS
from agent.provers.isabelle.syntax.lexer import masked, quoted
from agent.provers.isabelle.syntax.proofs import IsabelleSyntax
from agent.provers.outline import Step

_HEAD = re.compile(rf"(\w+)\s*({NAME})?\s*\[([^\[\]]*)\]\s*:")
_IN_LOCALE = re.compile(r"(?<=\w)\s*\(in [\w.' ]+\)")
_RESHAPES = re.compile(
    r"(?:rule_format|symmetric|simplified|unfolded|folded|rotated|abs_def|elim_format|consumes"
    r"|case_names|OF|THEN|of|where)\b"
)
"""The attributes that change a theorem, where the others declare it as a rule."""
_RULE = re.compile(r"(?:simp|intro|elim|dest|iff|cong|split|sym|trans|arith|\w+_simps)[!?]?")
_QUESTION_SECONDS = 10


@dataclass(frozen=True)
class IsabelleHelpers:
    text: str
    syntax: IsabelleSyntax
    session: Session

    async def read(self, code: str, target: Target) -> Proposal | None:
        code = code.replace("\r\n", "\n").expandtabs(2).encode(errors="replace").decode()
        commands = [*declared_in(self.syntax.spell(code))]
        found = asked_among(
            commands, lambda d: d.keyword in THEOREMS, lambda d: d.names[:1] == (target.name,)
        )
        if not found or not (parts := stated(found[0].text)) or not parts[1]:
            return None
        _, above = found
        file = "".join(self.syntax.spell(self.text).split())
        left_out = [
            left_out_note(d.text)
            for d in above
            if d.keyword not in (*THEOREMS, *DEFINITIONS, *FRAME)
            and "".join(d.text.split()) not in file
        ]
        helpers = (h for d in above if (h := _helper(d)) and h.name != target.name)
        return Proposal(parts[1], (*helpers,), (*left_out,))

    def declared(self, text: str) -> Sequence[Helper]:
        return [*filter(None, map(_helper, declared_in(self.syntax.spell(text))))]

    def lemma(self, name: str, claim: str, proof: str | None = None) -> Helper:
        statement = self.syntax.spell(f'lemma {name}: "{claim}"')
        return self.with_proof(Helper((name,), "", statement), proof)

    def with_proof(self, lemma: Helper, proof: str | None) -> Helper:
        body = self.syntax.spell(proof or "sorry")
        body = body if body.startswith("proof") else textwrap.indent(body, "  ")
        return replace(lemma, text=f"{lemma.statement}\n{body}")

    def proof_of(self, lemma: Helper) -> str:
        parts = stated(lemma.text)
        return parts[1] if parts else ""

    async def refusal(self, helper: Helper) -> str | None:
        commands = await self.syntax.commands(helper.text)
        head = commands[0] if commands else None
        if not head or head.name not in (*THEOREMS, *DEFINITIONS) or helper.preamble:
            return "only a lemma or a definition can be a helper"
        if not helper.names or Declared(head.name, helper.text).names != helper.names:
            return "a helper needs a name"
        if not all(span.closed for span in quoted(helper.text)):
            return "it has a quote or comment left open"
        for attribute in filter(None, helper.rule.split(", ")):
            if not _RULE.fullmatch(attribute):
                return f"the attribute `{attribute}` is not allowed on a helper"
        for command in commands:
            ends_function = head.name == "function" and command.name == "termination"
            if ends_function and command.words not in ([], [helper.name]):
                return "a helper may prove only its own termination"
            if command.name == "oops":
                return "`oops` is not allowed in a helper"
            # A statement is held to the rules of a claim.
            checked = replace(command, name="have") if command is head or ends_function else command
            if reason := refusal(checked, self.syntax.trust_compiler):
                return reason
        return _in_head(head)

    async def is_taken(self, target: Target, helper: Helper, name: str) -> bool:
        questions = [f"supply {name}"]
        if not helper.statement:
            questions += [f'supply reflexive[of "CONST {name}"]', f"supply {name}_def"]
        for question in questions:
            step = Step((question,))
            outcome = await self.session.step(target.sites[0].state, step, _QUESTION_SECONDS)
            if isinstance(outcome, Advanced):
                return True
        return False

    def above(self, target: Target, helpers: Sequence[Helper], written: Collection[str]) -> str:
        texts, locale = [], target.seat.context if target.seat else ""
        for index, helper in enumerate(helpers):
            parts = stated(helper.text)
            if parts and (proof := self.under(helpers[:index], parts[1])) != parts[1]:
                helper = self.with_proof(helper, proof)
            if helper.name not in written:
                texts.append(re.sub(r"^\w+", lambda word: word[0] + locale, helper.text, count=1))
        return "".join(f"{text}\n\n" for text in texts)

    def under(self, helpers: Sequence[Helper], proof: str) -> str:
        rules = " ".join(f"{helper.name}[{helper.rule}]" for helper in helpers if helper.rule)
        line = f"supply {rules}"
        return f"{line}\n{proof}" if rules and not proof.startswith(line) else proof


def _helper(declared: Declared) -> Helper | None:
    """Without its `(in locale)`, and with the attributes that declare it taken out of its text."""
    if declared.keyword not in (*THEOREMS, *DEFINITIONS):
        return None
    text, rules = declared.text, list[str]()
    if locale := _IN_LOCALE.match(text, len(declared.keyword)):
        text = declared.keyword + text[locale.end() :]
    if declared.keyword in THEOREMS and (head := _HEAD.match(masked(text))):
        attributes = [a.strip() for a in text[slice(*head.span(3))].split(",")]
        rules = [a for a in attributes if not _RESHAPES.match(a)]
        kept = ", ".join(a for a in attributes if a not in rules)
        # A rule has to have a name, by which the proof below supplies it.
        subject = next(iter(re.findall(r"[^\W\d_]\w+", text[head.end() :])), "helper")
        name = head[2] or f"{subject}_rule"
        text = f"{head[1]} {name}{kept and f' [{kept}]'}:{text[head.end() :]}"
    names, parts = Declared(declared.keyword, text).names, stated(text)
    return Helper(names, text, parts[0] if parts else "", ", ".join(rules)) if names else None


def _in_head(head: Command) -> str | None:
    """What would reach beyond the new names: a notation, another locale, or a global rule."""
    words, is_local = head.words, False
    if head.name in DEFINITIONS:
        options = words[: words.index(")") + 1] if words[:1] == ["("] and ")" in words else []
        if not {*options} <= {"(", ")", ",", "sequential", "domintros"}:
            return f"`{' '.join(options)}` is not allowed on a helper"
        words = words[len(options) :]
    if words[:1] == ["("] or (head.name in DEFINITIONS and "(" in words):
        return "a helper may not declare a notation, or name a locale"
    for word, following in zip(words, [*words[1:], ""], strict=True):
        is_local = word != "shows" and (is_local or word in ("assumes", "defines", "notes", "if"))
        # The rules of a definition speak of its new constant alone.
        is_own = head.name in DEFINITIONS and following in ("simp", "intro")
        if word in ("[", ",") and not (is_local or is_own or _RESHAPES.match(following)):
            return f"the attribute `{following}` is not allowed there"
    return None
