"""Builds the imports of a file outside the user's tree, where their own build lacks them."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from agent.errors import BadInput
from agent.provers.interface import Announce
from agent.provers.lean.setup import lake
from agent.provers.lean.setup.copied import CopiedProject
from agent.provers.lean.setup.dependencies import sources_under
from agent.provers.lean.setup.modules import foreign, imports_of
from agent.provers.lean.setup.project import Projects, root_of
from agent.provers.lean.upgrading.builder import Builder
from agent.provers.lean.upgrading.stand_in import stand_in
from agent.settings import Settings
from agent.source import Source


@asynccontextmanager
async def imports_built(
    source: Source,
    seen: Mapping[Path, Source],
    projects: Projects,
    settings: Settings,
    announce: Announce,
) -> AsyncIterator[None]:
    """Only a file in `seen` gets a stand-in: the run reports its errors, and so cannot exit 0."""
    root = root_of(source.path)
    toolchain = await projects.toolchain(root) if root else None
    modules = foreign(toolchain, imports_of(source.text)) if toolchain else []
    if not (root and toolchain and modules) or await lake.is_built(toolchain, root, modules):
        yield
        return
    announce(f"Building the imports of {source.path} outside the project")
    copy, root = projects.working_copy(), root.resolve()
    copied = await CopiedProject.of(
        toolchain, copy.take(root, {".git", ".lake", settings.runs_dir.resolve()}), root
    )
    texts = {path: seen.get(path) or Source.read(path) for path in sources_under(source)}
    await copied.build_packages(
        (name for text in (source, *texts.values()) for name in imports_of(text.text)), announce
    )
    holed = {path: Source(copy.of(path), seen[path].saved) for path in texts.keys() & seen.keys()}
    for text in holed.values():
        projects.stand_ins.get(text, text).write(text.path)
    if errors := await lake.build(toolchain, copied.root, modules):
        builder = Builder(toolchain, copied.root, copied, settings)
        # `seen` is in import order.
        for text in (holed[path] for path in seen if path in holed):
            if text not in projects.stand_ins:
                projects.stand_ins[text] = await stand_in(text, builder) or text
                projects.stand_ins[text].write(text.path)
        errors = await lake.build(toolchain, copied.root, modules)
    if errors:
        raise BadInput(f"An import of {source.path} does not build:\n{copy.in_users_words(errors)}")
    with projects.seeing_copy(source.path):
        yield
