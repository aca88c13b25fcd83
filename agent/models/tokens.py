"""Bounds and estimates of token counts, since the model's tokenizer is not at hand."""

import json
import re
from dataclasses import replace

from agent.models.interface import Answer, Prompt
from agent.settings import ANSWER_TOKENS, Settings, answer_limit

_BYTES_PER_TOKEN = 2.5
"""Formal text is denser than prose, which has about 4."""
_CHAT_TEMPLATE_TOKENS = 64
_TURN_TOKENS = 16
"""What a chat template adds to an earlier question and its answer."""
_USUAL_PROMPT_TOKENS = 8192
_CONVERSATION_TOKENS = 65536
_PIECE = re.compile(r"[^\w\s]?[^\W\d_]+|\d+|[^\w\s]+")


def size(prompt: Prompt) -> int:
    texts, messages = spoken(prompt), len(prompt.history)
    for turn in prompt.turns:
        texts += [written(replace(turn.answer, text="")), turn.answer.sealed]
        messages += 1 + 4 * len(turn.results)
    if prompt.tools:
        texts.append(max(json.dumps([*map(vars, prompt.tools)]), prompt.tools_in_words, key=len))
    return len("".join(texts).encode(errors="replace")) + _TURN_TOKENS * messages


def spoken(prompt: Prompt) -> list[str]:
    """Without reasoning, calls and the list of tools, which a chat template may leave out."""
    texts = [prompt.system, *(text for turn in prompt.history for text in turn), prompt.text]
    for turn in prompt.turns:
        texts += [turn.answer.text, *turn.results, turn.text]
    return texts


def written(answer: Answer) -> str:
    """All that the model was paid for."""
    calls = (call.name + call.arguments for call in answer.calls)
    return "".join([answer.reasoning, answer.text, *calls])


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
    return _bytes_in(context - answer), answer


def conversation_room(settings: Settings, window: int | None = None) -> tuple[int, int]:
    """As `room`. A conversation grows, and one answer in it may be a whole file of lemmas."""
    answer = answer_limit(settings, reasons=True)
    context = settings.context_tokens or _CONVERSATION_TOKENS + answer
    context = min(context, window or context)
    if answer >= context or not settings.answer_tokens:
        answer = min(answer, max(1, context // 3))
    return _bytes_in(context - answer), answer


def _bytes_in(tokens: int) -> int:
    return int(max(0, tokens - _CHAT_TEMPLATE_TOKENS) * _BYTES_PER_TOKEN)
