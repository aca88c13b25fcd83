"""The toy's side of `upgrade`. What it suggests for a word is scripted in `ADVICE`."""

import re

from agent.provers.upgrader import Change, Complaint, Suggestion
from agent.source import Edit, Source
from tests.toy.checking import read

ADVICE = {}
"""For a word: the basis of a suggestion, and the words to put in its place."""
CHECKED = []


def _lines(source):
    return [match.span() for match in re.finditer(r"(?m)^.*$", source.text)]


class ToyUpgrader:
    def __init__(self, project):
        self.project = project

    async def configuration(self):
        return {}

    async def files(self):
        return self.project.files

    async def build(self):
        said = [c for file in self.project.files for c in self._said(Source.read(file))]
        return next((c.message for c in said if c.breaks), None)

    async def complaints(self, source, within=()):
        CHECKED.append(source)
        return self._said(source)

    def made_so_far(self, source):
        return ()

    def _said(self, source):
        examination, lines = read(source)[1], _lines(source)
        errors = [(fault.line, fault.message, False) for fault in examination.faults]
        errors += [(d.line, d.error, True) for d in examination.declarations if d.error]
        return [
            Complaint(lines[n - 1][0], message, message, lines[n - 1], in_proof=in_proof)
            for n, message, in_proof in errors
        ] + [
            Complaint(span[0], "deprecated", "deprecated", span, breaks=False)
            for span in lines
            if "deprecated" in source.text[slice(*span)]
        ]

    async def suggestions(self, source, complaints):
        return [
            Suggestion(
                place,
                ADVICE[word[0]][0],
                [
                    Change((Edit(*word.span(), new),), f"{word[0]} is now {new}", new)
                    for new in ADVICE[word[0]][1:]
                ],
            )
            for place in {complaint.place: None for complaint in complaints}
            for word in re.compile(r"\w+").finditer(source.text, *place)
            if word[0] in ADVICE
        ]

    async def stand_in(self, source):
        broken = [c.place for c in self._said(source) if c.breaks]
        return source.patched(Edit(*place, "") for place in broken)
