"""Bounds and estimates of token counts, since the model's tokenizer is not at hand."""

import re

from agent.models.interface import Prompt
from agent.settings import ANSWER_TOKENS, Settings, answer_limit

_BYTES_PER_TOKEN = 2.5
"""Formal text is denser than prose, which has about 4."""
_CHAT_TEMPLATE_TOKENS = 64
_TURN_TOKENS = 16
"""What a chat template adds to an earlier question and its answer."""
_USUAL_PROMPT_TOKENS = 8192
_PIECE = re.compile(r"[^\w\s]?[^\W\d_]+|\d+|[^\w\s]+")


def size(prompt: Prompt) -> int:
    texts = prompt.system, *(text for turn in prompt.history for text in turn), prompt.text
    return len("".join(texts).encode(errors="replace")) + _TURN_TOKENS * len(prompt.history)


def most_tokens(prompt_bytes: int) -> int:
    return prompt_bytes + _CHAT_TEMPLATE_TOKENS


def likely_tokens(text: str) -> int:
    return round(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)


def fewest_tokens(text: str) -> int:
    """Tokenizers split between words, numbers and signs before they merge anything."""
    return len(_PIECE.findall(text)) * 9 // 10


def room(
    settings: Settings, window: int | None = None, *, reasons: bool = False
) -> tuple[int, int]:
    """The most bytes of a prompt, and the most tokens of its answer."""
    answer = answer_limit(settings, reasons=reasons)
    context = settings.context_tokens or _USUAL_PROMPT_TOKENS + answer
    context = min(context, window or context)
    if answer >= context:
        answer = max(1, context // 2)
    elif not settings.answer_tokens and answer > ANSWER_TOKENS:
        answer = min(answer, max(context // 2, context - _USUAL_PROMPT_TOKENS))
    return int(max(0, context - answer - _CHAT_TEMPLATE_TOKENS) * _BYTES_PER_TOKEN), answer
