"""The API and the parameters that one server takes, as learnt from what it refuses."""

import re
from dataclasses import dataclass, field

from agent.models.interface import Prompt
from agent.models.messages import tools
from agent.settings import Settings

_OPTIONAL = (
    *("n", "top_p", "temperature", "stop", "logprobs", "reasoning_effort", "reasoning", "store"),
    *("include", "stream_options", "stream"),
)
"""In the order of blame: `n must be 1 at temperature 0` is about `n`."""
_LIMITS = "max_tokens", "max_completion_tokens", "max_output_tokens"
_ONLY_RESPONSES = re.compile(
    r"\b(only\b.{0,40}|use (the )?/?)(v1/responses|responses api)", re.IGNORECASE
)
NO_TOOLS = re.compile(
    r"^(?=.*(\btool|function.call))(?=.*(support|enable|--jinja|unrecognized|unknown|extra input"
    r"|not (permitted|allowed)|thought.signature|should be non-empty))",
    re.IGNORECASE | re.DOTALL,
)
_WANTS_REASONING = re.compile(r"passed back|missing", re.IGNORECASE)
_LEAST_LIMIT = 256
"""A smaller number in a refusal is something else, such as the `1` of a range."""


@dataclass
class Dialect:
    settings: Settings
    dropped: set[str] = field(default_factory=set)
    limit_name: str = "max_tokens"
    longest_answer: int | None = None
    reasoning_field: str = ""
    """Under this name the server has given its reasoning, and gets it back."""

    def __post_init__(self) -> None:
        self.api = self.settings.api

    @property
    def calls_tools(self) -> bool:
        return self.api != "completions" and "tools" not in self.dropped

    @property
    def echoed(self) -> str:
        return "" if "echo" in self.dropped else self.reasoning_field

    def parameters(self, prompt: Prompt, count: int) -> dict[str, object]:
        own, effort = prompt.temperature, self.settings.reasoning_effort
        optional: dict[str, object] = {
            "temperature": self.settings.temperature if own is None else own,
            "top_p": self.settings.top_p,
            "stream": True,
            "n": count if count > 1 else None,
        }
        limit = min(prompt.answer_tokens, self.longest_answer or prompt.answer_tokens)
        if self.api == "responses":
            optional |= {"store": False, "reasoning": effort and {"effort": effort}}
            # Nothing is stored there, so the reasoning of earlier turns has to travel.
            optional["include"] = ["reasoning.encrypted_content"] if prompt.tools else None
        elif "stream" not in self.dropped:
            optional["stream_options"] = {"include_usage": True}
        # A chat model may write a stop string in its reasoning, and then never answers.
        if self.api == "chat":
            optional |= {"reasoning_effort": effort, "logprobs": prompt.logprobs or None}
        elif self.api == "completions":
            optional |= {"stop": [*prompt.stop] or None, "logprobs": int(prompt.logprobs) or None}
        optional["tools"] = tools(prompt, self.api) or None
        taken = {n: v for n, v in optional.items() if v is not None and n not in self.dropped}
        return {"max_output_tokens" if self.api == "responses" else self.limit_name: limit, **taken}

    def refused_options(self, refusal: str) -> set[str]:
        """The user's settings that the refusals so far were about, with the latest."""
        # A limit that only has another name is not refused.
        named = [name for name in _LIMITS if name in refusal]
        refused = {
            "temperature": "temperature" in self.dropped,
            "top_p": "top_p" in self.dropped,
            "reasoning_effort": not self.dropped.isdisjoint({"reasoning", "reasoning_effort"}),
            "api": self.api != self.settings.api or _ONLY_RESPONSES.search(refusal),
            "answer_tokens": self.longest_answer or len(named) == 1,
        }
        return {name for name, is_refused in refused.items() if is_refused}

    def learn(self, sent: dict[str, object], refusal: str) -> str | None:
        """Change what a refusal is about. Gives its name, or None if nothing is left to change.

        The limit on the answer is never dropped, since the budget rests on it.
        """
        if "max_output_tokens" not in sent and _ONLY_RESPONSES.search(refusal):
            if self.api == "completions":
                return None
            self.api = "responses"
            return "api"
        words = set(re.findall(r"(?<!\\)\b\w+", refusal.lower()))
        if "max_tokens" in sent and "max_completion_tokens" in words:
            self.limit_name = "max_completion_tokens"
            return "limit"
        limit = next(value for name, value in sent.items() if name in _LIMITS)
        assert isinstance(limit, int)
        lower = [int(w) for w in words if w.isdecimal() and _LEAST_LIMIT <= int(w) < limit]
        if lower and not words.isdisjoint(_LIMITS):
            self.longest_answer = max(lower)
            return "limit"
        if "thinking" in words and "reasoning_content" not in words:
            words |= {"reasoning_effort", "reasoning"}
        blamed = [name for name in _OPTIONAL if name in sent and name in words]
        if "tools" in sent and "reasoning_content" in words and _WANTS_REASONING.search(refusal):
            if not self.reasoning_field:  # The turns were saved by an earlier start.
                self.reasoning_field = "reasoning_content"
                return "echo"
            blamed.append("tools")
        elif "tools" in sent:
            blamed += ["echo"] * (self.echoed in words) + ["tools"] * bool(NO_TOOLS.search(refusal))
        # Servers have many words for refusing several choices.
        blamed += ["n"] if "n" in sent else []
        self.dropped.update(blamed[:1])
        return next(iter(blamed), None)
