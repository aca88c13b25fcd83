"""What calls cost, and the most that a run can."""

from agent.budget import Usage
from agent.errors import BadInput
from agent.models.tokens import conversation_room, most_tokens, room
from agent.settings import Settings

_FREE = ("vllm:", "replay:")


def price_of(settings: Settings) -> tuple[float, float]:
    """Dollars for a million prompt and completion tokens. A cap needs a price that is known.

    No list of hosted models' prices is kept: an outdated one would make the cap untrue.
    """
    if settings.price:
        if min(settings.price) < 0:
            raise BadInput("--price cannot be negative.")
        return settings.price
    if settings.max_cost is not None and settings.model and not settings.model.startswith(_FREE):
        raise BadInput(
            f"--max-cost needs the price of {settings.model}. Add --price IN,OUT, "
            "in US dollars for a million prompt and completion tokens."
        )
    return 0, 0


def priced(price: tuple[float, float], calls: int, prompt: int, completion: int) -> Usage:
    return Usage(calls, prompt, completion, (prompt * price[0] + completion * price[1]) / 1e6)


def worst_case(settings: Settings, theorems: int) -> Usage:
    """The most of each figure: every call made, with the longest prompt and answer."""
    price = price_of(settings)
    if not settings.model:
        return Usage()
    calls = theorems * settings.max_calls
    prompt_bytes, answer_tokens = (
        conversation_room(settings) if settings.policy == "agent" else room(settings, reasons=True)
    )
    prompt, completion = calls * most_tokens(prompt_bytes), calls * answer_tokens
    if settings.max_tokens is not None and prompt + completion > settings.max_tokens:
        # The dearer kind of token takes as much of the cap as it can.
        if price[0] > price[1]:
            prompt = min(prompt, settings.max_tokens)
            completion = settings.max_tokens - prompt
        else:
            completion = min(completion, settings.max_tokens)
            prompt = settings.max_tokens - completion
    cost = priced(price, calls, prompt, completion).cost
    cap = cost if settings.max_cost is None else settings.max_cost
    return Usage(calls, prompt, completion, min(cost, cap))
