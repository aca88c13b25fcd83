"""`--model command:PROGRAM`"""

import shlex
import sys

import pytest

from agent.errors import BadInput, Unavailable
from agent.models.interface import MAX_ANSWER_CHARACTERS, Prompt

pytestmark = pytest.mark.anyio


def program(code, *arguments):
    return "command:" + " ".join([shlex.join([sys.executable, "-c", code]), *arguments])


async def test_it_reads_the_prompt_and_no_shell_reads_its_words(sampling):
    echo = "import sys; print('busy', file=sys.stderr); print(sys.stdin.read(), *sys.argv[1:])"
    async with sampling(model=program(echo, "$HOME", ";", "'a b'")) as run:
        texts = await run.texts(2, Prompt("key", "∀ x", 9, system="Be brief."))
    assert texts == ["Be brief.\n\n∀ x $HOME ; a b\n"] * 2


async def test_a_program_that_fails_loses_its_sample_and_says_why(sampling):
    async with sampling(model=program("raise SystemExit('please log in')")) as run:
        assert await run.texts(1, Prompt("key", "x" * 10**6, 9)) == [""]
    assert "status 1: please log in" in run.sampler.lost


async def test_a_program_that_never_stops_printing_is_cut_off(sampling):
    async with sampling(model=program("while True: print('x' * 9999)")) as run:
        assert [*map(len, await run.texts(1))] == [MAX_ANSWER_CHARACTERS]


@pytest.mark.parametrize("key", ["its-own-value", "k3y"])
async def test_it_gets_the_named_key_and_no_other(sampling, monkeypatch, key):
    monkeypatch.setenv("ITS_KEY", key)
    monkeypatch.setenv("OPENAI_API_KEY", "another-value")
    show = "import os; print(os.getenv('ITS_KEY'), os.getenv('OPENAI_API_KEY'))"
    async with sampling(model=program(show), api_key_env="ITS_KEY") as run:
        assert await run.texts(1) == ["[key] None\n"]


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
async def test_its_last_words_hold_no_end_of_the_key(sampling, monkeypatch, stream):
    monkeypatch.setenv("ITS_KEY", "Z" * 40)
    fail = f"import os, sys; print(os.getenv('ITS_KEY'), '.' * 280, file=sys.{stream}); sys.exit(1)"
    async with sampling(model=program(fail), api_key_env="ITS_KEY") as run:
        await run.texts(1)
    assert "status 1: [key] ..." in run.sampler.lost


@pytest.mark.parametrize(
    ("model", "error"),
    [("command:", BadInput), ("command:'open", BadInput), ("command:no-such-program", Unavailable)],
)
async def test_a_wrong_program_is_found_before_any_work(sampling, model, error):
    with pytest.raises(error):
        async with sampling(model=model):
            pass
