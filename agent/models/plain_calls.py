"""Tool calls as plain text, for a model that has no other way to make them.

    <call name="try">
    <steps>simp</steps>
    <steps>omega</steps>
    </call>

Values stand as they are, since proofs are full of the backslashes and quotes that JSON escapes.
"""

import json
import re
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from agent.models.interface import Call, Prompt, Tool

_CALL = re.compile(
    r"""<call\s+name\s*=\s*["']?(?P<name>[\w.-]*)["']?\s*"""
    r"(?:/>|>(?P<body>.*?)(?:</call>|(?=<call\s)|\Z))"
    r"|<tool_call>(?P<json>.*?)(?:</tool_call>|\Z)",
    re.DOTALL,
)
"""Many open models were trained on the second form, and write it whatever they are told."""


def calls_in(text: str, tools: Sequence[Tool]) -> tuple[Call, ...]:
    by_name = {tool.name: tool for tool in tools}
    return tuple(
        _as_trained(found["json"])
        if found["json"] is not None
        else Call(found["name"], _arguments(found["body"] or "", by_name.get(found["name"])))
        for found in _CALL.finditer(text)
    )


def without_calls(text: str) -> str:
    return _CALL.sub("", text)


def _arguments(body: str, tool: Tool | None) -> str:
    parameters = tool.parameters["properties"] if tool else {}
    values: dict[str, list[str]] = {}
    names = "|".join(map(re.escape, parameters))
    for name, value in re.findall(rf"<({names})>(.*?)(?:</\1>|\Z)", body, re.DOTALL):
        values.setdefault(name, []).append(textwrap.dedent(value).strip())
    if parameters and body.strip() and not values:
        return body
    lists = {name for name in parameters if parameters[name].get("type") == "array"}
    return json.dumps({n: v if n in lists else v[-1] for n, v in values.items() if n in parameters})


def _as_trained(text: str) -> Call:
    if qwen := re.match(r"\s*<function=(\w+)>", text):
        values = re.findall(r"<parameter=(\w+)>(.*?)</parameter>", text, re.DOTALL)
        return Call.of(qwen[1], **{name: _list_or_text(value) for name, value in values})
    try:
        call = json.loads(text)
        name, arguments = str(call["name"]), call.get("arguments", {})
    except (ValueError, TypeError, KeyError, RecursionError):
        return Call("", text)
    return Call(name, arguments if isinstance(arguments, str) else json.dumps(arguments))


def _list_or_text(value: str) -> object:
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(value), list):
            return items
    return value.strip()


def results_in_text(calls: Sequence[Call], results: Sequence[str]) -> str:
    pairs = zip(calls, results, strict=True)
    return "\n\n".join(f'<result of="{call.name}">\n{text}\n</result>' for call, text in pairs)


def without_tools(prompt: Prompt) -> Prompt:
    """The same conversation as questions and answers, with the tools told in words."""
    if not prompt.tools:
        return prompt
    history, text = [*prompt.history], prompt.text
    for turn in prompt.turns:
        calls = turn.answer.calls
        made = [f'<call name="{call.name}">{call.arguments}</call>' for call in calls]
        history.append((text, "\n".join(filter(None, [turn.answer.text, *made])) or "…"))
        text = "\n\n".join(filter(None, [results_in_text(calls, turn.results), turn.text]))
    system = f"{prompt.system}\n\n{prompt.tools_in_words}".strip()
    return replace(prompt, system=system, history=(*history,), text=text, tools=(), turns=())


def as_one_text(prompt: Prompt) -> str:
    """For a model that knows no roles."""
    prompt = without_tools(prompt)
    turns = [f"{question}\n\nYour answer was:\n\n{answer}" for question, answer in prompt.history]
    return "\n\n".join(filter(None, [prompt.system, *turns, prompt.text]))
