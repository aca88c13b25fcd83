"""What a run that is still going has, from its events."""

from collections.abc import Sequence

from agent.budget import Usage
from agent.record.events import Event
from agent.record.result import Status, TheoremResult

TELLING = {
    "search_started",
    "search_ended",
    "task_ended",
    "theorem_ended",
    "model_call",
    "semi_proof",
}
"""The events that are read here."""
_OUTCOMES = {
    "found": "a proof is found, and waits for the final check",
    "refuted": "a counterexample is found",
    "open": "no proof so far",
}


def theorems_so_far(events: Sequence[Event]) -> list[TheoremResult]:
    """Each that has been searched. It is `open` until its file has had the final check."""
    theorems: dict[tuple[str, int], TheoremResult] = {}
    for event in events:
        key = event.get("theorem", ""), event.get("line", 0)
        match event:
            case {"event": "search_started", "file": file}:
                theorems[key] = TheoremResult(
                    name=key[0], file=file, line=key[1], status=Status.OPEN, message="searching"
                )
            case {"event": "theorem_ended"}:
                theorems[key] = TheoremResult.model_validate({**event, "name": key[0]})
            case {"event": "search_ended", "outcome": outcome} if key in theorems:
                theorems[key].message = _OUTCOMES[outcome]
            case {"event": "semi_proof", "origin": "given", "messages": said} if key in theorems:
                known = theorems[key].message or ""
                new = (f"\nOf the draft: {error}" for error in said if error not in known)
                theorems[key].message = known + "".join(new)
            case {"event": "task_ended", "depth": 0, "proof": proof} if key in theorems:
                theorems[key].semi_proof = proof
    return [*theorems.values()]


def usage_so_far(events: Sequence[Event]) -> Usage:
    calls = (event for event in events if event["event"] == "model_call")
    each = (
        Usage(len(e["samples"]), e["prompt_tokens"], e["completion_tokens"], e["cost"])
        for e in calls
    )
    return sum(each, Usage())
