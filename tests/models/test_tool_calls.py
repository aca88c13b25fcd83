import json
from dataclasses import replace

import pytest

from agent.errors import Unavailable
from agent.models.interface import Answer, Call, Prompt, Tool, Turn
from agent.models.plain_calls import calls_in
from tests.scripted import Raw, refusal, scripted, streamed

pytestmark = pytest.mark.anyio

SCHEMA = {"type": "object", "properties": {"steps": {"type": "array"}, "goal": {}}}
TOOLS = (Tool("try", "Tries.", SCHEMA),)
PROMPT = Prompt("key", "Prove it.", 100, "Be brief.", tools=TOOLS, tools_in_words="Write calls.")
CALLS = Call("try", '{"goal": 1}', "a"), Call("try", '{"goal": 2}', "b")


def delta(*calls):
    return {"choices": [{"delta": {"tool_calls": [*calls]}}]}


def whole(call, **more):
    return {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}, **more}


def piece(index, text):
    return {"index": index, "function": {"arguments": text}}


def item(call):
    return {"type": "function_call", "call_id": call.id, "name": "try", "arguments": call.arguments}


OPENED = [whole(replace(call, arguments=""), index=n) for n, call in enumerate(CALLS)]
AS_OBJECTS = [whole(replace(call, arguments=json.loads(call.arguments))) for call in CALLS]
RESPONSE = {"output": [*map(item, CALLS)]}
REPLIES = {
    "at once": Raw(200, {"choices": [{"message": {"tool_calls": [*map(whole, CALLS)]}}]}),
    "as objects": Raw(200, {"choices": [{"message": {"tool_calls": AS_OBJECTS}}]}),
    "interleaved": streamed(
        delta(*OPENED),
        delta(piece(0, '{"goal"'), piece(1, '{"goal": 2}')),
        delta(piece(0, ": 1}")),
        "[DONE]",
    ),
    "under one index": streamed(*(delta(whole(call, index=0)) for call in CALLS), "[DONE]"),
    "with no index": streamed(delta(*map(whole, CALLS)), "[DONE]"),
    "responses": Raw(200, RESPONSE),
    "responses, streamed": streamed({"type": "response.completed", "response": RESPONSE}),
}


@pytest.mark.parametrize("form", REPLIES)
async def test_calls_are_read_in_each_form_and_saved(sampling, form):
    api = "responses" if "responses" in form else "chat"
    with scripted(None, quirk=lambda _: REPLIES[form]) as server:
        async with sampling(api=api, **server.options) as run:
            (answer,) = await run.answers(1, PROMPT)
        async with sampling(run.folder, api=api, **server.options) as resumed:
            assert await resumed.answers(1, PROMPT) == [answer]
    assert (answer.calls, len(server.requests)) == (CALLS, 1)


async def test_a_turn_goes_back_with_its_results_and_what_the_server_sealed(sampling):
    signed = whole(CALLS[0], extra_content={"google": {"thought_signature": "s"}})
    broken = {"function": {"name": "a b", "arguments": '{"go'}}
    message = {"tool_calls": [signed, broken], "reasoning_content": "Hm."}

    def quirk(request):
        if len(server.requests) == 2:
            return refusal(400, "property 'reasoning_content' is unsupported")
        return Raw(200, {"choices": [{"message": message}]})

    with scripted(None, quirk=quirk) as server:
        async with sampling(**server.options) as run:
            (answer,) = await run.answers(1, PROMPT)
            await run.answers(1, replace(PROMPT, turns=(Turn(answer, ("No.", "Bad."), "Go."),)))
    assert server.requests[1].body["messages"][2]["reasoning_content"] == "Hm."
    _, _, said, *results = server.requests[2].body["messages"]
    first, second = said["tool_calls"]
    assert first == {**signed, "type": "function"} and "reasoning_content" not in said
    assert second["function"] == {"name": "unknown", "arguments": "{}"}
    assert [(r["role"], r["tool_call_id"]) for r in results] == [
        ("tool", "a"),
        ("tool", second["id"]),
    ]
    assert results[-1]["content"] == "Bad.\n\nGo."


async def test_the_responses_api_gets_its_reasoning_back(sampling):
    thought = {"type": "reasoning", "summary": [], "encrypted_content": "x"}

    def quirk(request):
        if "chat" in request.path:
            return refusal(400, "Function tools are not supported here. Please use /v1/responses.")
        return Raw(200, {"output": [thought | {"id": "rs_1"}, item(CALLS[0])]})

    with scripted(None, quirk=quirk) as server:
        async with sampling(**server.options) as run:
            (answer,) = await run.answers(1, PROMPT)
            await run.answers(1, replace(PROMPT, turns=(Turn(answer, ("No.",)),)))
    body = server.requests[-1].body
    result = {"type": "function_call_output", "call_id": "a", "output": "No."}
    assert body["input"][2:] == [thought, item(CALLS[0]), result]
    assert (body["tools"][0]["name"], body["include"]) == ("try", ["reasoning.encrypted_content"])


@pytest.mark.parametrize(
    "no",
    [
        refusal(400, "registry.ollama.ai/library/gemma does not support tools"),
        refusal(400, "Provider error", metadata={"raw": "Function call lacks a thought_signature"}),
        refusal(404, "No endpoints found that support tool use."),
        replace(
            refusal(500, "tools param requires --jinja flag"), headers={"x-should-retry": "false"}
        ),
    ],
)
async def test_a_server_without_tools_gets_them_in_words_at_no_cost(sampling, no):
    prompt = replace(PROMPT, turns=(Turn(Answer(calls=CALLS[:1]), ("No.",)),))
    with scripted(lambda *_: "ok", quirk=lambda r: no if "tools" in r.body else None) as server:
        async with sampling(**server.options) as run:
            assert await run.texts(1, prompt) + await run.texts(1, prompt) == ["ok", "ok"]
    assert (len(server.requests), run.budget.spent.model_calls) == (3, 2)
    system, *_, last = (message["content"] for message in server.requests[-1].body["messages"])
    assert (system, last) == ("Be brief.\n\nWrite calls.", '<result of="try">\nNo.\n</result>')


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (
            'So: <call name="try">\n<steps>\n  a\n    b\n</steps><steps>\\<open>"x"</steps></call>',
            [{"steps": ["a\n  b", '\\<open>"x"']}],
        ),
        ("<call name=try/><call name='try'><goal>2</goal>", [{}, {"goal": "2"}]),
        ('<call name="try">{"goal": 3}</call>', [{"goal": 3}]),
        ('<tool_call>{"name": "try", "arguments": {"goal": 4}}</tool_call>', [{"goal": 4}]),
        (
            '<tool_call><function=try><parameter=steps>\n["a"]\n</parameter></function></tool_call>',
            [{"steps": ["a"]}],
        ),
        ("a < call > b", []),
    ],
)
def test_calls_in_plain_text_keep_their_values_as_written(text, arguments):
    calls = calls_in(text, TOOLS)
    assert [(c.name, json.loads(c.arguments)) for c in calls] == [("try", a) for a in arguments]


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_every_turn_goes_back_with_reasoning_under_the_name_it_came_in(sampling, field):
    reply = streamed({"choices": [{"delta": {field: "Hm.", "content": "x"}}]}, "[DONE]")
    with scripted(None, quirk=lambda _: reply) as server:
        async with sampling(**server.options) as run:
            (answer,) = await run.answers(1, PROMPT)
            turns = Turn(answer, (), "Go."), Turn(Answer(calls=CALLS[:1]), ("No.",))
            await run.answers(1, replace(PROMPT, turns=turns))
    said = [m for m in server.requests[1].body["messages"] if m["role"] == "assistant"]
    assert [message[field] for message in said] == ["Hm.", ""]


async def test_a_call_that_the_server_cannot_parse_costs_its_sample_and_nothing_else(sampling):
    faults = [refusal(400, "error parsing tool call: raw='unknown stream'")]
    with scripted(lambda *_: "ok", quirk=lambda _: faults and faults.pop()) as server:
        async with sampling(**server.options) as run:
            assert await run.texts(1, PROMPT) + await run.texts(1, PROMPT) == ["", "ok"]
    assert server.requests[0].body == server.requests[1].body


async def test_a_server_that_cuts_prompts_gets_shorter_conversations(sampling):
    with scripted(lambda *_: "ok", edit=lambda r: r["usage"].update(prompt_tokens=9)) as server:
        async with sampling(**server.options) as run:
            await run.texts(1, replace(PROMPT, text="word " * 5000))
    assert run.sampler.conversation_room.prompt_bytes < 4096 * 2.5


@pytest.mark.parametrize(
    "no",
    [
        streamed({"type": "error", "error": {"message": "No.", "code": "context_length_exceeded"}}),
        refusal(400, "Input tokens exceed the configured limit of 272000 tokens."),
        refusal(400, '"gemma" does not support thinking'),
    ],
)
async def test_other_words_for_a_refusal_are_understood(sampling, no):
    faults = [no]
    with scripted(lambda *_: "ok", quirk=lambda _: faults and faults.pop()) as server:
        async with sampling(reasoning_effort="low", **server.options) as run:
            assert await run.texts(1, replace(PROMPT, answer_tokens=9000)) == ["ok"]


async def test_a_key_that_is_refused_with_status_400_ends_the_run_at_once(sampling):
    listing = Raw(400, [{"error": {"code": 400, "message": "API key not valid."}}])
    with (
        scripted(None, listing=listing) as server,
        pytest.raises(Unavailable, match="400: API key"),
    ):
        async with sampling(**server.options):
            pass
