"""Finds out what works on this machine, by using it, and what would mend the rest."""

import tempfile
from pathlib import Path

from pydantic import BaseModel

from agent.configuration import project_file, user_file
from agent.errors import AgentError
from agent.failure import plain_errors
from agent.models.sampler import open_sampler
from agent.provers import BACK_ENDS
from agent.provers.back_end import BackEnd
from agent.provers.interface import Announce
from agent.record.folder import RunFolder
from agent.record.result import Status
from agent.settings import Settings
from agent.solving.provers import open_provers
from agent.solving.run import solve_files


class Finding(BaseModel):
    name: str
    ok: bool = False
    facts: dict[str, str] = {}
    problem: str | None = None
    """With its remedy."""

    def text(self) -> str:
        lines = [f"{self.name}: {'works' if self.ok else 'not available'}"]
        lines += [f"  {name}: {fact}" for name, fact in self.facts.items()]
        return "\n".join(lines + [f"  {line}" for line in (self.problem or "").splitlines()])


class Diagnosis(BaseModel):
    version: int = 1
    ok: bool
    """Some prover works, and so does the model if one is named."""
    provers: list[Finding]
    model: Finding | None
    settings_files: list[str]

    def text(self) -> str:
        model = self.model.text() if self.model else "model: none named (--model names one)"
        files = ", ".join(self.settings_files) or f"no file (yours would be {user_file()})"
        return "\n".join([*(prover.text() for prover in self.provers), model, f"settings: {files}"])


async def diagnose(settings: Settings, announce: Announce) -> Diagnosis:
    with tempfile.TemporaryDirectory(prefix="proof-agent-") as scratch:
        provers = [await _try_prover(back_end, Path(scratch), announce) for back_end in BACK_ENDS]
        model = await _try_model(settings, Path(scratch), announce) if settings.model else None
    return Diagnosis(
        ok=any(prover.ok for prover in provers) and (model is None or model.ok),
        provers=provers,
        model=model,
        settings_files=[str(f) for f in (project_file(None), user_file()) if f and f.is_file()],
    )


async def _try_prover(back_end: BackEnd, scratch: Path, announce: Announce) -> Finding:
    name, lemma = back_end.language.name, scratch / f"Lemma{back_end.language.suffix}"
    finding = Finding(name=name)
    lemma.write_bytes((back_end.templates / lemma.name).read_bytes())
    _pin_as_here(back_end, scratch)
    settings = Settings(jobs=1, reuse=False, runs_dir=lemma.parent)
    try:
        announce(f"Trying {back_end.find()}")
        with plain_errors():
            async with open_provers(settings, announce) as provers:
                finding.facts = {**await (await provers.for_file(lemma)).about(scratch)}
                result = await solve_files([lemma], settings, provers)
    except AgentError as error:
        finding.problem = str(error)
        return finding
    finding.ok = [theorem.status for theorem in result.theorems] == [Status.PROVED]
    if finding.ok:
        finding.facts["a small lemma"] = f"proved in {result.seconds:.1f} s"
    else:
        said = [t.message for t in result.theorems] + [f.message for f in result.files[0].faults]
        finding.problem = (
            f"It does not prove a small lemma: {'; '.join(filter(None, said))}\n"
            f"`python -m agent setup {name}` installs a release that we know."
        )
    return finding


def _pin_as_here(back_end: BackEnd, scratch: Path) -> None:
    """The lemma is to be proved by the release that the user's own files would get."""
    if name := back_end.release_file:
        files = (folder / name for folder in (Path.cwd(), *Path.cwd().parents))
        if pin := next((file for file in files if file.is_file()), None):
            (scratch / name).symlink_to(pin)


async def _try_model(settings: Settings, scratch: Path, announce: Announce) -> Finding:
    """Opening a model greets its server, which costs nothing."""
    finding = Finding(name="model", facts={"name": settings.model or ""})
    try:
        with plain_errors():
            async with open_sampler(settings, RunFolder(scratch), announce):
                finding.ok = True
    except AgentError as error:
        finding.problem = str(error)
    return finding
