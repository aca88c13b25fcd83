"""Streams, the Responses API, and the limits that a reasoning model needs."""

from dataclasses import replace

import anyio
import pytest

from agent.budget import Budget
from agent.models.exchanges import Exchanges
from agent.models.interface import Answer, Prompt, Reply
from agent.models.sampler import Sampler
from agent.models.tokens import room
from agent.settings import Settings
from tests.scripted import Raw, refusal, scripted, streamed

pytestmark = pytest.mark.anyio

RESPONSE = {
    "status": "completed",
    "output": [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "hm"}]},
        {"type": "message", "content": [{"type": "output_text", "text": "by simp"}]},
    ],
    "usage": {
        "input_tokens": 9,
        "input_tokens_details": {"cached_tokens": 4},
        "output_tokens": 30,
        "output_tokens_details": {"reasoning_tokens": 25},
    },
}


def piece(index, finish=None, **delta):
    return {"choices": [{"index": index, "delta": delta, "finish_reason": finish}]}


def ok(*_):
    return "ok"


def tokens(run):
    spent = run.budget.spent
    return spent.prompt_tokens, spent.cached_tokens, spent.completion_tokens, spent.reasoning_tokens


async def test_interleaved_pieces_are_put_together_and_thinking_is_counted(sampling):
    usage = {"prompt_tokens": 9, "completion_tokens": 6, "total_tokens": 65}
    stream = streamed(
        *(piece(1, content="by "), piece(0, reasoning_content="hm"), piece(0, content="∀ x")),
        *(piece(1, "stop", content="simp"), piece(0, "stop"), {"choices": [], "usage": usage}),
        "[DONE]",
    )
    with scripted(ok, quirk=lambda _: stream) as server:
        async with sampling(**server.options) as run:
            assert await run.answers(2) == [Answer("∀ x", "hm"), Answer("by simp")]
    assert server.requests[0].body["stream"]
    assert tokens(run) == (9, 0, 56, 50)


@pytest.mark.parametrize(
    "fault",
    [
        streamed(piece(0, content="by")),
        streamed(piece(0, content="by"), {"error": {"message": "overloaded"}}),
        Raw(0),
        Raw(503, b"", {"retry-after-ms": "1"}),
    ],
)
async def test_a_server_counts_as_gone_until_it_answers_again(sampling, fault):
    with scripted(ok, quirk=lambda _: fault) as server:
        async with sampling(**server.options) as run:
            assert await run.texts(1) == [""]
            assert server.url in run.sampler.lost
            server.quirk = lambda _: None
            assert await run.texts(1) == ["ok"]
            assert run.sampler.lost is None


@pytest.mark.parametrize(
    "reply", [Raw(200, RESPONSE), streamed({"type": "response.completed", "response": RESPONSE})]
)
async def test_the_responses_api_is_asked_in_its_own_words(sampling, reply):
    with scripted(ok, quirk=lambda _: reply) as server:
        async with sampling(**server.options, api="responses", reasoning_effort="low") as run:
            assert await run.answers(2) == [Answer("by simp", "hm")] * 2
    body = server.requests[0].body
    assert (body["max_output_tokens"], body["store"]) == (100, False)
    assert body["reasoning"] == {"effort": "low"}
    assert tokens(run) == (18, 8, 60, 50)


async def test_a_model_that_has_only_the_responses_api_needs_no_flag(sampling):
    def only_responses(request):
        said = "This model is only supported in v1/responses and not in v1/chat/completions."
        return Raw(200, RESPONSE) if request.path == "/v1/responses" else refusal(404, said)

    with scripted(ok, quirk=only_responses) as server:
        async with sampling(**server.options) as run:
            assert await run.texts(2) == ["by simp"] * 2
    assert run.budget.spent.model_calls == 2


async def test_a_server_that_will_not_stream_or_write_so_much_is_asked_for_what_it_takes(sampling):
    def modest(request):
        if request.body["max_tokens"] > 8192:
            return refusal(400, "Invalid max_tokens value, the valid range is [1, 8192]")
        if "stream" in request.body or "stream_options" in request.body:
            return refusal(400, "Your organization must be verified to stream", param="stream")
        return None

    with scripted(ok, quirk=modest) as server:
        async with sampling(**server.options) as run:
            assert await run.texts(1, Prompt("key", "Prove it.", 32768)) == ["ok"]
    assert server.requests[-1].body["max_tokens"] == 8192


async def test_a_prompt_that_the_server_finds_too_long_is_shortened_at_no_cost(sampling):
    def within(most):
        return replace(long, text="x" * most)

    def small_window(request):
        return refusal(400, "prompt is too long") if len(request.prompt) > 5000 else None

    long = Prompt("key", "x" * 9000, 100, within=within)
    with scripted(ok, quirk=small_window) as server:
        async with sampling(**server.options) as run:
            assert await run.texts(1, long) == ["ok"]
    assert [*map(len, server.prompts)] == [9000, 6000, 4000]
    assert (run.sampler.prompt_bytes, run.budget.spent.model_calls) == (4000, 1)


@pytest.mark.parametrize(
    ("options", "answer", "seconds"),
    [
        ({}, 2048, 120),
        ({"model": "gpt-4o"}, 2048, 600),
        ({"model": "gpt-5"}, 32768, 1800),
        ({"model": "m", "reasoning_effort": "high"}, 32768, 1800),
        ({"model": "o3", "max_tokens": 20000}, 10000, 1800),
        ({"model": "o3", "context_tokens": 16000}, 8000, 1800),
        ({"model": "o3", "answer_tokens": 99, "timeout": 5}, 99, 5),
    ],
)
def test_the_default_limits_fit_the_model(options, answer, seconds):
    settings = Settings(**options)
    assert (room(settings)[1], settings.timeout) == (answer, seconds)


async def test_a_model_that_is_seen_to_reason_gets_room_for_it(sampling):
    cut_off = {"message": {"content": "<think>First,"}, "finish_reason": "length"}
    with scripted(lambda *_: cut_off) as server:
        async with sampling(**server.options) as run:
            await run.texts(1, Prompt("key", "Prove it.", run.sampler.answer_tokens))
    assert run.sampler.answer_tokens == 32768


async def test_a_model_that_keeps_sending_is_not_taken_for_dead(sampling, monkeypatch):
    class Slow:
        batch, context_tokens = 1, None

        async def complete(self, prompt, samples):
            for _ in range(4):
                clock[0] += 200
                prompt.heard()
                left.append(anyio.current_effective_deadline() - clock[0])
            return Reply((Answer("ok"),))

    clock, left = [anyio.current_time()], []
    async with sampling() as run:
        monkeypatch.setattr(anyio, "current_time", lambda: clock[0])
        sampler = Sampler(Slow(), Settings(timeout=1000), Exchanges(run.folder.exchanges), print)
        await sampler.sample(Prompt("key", "", 9), 1, Budget(), run.log, lambda *_: None)
    assert left == pytest.approx([500, 500, 400, 200])
