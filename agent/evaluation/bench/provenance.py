"""What a result was measured with."""

import shutil
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

from agent import launcher
from agent.evaluation.bench.experiment import Experiment
from agent.provers.interface import digest
from agent.source import Source
from agent.tools.prompting.prompts import templates, whole_proof_prompt


class Provenance(BaseModel):
    release: str
    commit: str | None
    """Of this program, where it runs from a clone. `-dirty` marks uncommitted changes."""
    prompts: dict[str, str]
    """The whole-proof template of each policy, if there is a model."""
    templates: dict[str, str]
    """A digest of each template and example file, if there is a model."""


async def provenance(experiment: Experiment) -> Provenance:
    prompts, texts = {}, {}
    if experiment.settings.model:
        prompts = {p: whole_proof_prompt(experiment.settings_of(p)) for p in experiment.policies}
        environment = templates()
        assert environment.loader is not None
        for name in environment.list_templates():
            texts[name] = environment.loader.get_source(environment, name)[0]
        texts |= {p: Source.read(Path(p)).text for p in prompts.values() if p.endswith(".jinja")}
    return Provenance(
        release=version("proof-agent"),
        commit=await _commit(),
        prompts=prompts,
        templates={name: digest(text)[:12] for name, text in texts.items()},
    )


async def _commit() -> str | None:
    clone = Path(__file__).parents[3]
    if not (clone / ".git").exists() or not shutil.which("git"):
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    described = await launcher.run(command, cwd=clone)
    return None if described.returncode else described.stdout.strip()
