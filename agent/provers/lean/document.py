"""Wires the session, syntax and advisor of an open Lean file."""

from dataclasses import replace
from functools import partial

from agent.provers.interface import Document
from agent.provers.lean.automation.advisor import LeanAdvisor
from agent.provers.lean.automation.guide import LeanGuide
from agent.provers.lean.automation.revisions import LeanReviser
from agent.provers.lean.automation.terms import LeanTerms
from agent.provers.lean.checking.overrun import unless_overrun
from agent.provers.lean.checking.scan import Scan
from agent.provers.lean.checking.seats import seat_of
from agent.provers.lean.checking.sites import target_of
from agent.provers.lean.process.stepper import Stepper
from agent.provers.lean.session import LeanSession
from agent.provers.lean.syntax.fence import refusal
from agent.provers.lean.syntax.helper_syntax import LeanHelpers
from agent.provers.lean.syntax.keywords import COMMAND_WORDS
from agent.provers.lean.syntax.language import LANGUAGE
from agent.provers.lean.syntax.proofs import LeanSyntax
from agent.provers.runaway import unless_runaway


def document_of(scan: Scan, stepper: Stepper, *, trust_compiler: bool) -> Document:
    source, header = scan.source, scan.context.header
    found = [target_of(source, unproved) for unproved in scan.unproved]
    seated = (replace(t, seat=seat_of(source.text, scan.commands, t)) for t, _ in found)
    closed = (unless_runaway(t, source, LANGUAGE.enclosed, COMMAND_WORDS) for t in seated)
    targets = tuple(unless_overrun(t, source) for t in closed)
    edits = {
        site.state: place.edit
        for target, places in found
        for site, place in zip(target.sites, places, strict=True)
    }
    fence = partial(refusal, trust_compiler=trust_compiler)
    session = LeanSession(stepper, scan.ledger, source, header, fence)
    advisor = LeanAdvisor(
        stepper, scan.ledger, fence, source.text, (s for t in targets for s in t.sites)
    )
    syntax = LeanSyntax(fence, edits)
    helpers = LeanHelpers(source.text, fence, session)
    release = f"Lean {scan.context.imports.toolchain.version}"
    parts = session, syntax, advisor, helpers, LeanGuide(source.text, release, stepper, helpers)
    terms = LeanTerms(stepper, helpers, targets)
    document = Document(source, LANGUAGE, header, targets, scan.examination, *parts, terms)
    return replace(document, reviser=LeanReviser(stepper, fence))
