"""Reads the body of a reply, which a server may stream as events or send at once."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from io import StringIO

from agent.models.interface import MAX_ANSWER_CHARACTERS, Failing, Lost
from agent.models.wire import (
    Choice,
    Completion,
    Counts,
    Event,
    Function,
    Logprobs,
    Message,
    Response,
    ToolCall,
)

MAX_BYTES = 16 * MAX_ANSWER_CHARACTERS
_CALL_BYTES = 4096
"""What each call counts for, so that a stream of empty ones ends too."""
_TOO_LARGE = f"the reply is over {MAX_BYTES >> 20} MB"


async def read_body(
    chunks: AsyncIterator[bytes], api: str, streamed: bool, heard: Callable[[], None]
) -> Completion:
    """Raises `Lost`, or pydantic's `ValidationError` for what is no reply of this API."""
    pending, events = bytearray(), _Events()
    async for chunk in chunks:
        heard()
        pending += chunk
        if streamed and b"\n" in chunk:
            *lines, pending = pending.split(b"\n")
            for line in lines:
                events.take(line)
        if len(pending) + events.size > MAX_BYTES:
            raise Lost(_TOO_LARGE)
    if streamed:
        events.take(pending)
        return events.completion()
    text = pending.decode(errors="replace")
    if api == "responses":
        return Response.model_validate_json(text).completion
    return Completion.model_validate_json(text)


@dataclass
class _Events:
    size: int = 0
    _choices: dict[int, "_Growing"] = field(default_factory=dict)
    _usage: Counts | None = None
    _response: Response | None = None
    _ended: bool = False

    def take(self, line: bytearray) -> None:
        name, _, data = line.decode(errors="replace").partition(":")
        if name != "data" or not data.strip():
            return
        if data.strip() == "[DONE]":
            self._ended = True
            return
        event = Event.model_validate_json(data)
        if failure := event.failure:
            raise Failing(f"it gave up in mid-answer: {failure}")
        self._usage = event.usage or self._usage
        if event.type in ("response.completed", "response.incomplete"):
            self._response = event.response
        for piece in event.choices or ():
            # Each piece counts, so that a stream of empty ones ends too.
            self.size += 16 + self._choices.setdefault(piece.index, _Growing()).add(piece)
            self._ended |= piece.finish_reason is not None

    def completion(self) -> Completion:
        if self._response:
            return self._response.completion
        if not self._ended:
            raise Failing("its answer broke off")
        choices = [self._choices[index].whole() for index in sorted(self._choices)]
        return Completion(choices=choices, usage=self._usage)


@dataclass
class _GrowingCall:
    first: ToolCall
    arguments: StringIO = field(default_factory=StringIO)

    def goes_on_in(self, piece: ToolCall) -> bool:
        """Gemini and Ollama may send several whole calls under one index, or under none."""
        if piece.index != self.first.index and piece.index is not None:
            return False
        return piece.id == self.first.id if piece.id else not piece.call.name

    def whole(self) -> ToolCall:
        function = Function(name=self.first.call.name, arguments=self.arguments.getvalue())
        return self.first.model_copy(update={"function": function})


@dataclass
class _Growing:
    """One choice of a stream."""

    text: StringIO = field(default_factory=StringIO)
    reasoning: StringIO = field(default_factory=StringIO)
    logprob: float | None = None
    continues: bool = False
    reasoning_field: str = ""
    refusal: str | None = None
    finish_reason: str | None = None
    calls: list[_GrowingCall] = field(default_factory=list)

    def add(self, piece: Choice) -> int:
        """Gives the characters that it adds."""
        answer = piece.answer
        if answer.logprob is not None:
            self.logprob = (self.logprob or 0) + answer.logprob
        self.reasoning_field = piece.message.reasoning_field or self.reasoning_field
        self.refusal = self.refusal or piece.message.refusal
        self.continues |= answer.continues
        self.finish_reason = piece.finish_reason or self.finish_reason
        added = self.text.write(answer.text) + self.reasoning.write(answer.reasoning)
        for part in piece.message.tool_calls or ():
            call = next((c for c in reversed(self.calls) if c.goes_on_in(part)), None)
            if not call:
                self.calls.append(call := _GrowingCall(part))
                added += _CALL_BYTES
            added += call.arguments.write(part.call.arguments)
        return added

    def whole(self) -> Choice:
        text, thought = self.text.getvalue(), self.reasoning.getvalue()
        is_content = self.reasoning_field == "reasoning_content"
        return Choice(
            text=text if self.continues else None,
            message=Message(
                content=text,
                refusal=self.refusal,
                reasoning=None if is_content else thought,
                reasoning_content=thought if is_content else None,
                tool_calls=[call.whole() for call in self.calls],
            ),
            finish_reason=self.finish_reason,
            logprobs=None if self.logprob is None else Logprobs(token_logprobs=[self.logprob]),
        )
