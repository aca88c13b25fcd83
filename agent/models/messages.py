"""Writes a prompt as the messages and tools of the chat API, or of the Responses API."""

import json
from collections.abc import Iterator
from typing import Any

from agent.models.interface import Call, Prompt, Turn

Json = dict[str, Any]


def messages(prompt: Prompt, api: str, reasoning_field: str) -> list[Json]:
    said = [("system", prompt.system)] * bool(prompt.system)
    for question, answer in prompt.history:
        said += [("user", question), ("assistant", answer)]
    written = [{"role": role, "content": text} for role, text in (*said, ("user", prompt.text))]
    for number, turn in enumerate(prompt.turns):
        # Some servers give no ids, and Mistral's takes only those of nine letters and digits.
        ids = [call.id or f"c{number:04}{n:04}" for n, call in enumerate(turn.answer.calls)]
        if turn.results and turn.text:
            # Mistral's template lets no user speak after a tool.
            *results, last = turn.results
            turn = Turn(turn.answer, (*results, f"{last}\n\n{turn.text}"))
        if api == "responses":
            written += _as_items(turn, ids)
        else:
            written += _as_chat(turn, ids, reasoning_field)
        written += [{"role": "user", "content": turn.text}] * bool(turn.text)
    return written


def tools(prompt: Prompt, api: str) -> list[Json]:
    functions = [vars(tool) for tool in prompt.tools]
    if api == "responses":
        # There a schema is strict unless it says otherwise, and could have no optional argument.
        return [{"type": "function", **function, "strict": False} for function in functions]
    return [{"type": "function", "function": function} for function in functions]


def _as_chat(turn: Turn, ids: list[str], reasoning_field: str) -> Iterator[Json]:
    answer = turn.answer
    # DeepSeek and Kimi refuse a turn that comes back without its reasoning, even if it had none.
    thought = {reasoning_field: answer.reasoning} if reasoning_field else {}
    if not answer.calls:
        yield {"role": "assistant", "content": answer.text or "…", **thought}
        return
    calls = [
        {"id": id, "type": "function", "function": _function(call)}
        | ({"extra_content": json.loads(call.sealed)} if call.sealed else {})
        for id, call in zip(ids, answer.calls, strict=True)
    ]
    yield {"role": "assistant", "content": answer.text or None, "tool_calls": calls, **thought}
    for id, result in zip(ids, turn.results, strict=True):
        yield {"role": "tool", "tool_call_id": id, "content": result}


def _as_items(turn: Turn, ids: list[str]) -> Iterator[Json]:
    answer = turn.answer
    if answer.text or answer.calls:
        yield from json.loads(answer.sealed or "[]")
    if answer.text or not answer.calls:
        yield {"role": "assistant", "content": answer.text or "…"}
    for id, call in zip(ids, answer.calls, strict=True):
        yield {"type": "function_call", "call_id": id, **_function(call)}
    for id, result in zip(ids, turn.results, strict=True):
        yield {"type": "function_call_output", "call_id": id, "output": result}


def _function(call: Call) -> Json:
    """Servers read the calls of earlier turns, and a malformed one would fail each later turn."""
    try:
        readable = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        readable = False
    name = call.name if call.name.isascii() and call.name.isidentifier() else "unknown"
    return {"name": name[:64], "arguments": call.arguments if readable else "{}"}
