"""The JSON of OpenAI-compatible servers, parsed as loosely as they write it."""

import json
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, NonNegativeInt

from agent.models.interface import Answer, Call


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class _Meta(_Frozen):
    n_ctx: int | None = None


class Listed(_Frozen):
    id: str
    owned_by: str | None = None
    max_model_len: int | None = None
    meta: _Meta | None = None

    @property
    def window(self) -> int | None:
        """As vLLM gives it, or as llama.cpp does."""
        return self.max_model_len or (self.meta.n_ctx if self.meta else None)


class Listing(_Frozen):
    data: list[Listed]


class _Part(_Frozen):
    text: str = ""


class Function(_Frozen):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class ToolCall(_Frozen):
    """A whole one, or a piece of one in a stream."""

    index: int | None = None
    id: str | None = None
    function: Function | None = None
    extra_content: dict[str, Any] | None = None

    @property
    def call(self) -> Call:
        function = self.function or Function()
        arguments = function.arguments or ""
        return Call(
            function.name or "",
            arguments if isinstance(arguments, str) else json.dumps(arguments),
            self.id or "",
            json.dumps(self.extra_content) if self.extra_content else "",
        )


class Message(_Frozen):
    content: str | list[_Part] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    tool_calls: list[ToolCall] | None = None
    reasoning_items: list[dict[str, Any]] | None = None
    refusal: str | None = None

    @property
    def reasoning_field(self) -> str:
        return "reasoning_content" if self.reasoning_content else "reasoning" * bool(self.reasoning)


class _Token(_Frozen):
    logprob: float | None = None


class Logprobs(_Frozen):
    content: list[_Token] | None = None
    """For chat, and from llama.cpp for completions too."""
    token_logprobs: list[float | None] | None = None

    @property
    def total(self) -> float | None:
        each = self.token_logprobs or [token.logprob for token in self.content or []]
        return sum(logprob or 0 for logprob in each) if each else None


class Choice(_Frozen):
    """A whole one, or a piece of one in a stream."""

    index: int = 0
    text: str | None = None
    message: Message = Field(default=Message(), validation_alias=AliasChoices("message", "delta"))
    finish_reason: str | None = None
    logprobs: Logprobs | None = None

    @property
    def answer(self) -> Answer:
        content = self.text or self.message.content or ""
        return Answer(
            content if isinstance(content, str) else "".join(part.text for part in content),
            self.message.reasoning_content or self.message.reasoning or "",
            self.logprobs.total if self.logprobs else None,
            continues=self.text is not None,
            calls=tuple(made.call for made in self.message.tool_calls or ()),
            sealed=json.dumps(items) if (items := self.message.reasoning_items) else "",
        )


class _Details(_Frozen):
    cached_tokens: NonNegativeInt | None = None
    reasoning_tokens: NonNegativeInt | None = None


def _either(chat: str, responses: str) -> Any:
    return Field(default=None, validation_alias=AliasChoices(chat, responses))


class Counts(_Frozen):
    prompt_tokens: NonNegativeInt | None = _either("prompt_tokens", "input_tokens")
    completion_tokens: NonNegativeInt | None = _either("completion_tokens", "output_tokens")
    total_tokens: NonNegativeInt | None = None
    of_prompt: _Details | None = _either("prompt_tokens_details", "input_tokens_details")
    of_completion: _Details | None = _either("completion_tokens_details", "output_tokens_details")

    @property
    def cached(self) -> int:
        return (self.of_prompt and self.of_prompt.cached_tokens) or 0

    @property
    def reasoning(self) -> int:
        return (self.of_completion and self.of_completion.reasoning_tokens) or self.uncounted

    @property
    def uncounted(self) -> int:
        """Gemini bills its thinking, and counts it in the total alone."""
        if self.prompt_tokens is None:
            return 0
        return max(0, (self.total_tokens or 0) - self.prompt_tokens - (self.completion_tokens or 0))


class Completion(_Frozen):
    choices: list[Choice]
    usage: Counts | None = None


class _Error(_Frozen):
    message: str = "an error"
    code: str | int | None = None


class _Item(_Frozen):
    type: str
    content: list[_Part] | None = None
    summary: list[_Part] | None = None
    encrypted_content: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: str | None = None


class _Incomplete(_Frozen):
    reason: str | None = None


class Response(_Frozen):
    """Of the Responses API."""

    output: list[_Item]
    status: str | None = None
    incomplete_details: _Incomplete | None = None
    usage: Counts | None = None
    error: _Error | None = None

    @property
    def completion(self) -> Completion:
        def text(kind: str) -> str:
            items = (item for item in self.output if item.type == kind)
            each = ("".join(p.text for p in item.content or item.summary or ()) for item in items)
            return "\n\n".join(each)

        calls = [
            ToolCall(id=item.call_id, function=Function(name=item.name, arguments=item.arguments))
            for item in self.output
            if item.type == "function_call"
        ]
        # With no id, by which the server would look for an item that it has not stored.
        sealed = [
            {"type": "reasoning", "summary": [], "encrypted_content": item.encrypted_content}
            for item in self.output
            if item.type == "reasoning" and item.encrypted_content
        ]
        filtered = self.incomplete_details and self.incomplete_details.reason == "content_filter"
        ending = "length" if self.status == "incomplete" else "stop"
        choice = Choice(
            message=Message(
                content=text("message"),
                reasoning=text("reasoning"),
                tool_calls=calls,
                reasoning_items=sealed,
            ),
            finish_reason="content_filter" if filtered else ending,
        )
        return Completion(choices=[] if self.error else [choice], usage=self.usage)


class Event(_Frozen):
    """One event of a stream, in any of the three APIs."""

    choices: list[Choice] | None = None
    usage: Counts | None = None
    type: str | None = None
    response: Response | None = None
    error: _Error | str | None = None
    message: str | None = None

    @property
    def failure(self) -> str | None:
        error = self.error or (self.response and self.response.error)
        if isinstance(error, _Error):
            return f"{error.message} ({error.code})" if error.code else error.message
        return error or ((self.message or "an error") if self.type == "error" else None)
