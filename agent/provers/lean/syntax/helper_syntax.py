"""Reads and writes the helpers of one Lean file's targets."""

import os
import re
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from agent.provers.answers import asked_among
from agent.provers.helper import Helper, Proposal, left_out_note
from agent.provers.interface import Advanced, Session, Target
from agent.provers.lean.syntax.answers import stated
from agent.provers.lean.syntax.declarations import Declared, declared_in
from agent.provers.lean.syntax.fence import Fence, cleaned
from agent.provers.lean.syntax.helper_fence import helper_refusal, is_plain_comment
from agent.provers.lean.syntax.keywords import THEOREMS
from agent.provers.outline import Step

_HELPERS = ("theorem", "lemma", "def", "abbrev")
_NEEDLESS = ("inline", "reducible", "expose", "specialize")
_QUESTION_SECONDS = 10
_MOST_OPENS = 8


@dataclass(frozen=True)
class LeanHelpers:
    text: str
    fence: Fence
    session: Session

    async def read(self, code: str, target: Target) -> Proposal | None:
        commands = [*declared_in(textwrap.dedent(cleaned(code)))]
        found = asked_among(
            commands,
            lambda d: d.keyword in THEOREMS,
            lambda d: f".{target.name}".endswith(f".{d.name}"),
        )
        if not found or not (parts := stated(found[0].text)) or not parts[1]:
            return None
        theorem, above = found
        file = " ".join(self.text.split())
        lines = dict.fromkeys(line for d in (*above, theorem) for line in d.context)
        new = [line for line in lines if line not in file]
        # Models open namespaces by habit, also those that these imports lack.
        opens = [line for line in new if line.startswith("open")]
        opens = [x for x in opens[:_MOST_OPENS] if await self._runs(target, f"{x} in skip")]
        new = [line for line in new if line in opens or not line.startswith("open")]
        old = {*map(_identity, declared_in(self.text[: target.seat.start if target.seat else 0]))}
        helpers = [
            self._helper(d, theorem.namespace, new)
            for d in above
            if d.keyword in _HELPERS
            and d.name not in ("", theorem.name)
            and _identity(d) not in old
        ]
        left_out = [
            left_out_note(d.text)
            for d in above
            if d.keyword not in (*_HELPERS, "example", "universe")
            and not d.keyword.startswith("#")
            and " ".join(d.text.split()) not in file
        ]
        opened = "".join(f"{line} in\n" for line in opens if line in theorem.context)
        proof = opened + textwrap.indent(parts[1], "  " if opened else "")
        return Proposal(proof, (*helpers,), (*left_out,))

    def declared(self, text: str) -> Sequence[Helper]:
        found = (d for d in declared_in(text) if d.keyword in _HELPERS and d.name)
        return [self._helper(d, d.namespace, ()) for d in found]

    def _helper(self, d: Declared, namespace: Sequence[str], context: Collection[str]) -> Helper:
        """As it is written in `namespace`, with those of its scope's lines that are `context`."""
        shared = len(os.path.commonprefix([d.namespace, (*namespace,)]))
        name = ".".join([*d.namespace[shared:], d.name])
        name = d.name if d.name.startswith("_root_.") else name
        # `lemma` is a keyword only in some imports.
        keyword = "theorem" if d.keyword == "lemma" and "\nlemma " not in self.text else d.keyword
        head = rf"{d.keyword} +{re.escape(d.name)}"
        text = re.sub(head, lambda _: f"{keyword} {name}", d.text, count=1)
        parts = stated(text) if d.keyword in THEOREMS else None
        attributes = (" ".join(a.split()).removeprefix("local ") for a in d.attributes.split(","))
        lines = [f"{line} in" for line in d.context if line in context]
        lines += [d.comment] if is_plain_comment(d.comment, self.fence) else []
        return Helper(
            (name,),
            text,
            parts[0] if parts else "",
            ", ".join(a for a in attributes if a and a not in _NEEDLESS),
            "".join(f"{line}\n" for line in lines),
        )

    def lemma(self, name: str, claim: str, proof: str | None = None) -> Helper:
        return self.with_proof(Helper((name,), "", f"theorem {name} : {claim}"), proof)

    def with_proof(self, lemma: Helper, proof: str | None) -> Helper:
        body = textwrap.indent(proof or "sorry", "  ")
        return replace(lemma, text=f"{lemma.statement} := by\n{body}")

    def proof_of(self, lemma: Helper) -> str:
        parts = stated(lemma.text)
        return parts[1] if parts else ""

    async def refusal(self, helper: Helper) -> str | None:
        return helper_refusal(helper, self.fence)

    async def is_taken(self, target: Target, helper: Helper, name: str) -> bool:
        # `@` keeps Lean from reading `Tree.size` as a field of something else.
        fact = f"have := @{name.removeprefix('_root_.')}"
        # The fact is not kept, since its universes may be undetermined.
        return await self._runs(target, f"fail_if_success fail_if_success {fact}")

    async def _runs(self, target: Target, tactic: str) -> bool:
        step = Step((tactic,), refused=self.fence(tactic))
        outcome = await self.session.step(target.sites[0].state, step, _QUESTION_SECONDS)
        return isinstance(outcome, Advanced)

    def above(self, target: Target, helpers: Sequence[Helper], written: Collection[str]) -> str:
        context = target.seat.context if target.seat else ""
        texts = [
            f"{context}{_rules(helpers[:index])}{helper.preamble}{helper.text}\n\n"
            for index, helper in enumerate(helpers)
            if helper.name not in written
        ]
        return "".join(texts) + _rules(helpers)

    def under(self, helpers: Sequence[Helper], proof: str) -> str:
        return proof


def _identity(d: Declared) -> tuple[str, ...]:
    """The same for a declaration of the file, and for its repetition in an answer."""
    parts = stated(d.text) if d.keyword in THEOREMS else None
    return ".".join([*d.namespace, d.name]), *(parts[0].split()[2:] if parts else ())


def _rules(helpers: Sequence[Helper]) -> str:
    """The lines that make them rules for the next command alone."""
    by_rule: dict[str, list[str]] = {}
    for helper in helpers:
        for rule in filter(None, helper.rule.split(", ")):
            by_rule.setdefault(rule, []).append(helper.name)
    return "".join(f"attribute [local {r}] {' '.join(names)} in\n" for r, names in by_rule.items())
