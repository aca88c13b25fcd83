"""Verdicts across files, imports that change, and what a run keeps and shows."""

import shlex
from dataclasses import replace

import pytest

from agent.errors import BadInput, Unavailable
from agent.graph.store import Store
from agent.record.progress import progress_lines
from agent.record.summary import print_summary
from agent.settings import Settings
from agent.solving.plan import plan
from agent.solving.provers import open_provers
from agent.solving.start import STORE_NAME
from tests.scripted import refusal, scripted
from tests.toy.back_end import ToyProver

pytestmark = pytest.mark.anyio

EASY = "fact a\n\ntheorem t: a := sorry\n"


def statuses(result):
    return {theorem.name: theorem.status for theorem in result.theorems}


@pytest.mark.parametrize("options", [{}, {"in_place": False}, {"deadline": 3600}])
async def test_no_proof_rests_on_a_lemma_refuted_in_another_file(solve_toys, options):
    files = {
        "Z": "false z\nrule c: z\ntheorem bad: z := sorry\ntheorem middle: c := z (use_bad)\n",
        "A": "import Z\ntheorem t: c := sorry\n",
    }
    result = await solve_toys(files, **options)
    assert statuses(result) == {"bad": "refuted", "t": "open"}
    assert not any(file.diff for file in result.files)


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [("fact a\n", "false a\n", "refuted"), ("false a\n", "fact a\n", "proved")],
)
@pytest.mark.parametrize("moment", ["search_ended", "file_ended"])
async def test_no_verdict_rests_on_an_import_that_changed_during_the_run(
    solve_toys, tmp_path, before, after, status, moment
):
    seen, text = [], "import Base\ntheorem t: a := sorry\n"

    def edit(event):
        seen.append(event["event"])
        if seen[-1] == moment and "search_ended" in seen and "edited" not in seen:
            seen.append("edited")
            (tmp_path / "Base.toy").write_text(after)

    result = await solve_toys({"Base": before, "Client": text}, listen=edit)
    assert statuses(result) == {"t": status}
    assert ("auto" in (tmp_path / "Client.toy").read_text()) == (status == "proved")


async def test_an_import_that_goes_away_leaves_no_verdict(solve_toys, tmp_path):
    def remove(event):
        if event["event"] == "search_ended":
            (tmp_path / "Base.toy").unlink()

    files = {"Base": "fact a\n", "Client": "import Base\ntheorem t: a := sorry\n"}
    result = await solve_toys(files, listen=remove)
    assert (statuses(result), result.theorems[0].semi_proof) == ({"t": "open"}, "auto")
    assert "Base.toy" in result.files[1].faults[0].message


@pytest.mark.parametrize("names", ["A", "AB"])
async def test_a_line_that_selects_nothing_names_the_nearest_targets(solve_toys, tmp_path, names):
    nearest = r"no target at line 2\. The nearest: t at .*A\.toy:3"
    with pytest.raises(BadInput, match=nearest):
        await solve_toys(dict.fromkeys(names, EASY), lines=[3, 2])
    assert (tmp_path / "A.toy").read_text() == EASY
    async with open_provers(settings := Settings(lines=[2]), print) as provers:
        with pytest.raises(BadInput, match=nearest):
            await plan([tmp_path], settings, provers)


async def test_a_failing_proof_that_was_not_asked_for_is_no_success(solve_toys):
    result = await solve_toys({"A": EASY + "theorem u: b := auto\n"}, theorems=["t"])
    assert (statuses(result), result.exit_status) == ({"t": "proved"}, 1)
    assert "u fails" in result.files[0].faults[0].message


async def test_unreadable_files_are_reported_and_the_others_solved(solve_toys, tmp_path):
    (tmp_path / "Latin.toy").write_bytes("fact é".encode("latin-1"))
    (tmp_path / "Link.toy").symlink_to("nowhere")
    (tmp_path / "Loop.toy").symlink_to("Loop.toy")
    result = await solve_toys({"Z": EASY})
    assert (statuses(result), result.exit_status) == ({"t": "proved"}, 1)
    assert [len(file.faults) for file in result.files] == [1, 1, 1, 0]
    assert "not UTF-8" in result.files[0].faults[0].message
    async with open_provers(Settings(), print) as provers:
        assert len((await plan([tmp_path], Settings(), provers)).unopened) == 3


@pytest.mark.parametrize("undecided", [True, False])
async def test_the_final_check_drops_a_stored_proof_only_by_refusing_it(
    solve_toys, tmp_path, monkeypatch, undecided
):
    examine = ToyProver.examine

    async def failing(self, source):
        examination = await examine(self, source)
        failed = [replace(d, error="no", undecided=undecided) for d in examination.declarations]
        return replace(examination, declarations=failed)

    monkeypatch.setattr(ToyProver, "examine", failing)
    assert statuses(await solve_toys({"A": EASY})) == {"t": "open"}
    with Store(tmp_path / "runs" / STORE_NAME, pytest.fail) as store:
        assert bool(store.proofs("a")) == undecided


async def test_a_prompt_holds_the_lemmas_of_its_own_project_alone(solve_toys, tmp_path):
    async def prompts(project, file, goal):
        text = f"fact base\nrule {goal}: base\ntheorem shared_name: {goal} := sorry\n"
        with scripted(lambda prompt, sample: "```\nbase (auto)\n```") as server:
            options = {**server.options, "policy": "direct", "folder": tmp_path / project}
            assert (await solve_toys({file: text}, **options)).exit_status == 0
        return "\n".join(server.prompts)

    await prompts("one", "A", "private_goal")
    assert "private_goal" in await prompts("one", "B", "second_goal")
    assert "private_goal" not in await prompts("two", "A", "third_goal")


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ({"temperature": 0.3}, "temperature is not supported"),
        ({"answer_tokens": 9000}, "max_tokens is too large"),
        ({"answer_tokens": 9000}, "the context length is exceeded"),
    ],
)
async def test_the_next_command_leaves_out_what_the_server_refused(
    solve_toys, capsys, option, said
):
    with scripted(lambda prompt, sample: "", quirk=lambda _: refusal(400, said)) as server:
        options = {**server.options, **option, "samples": 1, "top_p": 0.5}
        result = await solve_toys({"A": "theorem t: a := sorry\n"}, **options)
    print_summary(result, Settings(**options), ["proof-agent"])
    words = shlex.split(capsys.readouterr().out.partition("Next: ")[2].partition("\n")[0])
    assert "--top-p" in words
    assert {f"--{name}".replace("_", "-") for name in option}.isdisjoint(words)


@pytest.mark.parametrize("call", ["open", "examine"])
async def test_a_prover_that_fails_on_one_file_costs_that_file_alone(solve_toys, monkeypatch, call):
    usual = getattr(ToyProver, call)

    def failing(self, source, *rest):
        if source.path.stem == "A":
            raise Unavailable("It died twice.")
        return usual(self, source, *rest)

    monkeypatch.setattr(ToyProver, call, failing)
    result = await solve_toys({"A": EASY, "B": EASY.replace("theorem t", "theorem u")})
    assert [theorem.name for theorem in result.theorems if theorem.proof] == ["u"]
    assert (result.unavailable, result.exit_status) == ("It died twice.", 3)


async def test_a_diff_has_no_line_after_the_last_of_the_file(solve_toys):
    result = await solve_toys({"A": EASY})
    assert result.files[0].diff.split("\n")[2:] == [
        "@@ -1,3 +1,3 @@",
        " fact a",
        " ",
        "-theorem t: a := sorry",
        "+theorem t: a := auto",
    ]


async def test_a_proof_from_the_store_is_announced_as_reused(solve_toys):
    lines = []
    for _ in range(2):
        await solve_toys({"A": EASY}, listen=progress_lines(lines.append, verbose=False))
    ends = [line.partition(" (")[0] for line in lines if line.startswith("  t: ")]
    assert ends == ["  t: found", "  t: reused an earlier proof"]
