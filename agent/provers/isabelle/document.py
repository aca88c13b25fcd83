"""Wires the session, syntax and advisor of an open theory."""

from dataclasses import replace
from functools import cache, partial

from agent.provers.interface import Document, Examination, Site, State
from agent.provers.isabelle.automation.advisor import IsabelleAdvisor
from agent.provers.isabelle.automation.guide import IsabelleGuide
from agent.provers.isabelle.automation.one_line import in_one_line
from agent.provers.isabelle.automation.precedents import nearest_proofs, precedents_in
from agent.provers.isabelle.automation.terms import IsabelleTerms
from agent.provers.isabelle.checking.scan import Scan
from agent.provers.isabelle.session import IsabelleSession
from agent.provers.isabelle.syntax.helper_syntax import IsabelleHelpers
from agent.provers.isabelle.syntax.keywords import COMMAND_WORDS
from agent.provers.isabelle.syntax.language import LANGUAGE
from agent.provers.isabelle.syntax.proofs import IsabelleSyntax, Place
from agent.provers.isabelle.syntax.seats import seat_of
from agent.provers.isabelle.syntax.symbols import Symbols
from agent.provers.runaway import unless_runaway


async def document_of(
    scan: Scan, examination: Examination, header: str, symbols: Symbols, trust_compiler: bool
) -> Document:
    source, stepper = scan.source, scan.stepper
    spell = symbols.spelling_of(source.text)
    places: dict[State, Place] = {}
    targets = []
    for unproved in scan.unproved:
        target, start, end = unproved.target, unproved.start, unproved.end
        if state := unproved.state:
            places[state] = Place(source.text, start, end, target.statement, unproved.abandoned)
            draft = await places[state].draft(stepper.commands)
            seat = seat_of(source.text, scan.commands, start, end)
            target = replace(target, sites=(Site(start, end, state, draft),), seat=seat)
        targets.append(unless_runaway(target, source, LANGUAGE.enclosed, COMMAND_WORDS))
    session = IsabelleSession(stepper, scan.ledger.hole_of, places.keys(), spell)
    short_proofs = cache(partial(precedents_in, scan.commands, trust_compiler))

    def precedents(state: State) -> list[str]:
        place = places.get(state)
        return nearest_proofs(short_proofs(), place.statement, place.start) if place else []

    advisor = IsabelleAdvisor(session, stepper, targets, spell, trust_compiler, precedents)
    syntax = IsabelleSyntax(stepper.commands, spell, places, trust_compiler)
    helpers = IsabelleHelpers(source.text, syntax, session)
    guide = IsabelleGuide(source.text, stepper.release, stepper, session, helpers, syntax)
    parts = session, syntax, advisor, helpers, guide, IsabelleTerms(stepper, helpers)
    return Document(
        source, LANGUAGE, header, (*targets,), examination, *parts, one_liners=in_one_line
    )
