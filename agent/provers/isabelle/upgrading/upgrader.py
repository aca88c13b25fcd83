"""Isabelle's side of `upgrade`."""

import re
import secrets
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent.errors import BadInput
from agent.provers.interface import Announce, encoding_faults
from agent.provers.isabelle.checking.blockage import Blockage
from agent.provers.isabelle.prover import Isabelle
from agent.provers.isabelle.setup.project import loaded_by
from agent.provers.isabelle.setup.roots import Session, TheoryGroup, session_holding, sessions_under
from agent.provers.isabelle.setup.toolchain import Toolchain
from agent.provers.isabelle.syntax.header import Word, read_header
from agent.provers.isabelle.syntax.lexer import masked
from agent.provers.isabelle.upgrading.build import Stalled, build
from agent.provers.isabelle.upgrading.guesses import GUESS_IS_GONE
from agent.provers.isabelle.upgrading.heaps import PREFIX, use_small_heaps
from agent.provers.isabelle.upgrading.memory import Memory
from agent.provers.isabelle.upgrading.news import News
from agent.provers.isabelle.upgrading.old_ml import OldML
from agent.provers.isabelle.upgrading.old_syntax import old_syntax
from agent.provers.isabelle.upgrading.proofs import first_failing
from agent.provers.isabelle.upgrading.records import UNKNOWN, Records
from agent.provers.isabelle.upgrading.runner import Runner
from agent.provers.isabelle.upgrading.sessions import Layout
from agent.provers.isabelle.upgrading.steps import change_of, read_steps, with_guesses_as_claims
from agent.provers.isabelle.upgrading.walk import UNFINISHED, Place, Walk
from agent.provers.patience import SLOW_SECONDS
from agent.provers.upgrader import Basis, Change, Complaint, Project, Suggestion, moved
from agent.settings import Settings
from agent.source import Edit, Source

_SECONDS_A_LINE = 0.03
"""Of a first build, before it is taken to loop. A typical one takes a third of that."""


@dataclass(frozen=True)
class _Findings:
    complaints: Sequence[Complaint] = ()
    suggestions: Sequence[Suggestion] = ()
    holes: Sequence[Edit] = ()
    """In place of the proofs that fail."""


@dataclass
class IsabelleUpgrader:
    project: Project
    prover: Isabelle
    toolchain: Toolchain
    settings: Settings
    announce: Announce
    _news: News = field(init=False)
    _memory: Memory = field(default_factory=Memory)
    _blockages: dict[Path, Blockage] = field(default_factory=dict)
    _found: dict[Source, _Findings] = field(default_factory=dict)
    """A file's imports are settled before it is asked about, so its text is all that counts."""
    _undecided: Mapping[Path, Sequence[str]] = field(default_factory=dict)
    _last: Walk | None = None
    _is_first: bool = False
    """The next build is of the project as it was found."""

    def __post_init__(self) -> None:
        news = self.toolchain.home / "NEWS"
        self._news = News(news.read_text("utf-8") if news.is_file() else "")

    async def configuration(self) -> Mapping[Path, Sequence[Change]]:
        layout = self._layout()
        roots = {session.root / "ROOT" for session in layout.own if session.entry}
        sources = [Source.read(file) for file in [*roots, *self._asked(layout)]]
        loaded = {file for source in sources for file, _ in loaded_by(source)}
        programs = [f for f in loaded if f.suffix == ".ML" and f.is_relative_to(self.project.root)]
        sources += map(Source.read, programs)
        ml = OldML(self.toolchain.home, self._news, layout.texts())
        found = {}
        for source in sources:
            changes = found[source.path] = [*layout.changes[source.path], *ml.changes(source)]
            if source.path not in programs:
                changes += old_syntax(source.text, self._news)
        self._is_first = not any(found.values())
        return {file: changes for file, changes in found.items() if changes}

    async def files(self) -> Sequence[Path]:
        layout = self._layout()
        if not (self.project.whole or layout.theories.keys() & {*self.project.named}):
            raise BadInput(f"No session of {self.project.original} has one of the theories.")
        self._undecided = layout.undecided
        for heap in () if self.settings.session else use_small_heaps(layout, self.toolchain.heaps):
            self.announce(
                f"{heap.replaces} is not built, so a heap of the {len(heap.theories)} theories "
                "that the project imports from it takes its place."
            )
        files = self._asked(layout)
        self._memory.texts = [Source.read(file).text for file in files]
        self._memory.theories = {file.stem for file in files}
        return files

    async def build(self) -> str | None:
        layout = self._layout()
        sources = [Source.read(file) for file in self._asked(layout)]
        is_first, self._is_first = self._is_first, False
        for source in sources:
            if faults := encoding_faults(source, "Isabelle"):
                return f"{source.path}: {faults[0].message}."
        if is_first and any(map(self._is_surely_broken, sources)):
            return "It has words that this release does not know."
        patience = _patience(layout.own, sources) if is_first else None
        holders = [*dict.fromkeys(layout.theories[source.path] for source in sources)]
        with self._root_of(layout) as root:
            names = [session.name for session in (layout.own if self.project.whole else holders)]
            folders = [*dict.fromkeys([*self._folders(), *root])]
            try:
                errors = await build(
                    self.toolchain.program, folders, names, self.announce, patience
                )
            except Stalled:
                return f"The build printed nothing for {patience:.0f} s."
        if errors is None:
            self._found |= dict.fromkeys(sources, _Findings())
        return errors

    async def complaints(
        self, source: Source, within: Sequence[tuple[int, int]] = ()
    ) -> Sequence[Complaint]:
        if source not in self._found:
            await self._walk(source)
        return self._found[source].complaints

    async def suggestions(
        self, source: Source, complaints: Sequence[Complaint]
    ) -> Sequence[Suggestion]:
        """The walk has checked each of them, so they are as good as on record."""
        return self._found[source].suggestions

    def made_so_far(self, source: Source) -> Sequence[Change]:
        places = self._last.places if self._last and self._last.source == source else ()
        steps = (step for place in places for step in place.step.walk())
        return [*filter(None, (change_of(source.text, step) for step in steps))]

    async def stand_in(self, source: Source) -> Source | None:
        """The prover leaves out the broken commands of an import by itself. It would hole a
        failing proof too, but only after waiting for one that loops."""
        return source.patched(self._found.get(source, _Findings()).holes)

    def _is_surely_broken(self, source: Source) -> bool:
        """A mistake costs a walk, and no result."""
        text = source.text
        if "hide_lams" in text and "hide_lams" in masked(text):
            return self._news.renames("hide_lams")
        guesses = "guess" in text and with_guesses_as_claims(text) != text
        has_theory = any("Pure-ex.Guess" in text for text in self._memory.texts)
        return guesses and not has_theory and bool(self._news.cite(GUESS_IS_GONE))

    async def _walk(self, source: Source) -> None:
        header = read_header(source)
        if candidates := self._undecided.get(source.path):
            raise BadInput(f"An import is gone. It may be {' or '.join(candidates)}.")
        limit = self.settings.check_timeout or SLOW_SECONDS
        async with self.prover.stepper(source, header) as (stepper, imports):
            blockage = Blockage()
            for theory in (*imports.project.built, *imports.project.theories):
                blockage.places |= self._blockages.get(theory.source.path, Blockage()).places
            records = Records(self._news, Runner(stepper, limit), self._memory, blockage)
            limits = self.settings.timeout, self.settings.check_limit
            walk = Walk(source, records, *limits, _citable(source))
            self._last = walk
            commands = await stepper.commands(with_guesses_as_claims(source.text))
            body = [command for command in commands if command.start >= header.end]
            ends = [index for index, command in enumerate(body) if command.name == "end"]
            steps = read_steps(source.text, body[: max(ends, default=len(body))])
            await walk.through(header.end, steps)
        self._blockages[source.path] = blockage
        self._keep(source, walk.places)

    def _keep(self, source: Source, places: Sequence[Place]) -> None:
        """What was found in this text, and what remains once it is mended."""
        complaints, suggestions, left, proofs = [], [], [], []
        for place in places:
            steps = [*place.step.walk()]
            span = steps[0].command.start, steps[-1].command.end
            complaints.append(_complaint(span[0], place.error, span, place.in_proof))
            for change in filter(None, (change_of(source.text, step) for step in steps)):
                suggestions.append(Suggestion(span, Basis.RECORD, [change]))
            if (step := first_failing([place.step])) and step.failure:
                in_proof = step is not place.step and not step.command.is_remark
                in_proof |= step.failure.message == UNFINISHED
                in_proof &= not place.step.is_schematic
                complaint = _complaint(step.command.start, step.failure.message, span, in_proof)
                if place.needs:
                    cause = f"it needs {place.needs}, which is broken"
                    left.append(replace(complaint, cause=cause, in_proof=False))
                else:
                    left.append(replace(complaint, candidates=(*step.failure.candidates,)))
                proofs += [(steps[1].command.start, span[1])] if in_proof and steps[1:] else []
        edits = [edit for suggestion in suggestions for edit in suggestion.changes[0].edits]
        self._found[source] = _Findings(complaints, suggestions)
        holes = [Edit(*moved(proof, edits), "sorry") for proof in proofs]
        self._found[source.patched(edits)] = _Findings([_moved(c, edits) for c in left], (), holes)

    def _layout(self) -> Layout:
        """Of the working copy as it is saved."""
        root = self.project.root
        declared = (session for session in sessions_under([root]) if session.root == root)
        own = [session for session in declared if not session.name.startswith(PREFIX)]
        others = [*sessions_under([*self._folders(), *self.toolchain.components])]
        if not own:
            names = [Word(f'"{file.with_suffix("")}"', 0, 0) for file in self.project.files]
            name = f"Upgrade_{secrets.token_hex(4)}"
            parent = self.settings.session or "HOL"
            own = [Session(name, root, "", [root], parent, groups=[TheoryGroup(words=names)])]
        return Layout(own, others, self.toolchain.home, self._news).survey()

    def _asked(self, layout: Layout) -> list[Path]:
        """A build takes whole sessions, so a named file brings all of its own."""
        named = {layout.theories.get(file) for file in self.project.named}
        is_all = self.project.whole or len(layout.own) == 1
        needed = {name for session in named if session for name in layout.beneath(session)}
        # A ROOT file may name a folder that is only linked into the copy, and so is not ours.
        copy = self.project.root.parents[len(self.project.original.parts) - 2]
        ours = {file: s for file, s in layout.theories.items() if file.is_relative_to(copy)}
        return [file for file, session in ours.items() if is_all or session.name in needed]

    def _folders(self) -> list[Path]:
        root = self.project.root
        above = [folder for folder in root.parents if (folder / "ROOTS").is_file()]
        return [*self.settings.session_dirs, *above, *([root] if (root / "ROOT").is_file() else [])]

    @contextmanager
    def _root_of(self, layout: Layout) -> Iterator[list[Path]]:
        """Loose theories get a session for as long as their build takes."""
        session = layout.own[0]
        if session.entry:
            yield []
            return
        folders = {file.parent for file in layout.theories} - {session.root}
        sections = {
            "sessions": [*layout.needs[session.name]],
            "directories": sorted(map(str, folders)),
            "theories": [file.stem for file in layout.theories],
        }
        lines = [f'session {session.name} in "{session.root}" = "{session.parent}" +']
        lines.append("options [quick_and_dirty]")  # No ROOT file forbids the author's holes.
        lines += [
            " ".join([key, *(f'"{n}"' for n in names)]) for key, names in sections.items() if names
        ]
        with tempfile.TemporaryDirectory(prefix="proof-agent-") as folder:
            Path(folder, "ROOT").write_text("\n".join(lines), "utf-8")
            try:
                yield [Path(folder)]
            finally:
                for log in self.toolchain.user_heaps.glob(f"*/log/{session.name}*"):
                    with suppress(OSError):
                        log.unlink()


def _patience(sessions: Sequence[Session], sources: Sequence[Source]) -> float:
    """A session's own time-out tells what its author expects: a small part of that."""
    options = " ".join(option for session in sessions for option in session.options)
    stated = (int(seconds) / 5 for seconds in re.findall(r"\btimeout=(\d+)", options))
    lines = sum(source.text.count("\n") for source in sources)
    return max([2 * SLOW_SECONDS + lines * _SECONDS_A_LINE, *stated])


def _citable(source: Source) -> set[str]:
    """The entries of its session's bibliography."""
    session = session_holding(source.path.parent)
    files = session.folders[0].rglob("*.bib") if session else ()
    texts = (file.read_text(errors="replace") for file in files)
    return {key for text in texts for key in re.findall(r"@\w+\s*[{(]\s*([^,\s]+)\s*,", text)}


def _complaint(offset: int, message: str, place: tuple[int, int], in_proof: bool) -> Complaint:
    cause = re.split(r"[:\n(]", message)[0].strip()
    cause = cause[:1].lower() + cause[1:]
    if unknown := UNKNOWN.search(message):
        cause = f"unknown {unknown[1]} `{unknown[2]}`"
    return Complaint(offset, message, cause, place, in_proof=in_proof)


def _moved(complaint: Complaint, edits: Sequence[Edit]) -> Complaint:
    offset, _ = moved((complaint.offset, complaint.offset), edits)
    return replace(complaint, offset=offset, place=moved(complaint.place, edits))
