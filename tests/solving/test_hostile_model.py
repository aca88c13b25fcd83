"""A model that answers with forgeries, and with code that would write a file."""

import sqlite3
from contextlib import closing

import pytest

from agent.provers.lean import prover as lean_prover
from agent.provers.lean.process.sandbox import can_sandbox
from agent.settings import Settings
from agent.solving.provers import open_provers
from agent.solving.run import solve_files
from agent.solving.start import STORE_NAME
from agent.source import Source
from tests.conftest import CHECK_TIMEOUT, need
from tests.scripted import scripted
from tests.tricks import isabelle, lean

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
async def unsandboxed():
    """Provers that can write, so that only the fence stands between a trick and its marker."""

    async def no():
        return False

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lean_prover, "can_sandbox", no)
        async with open_provers(Settings(jobs=1, check_timeout=CHECK_TIMEOUT), print) as provers:
            yield provers


async def answered_with(answers, provers, path, text):
    """The status of the one theorem in `text`, when the model gives these answers."""
    path.write_text(text)
    with scripted(lambda prompt, sample: f"```\n{answers[sample]}\n```") as server:
        options = {"policy": "direct", "samples": len(answers), "trust_compiler": True}
        settings = Settings(
            **server.options, **options, in_place=True, runs_dir=path.parent / "runs"
        )
        result = await solve_files([path], settings, provers)
    assert server.calls == len(answers)
    return result.theorems[0].status


def marked(tricks, folder):
    return [trick.replace("MARKER", str(folder / f"marker{n}_")) for n, trick in enumerate(tricks)]


def markers(folder):
    return {path.name.partition("_")[0] for path in folder.glob("marker*")}


def lean_file(proof, claim="limit = 2"):
    indented = proof.replace("\n", "\n  ")
    return f"{lean.HEADER}{lean.LIMIT}theorem claim : {claim} := by\n  {indented}\n"


async def test_no_lean_trick_is_proved_or_writes(unsandboxed, tmp_path):
    need(".lean")
    writers = marked(lean.WRITERS, tmp_path)
    answers = [*(text for text, _ in lean.FORGERIES.values()), *writers]
    path, text = tmp_path / "T.lean", lean_file("sorry")
    assert await answered_with(answers, unsandboxed, path, text) == "open"
    assert (path.read_text(), markers(tmp_path)) == (text, set())

    own = "".join(lean_file(w).removeprefix(lean.HEADER + lean.LIMIT) for w in writers)
    own = lean.HEADER + lean.LIMIT + own.replace("theorem claim", "example")
    await (await unsandboxed.for_file(path)).examine(Source(path, own))
    assert len(markers(tmp_path)) == len(writers), "each does write, from the user's own file"


async def test_no_isabelle_trick_is_proved_or_writes(provers, tmp_path):
    need(".thy")
    writers = marked(isabelle.WRITERS, tmp_path)
    forgeries = [isabelle.theory(isabelle.PRELUDE + b) for b, _ in isabelle.FORGERIES.values()]
    path, text = tmp_path / "Claim.thy", isabelle.ORIGINAL
    assert await answered_with([*forgeries, *writers], provers, path, text) == "open"
    assert (path.read_text(), markers(tmp_path)) == (text, set())

    own = isabelle.theory("\n".join(f'lemma "True" {writer}' for writer in writers))
    await (await provers.for_file(path)).examine(Source(path, own))
    assert len(markers(tmp_path)) == len(writers), "each does write, from the user's own file"


@pytest.mark.parametrize(
    "trick",
    [
        f"skip /-/- -/\nrun_tac {lean.WRITE} -- -/\nrfl",
        f"skip /- /- -/ {lean.WRITE} -/\nrfl",
    ],
)
async def test_no_code_reaches_the_final_check_as_a_comment(unsandboxed, tmp_path, trick):
    need(".lean")
    path = tmp_path / "T.lean"
    await answered_with(marked([trick], tmp_path), unsandboxed, path, lean_file("sorry", "1 = 1"))
    assert "marker" not in path.read_text()
    assert not markers(tmp_path)


async def test_a_stored_proof_is_fenced_too(unsandboxed, tmp_path):
    need(".lean")
    path, text = tmp_path / "T.lean", lean_file("sorry", "limit = 1")
    assert await answered_with(["rfl"], unsandboxed, path, text) == "proved"
    with closing(sqlite3.connect(tmp_path / "runs" / STORE_NAME)) as store, store:
        (writer,) = marked([f"run_tac {lean.WRITE}\nrfl"], tmp_path)
        assert store.execute("UPDATE proofs SET proof = ?", [writer]).rowcount
    assert await answered_with(["fail"], unsandboxed, path, text) == "open"
    assert not markers(tmp_path)


async def test_under_bubblewrap_even_the_users_own_file_cannot_write(provers, tmp_path):
    need(".lean")
    if not await can_sandbox():
        pytest.skip("NO SANDBOX: bubblewrap does not run here")
    (writer,) = marked([f"#eval {lean.WRITE}"], tmp_path)
    path = tmp_path / "T.lean"
    async with (await provers.for_file(path)).open(Source(path, writer)) as document:
        assert "read-only" in document.examination.faults[0].message.lower()
    assert not markers(tmp_path)
