import socket

import pytest

from agent.errors import BadInput, Unavailable
from agent.models.interface import MAX_ANSWER_CHARACTERS, Prompt
from tests.scripted import Raw, refusal, scripted

pytestmark = pytest.mark.anyio

KEY = "sk-test-0123456789abcdef"
NOW = {"retry-after-ms": "1"}


def numbered(prompt, sample):
    return f"answer {sample}"


def listing(**model):
    return Raw(200, {"data": [model]})


@pytest.mark.parametrize("api", ["chat", "completions"])
async def test_samples_share_one_request_and_its_usage_is_counted(sampling, api):
    with scripted(numbered) as server:
        async with sampling(**server.options, api=api, price=(1e6, 2e6)) as run:
            assert await run.texts(3) == ["answer 0", "answer 1", "answer 2"]
    (request,) = server.requests
    assert request.path == {"chat": "/v1/chat/completions", "completions": "/v1/completions"}[api]
    assert ("stop" in request.body) == (api == "completions")
    assert (request.body["temperature"], request.body["max_tokens"]) == (0.6, 100)
    spent = run.budget.spent
    assert (spent.model_calls, spent.prompt_tokens, spent.completion_tokens) == (3, 4, 15)
    assert spent.cost == 4 + 2 * 15
    assert run.notices == []


async def test_a_refused_parameter_is_dropped_or_renamed_once(sampling):
    def reasoning_model(request):
        if "max_tokens" in request.body:
            return refusal(400, "'max_tokens' is unsupported: use 'max_completion_tokens'")
        for name in {"temperature", "top_p"} & request.body.keys():
            return refusal(400, "Only the default is supported", param=name)
        return None

    with scripted(numbered, quirk=reasoning_model) as server:
        async with sampling(**server.options) as run:
            assert await run.texts(2) + await run.texts(1) == [f"answer {i}" for i in range(3)]
    assert [request.answered for request in server.requests] == [False] * 3 + [True] * 2
    assert server.requests[-1].body["max_completion_tokens"] == 100
    assert run.budget.spent.model_calls == 3


@pytest.mark.parametrize(
    "message",
    ["only n = 1 is supported", "n_cmpl is above the slots", "n must be 1 at temperature 0"],
)
async def test_a_server_that_refuses_several_choices_is_asked_for_one_at_a_time(sampling, message):
    with scripted(numbered, quirk=lambda r: refusal(400, message) if r.n > 1 else None) as server:
        async with sampling(**server.options) as run:
            texts = await run.texts(3) + await run.texts(2)
    assert sorted(texts) == [f"answer {i}" for i in range(5)]
    assert [request.n for request in server.requests] == [3, 1, 1, 1, 1, 1]
    assert "temperature" in server.requests[-1].body
    assert run.budget.spent.model_calls == 5


async def test_missing_choices_are_asked_for_again(sampling):
    with scripted(numbered, edit=lambda r: r.update(choices=r["choices"][:2])) as server:
        async with sampling(**server.options) as run:
            assert all(texts := await run.texts(5))
    assert len(texts) == run.budget.spent.model_calls == 5
    assert sorted(request.n for request in server.requests) == [1, 2, 5]


async def test_llama_cpp_gets_one_choice_a_request_and_tells_its_window(sampling):
    llama = listing(id="any.gguf", owned_by="llamacpp", meta={"n_ctx": 1000})
    with scripted(numbered, listing=llama) as server:
        async with sampling(**server.options) as run:
            await run.texts(3)
    assert [request.n for request in server.requests] == [1, 1, 1]
    assert run.sampler.answer_tokens == 500


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 4, "completion_tokens": 40}])
async def test_usage_that_is_missing_or_for_one_choice_is_estimated(sampling, usage):
    with scripted(lambda *_: "word " * 40, edit=lambda reply: reply.update(usage=usage)) as server:
        async with sampling(**server.options) as run:
            await run.texts(4)
    assert 160 <= run.budget.spent.completion_tokens <= 400
    assert run.budget.spent.prompt_tokens > 0


async def test_the_client_retries_when_told_to(sampling):
    busy = [Raw(429, {}, NOW), Raw(503, {}, NOW)]
    with scripted(numbered, quirk=lambda _: busy.pop() if busy else None) as server:
        async with sampling(**server.options) as run:
            assert await run.texts(1) == ["answer 0"]
    assert (len(server.requests), run.budget.spent.model_calls) == (3, 1)


@pytest.mark.parametrize(
    "fault",
    [
        Raw(500, b"<html>", NOW),
        Raw(200, b"\xff\x00 garbage"),
        Raw(200, b"[" * 100_000),
        Raw(200, {"choices": []}),
        Raw(200, {"choices": [{"message": {"content": 7}}]}),
        Raw(200, {"error": {"message": "upstream"}}),
        Raw(200, b'{"choices": [', {"Content-Length": "999"}),
        Raw(200, b" " * (17 * 2**20)),
        Raw(0),
        refusal(400, "flagged"),
    ],
    ids=lambda raw: f"{raw.status} {str(raw.body)[:20]}",
)
async def test_a_failed_call_loses_its_sample_and_no_more(sampling, fault):
    with scripted(numbered, quirk=lambda _: fault) as server:
        async with sampling(**server.options) as run:
            assert await run.texts(1) == [""]
            server.quirk = lambda _: None
            assert await run.texts(1) == ["answer 0"]
    assert run.budget.spent.model_calls == 2
    assert len(run.notices) == 1


async def test_a_stalled_request_is_closed_while_its_theorem_has_time_left(sampling):
    with scripted(numbered, delay=60) as server:
        async with sampling(**server.options, timeout=2) as run:
            assert await run.texts(1) == [""]
            assert server.requests[0].ended.wait(20)
    assert server.requests[0].closed_early
    assert "--timeout" in run.notices[0]


async def test_an_answer_past_the_limit_is_cut(sampling):
    with scripted(lambda *_: "x" * (MAX_ANSWER_CHARACTERS + 5)) as server:
        async with sampling(**server.options) as run:
            assert [len(text) for text in await run.texts(1)] == [MAX_ANSWER_CHARACTERS]


async def test_a_prompt_past_the_window_drops_no_parameter(sampling):
    said = "'max_tokens' or 'max_completion_tokens' is too large for the maximum context length"
    with scripted(numbered, quirk=lambda _: refusal(400, said)) as server:
        async with sampling(**server.options) as run:
            assert await run.texts(2) == ["", ""]
    assert len(server.requests) == 1
    assert "--context-tokens" in run.notices[0]


async def test_a_prompt_that_the_server_cut_gets_one_warning(sampling):
    long = Prompt("long", "have h : a + b = c\n" * 500, 10)
    with scripted(numbered, edit=lambda r: r["usage"].update(prompt_tokens=2048)) as server:
        async with sampling(**server.options) as run:
            assert all(await run.texts(1, long) + await run.texts(1, long))
    (notice,) = run.notices
    assert "cut prompts short" in notice


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
async def test_reasoning_with_null_content_is_kept(sampling, field):
    choice = {"message": {"content": None, field: "hm"}, "finish_reason": "length"}
    with scripted(lambda *_: choice) as server:
        async with sampling(**server.options, answer_tokens=100) as run:
            (answer,) = await run.answers(1)
    assert (answer.text, answer.reasoning) == ("", "hm")
    assert "--answer-tokens" in run.notices[0]


@pytest.mark.parametrize(
    "logprobs", [{"content": [{"logprob": -1}, {"logprob": -2}]}, {"token_logprobs": [None, -3]}]
)
async def test_log_probabilities_are_summed(sampling, logprobs):
    with scripted(lambda *_: {"text": "simp", "logprobs": logprobs}) as server:
        async with sampling(**server.options, api="completions") as run:
            (answer,) = await run.answers(1, Prompt("key", "Next:", 9, logprobs=True))
    assert (answer.logprob, server.requests[0].body["logprobs"]) == (-3, 1)


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (refusal(401, f"Incorrect key {KEY}"), "OPENAI_API_KEY"),
        (listing(id="other", owned_by="vllm"), "It has: other"),
    ],
)
async def test_a_wrong_key_or_name_fails_before_any_call(sampling, monkeypatch, reply, advice):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with (
        scripted(numbered, listing=reply, quirk=lambda _: reply) as server,
        pytest.raises(Unavailable, match=advice) as e,
    ):
        async with sampling(**server.options, api_key_env="OPENAI_API_KEY"):
            pass
    assert KEY not in str(e.value)
    assert not any(server.prompts)


@pytest.mark.parametrize(
    "reply", [refusal(401, "no"), refusal(404, "no such model"), refusal(400, "Model Not Exist")]
)
async def test_without_a_listing_the_first_call_finds_a_wrong_key_or_name(sampling, reply):
    with scripted(numbered, listing=Raw(404), quirk=lambda _: reply) as server:
        async with sampling(**server.options) as run:
            with pytest.RaisesGroup(Unavailable):
                await run.texts(2)
    assert len(server.requests) == 1


async def test_ollama_lists_a_name_with_its_tag(sampling):
    with scripted(numbered, listing=listing(id="qwen:latest", owned_by="library")) as server:
        async with sampling(model="qwen", base_url=server.url) as run:
            assert await run.texts(1) == ["answer 0"]


async def test_an_absent_server_is_unavailable(sampling):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        with pytest.raises(Unavailable, match=url):
            async with sampling(model="m", base_url=url):
                pass


@pytest.mark.parametrize("url", ["127.0.0.1:1", "http://127.0.0.1:port/v1", "http://[::1/v1"])
async def test_a_malformed_address_is_bad_input(sampling, url):
    with pytest.raises(BadInput, match="--base-url"):
        async with sampling(model="m", base_url=url):
            pass


async def test_a_key_that_the_server_repeats_reaches_no_record(sampling, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with scripted(lambda *_: f"your key is {KEY}") as server:
        async with sampling(**server.options, api_key_env="OPENAI_API_KEY") as run:
            texts = await run.texts(1)
            for status in 400, 401:
                server.quirk = lambda request, status=status: refusal(status, f"bad {request.key}")
                texts += await run.texts(1)
    assert server.requests[0].key == KEY
    files = [path.read_text() for path in run.folder.path.rglob("*.json*")]
    assert len(files) == 4
    assert KEY not in "".join([*texts, *run.notices, *files])
