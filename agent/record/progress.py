"""Events as plain lines, while a run goes on."""

from collections.abc import Callable

from agent.record.events import Event, Listener
from agent.record.legible import counted, headline, inert, legible


def progress_lines(say: Callable[[str], None], verbose: bool) -> Listener:
    def listen(event: Event) -> None:
        if line := milestone(event):
            say(line)
        elif verbose and "task" in event and (line := activity(event)):
            indent = "  " * (event["depth"] + 1)
            say(legible(f"{indent}[{event['theorem']} #{event['task']}] {line}"))

    return listen


def milestone(event: Event) -> str | None:
    """Fit to show. A notice keeps its symbols as they are spelled, since it may be about that."""
    if event["event"] == "notice":
        return inert(str(event["message"]))
    line = _milestone(event)
    return line and legible(line)


def _milestone(event: Event) -> str | None:
    match event:
        case {"event": "file_started", "file": file, "number": number, "of": files}:
            return f"Checking {file}" + (f" ({number} of {files})" if files > 1 else "")
        case {"event": "file_opened", "file": file, "targets": count}:
            return f"{file}: {counted(count, 'target') if count else 'no target'}"
        case {"event": "file_ended", "file": file, "error": _}:
            return f"{file}: cannot be opened"
        case {"event": "search_ended", "theorem": name, "outcome": outcome, "seconds": seconds}:
            how = "reused an earlier proof" if event.get("reused") else outcome
            return f"  {name}: {how} ({seconds:.1f} s)"
        case {"event": "final_check_started"}:
            return "Running the final check"
        case {"event": "proof_refused", "theorem": name, "reason": reason}:
            return f"  {name}: {reason}"
    return None


def activity(event: Event) -> str | None:
    """What an agent's event says that it does."""
    match event:
        case {"event": "task_started", "goal": goal}:
            return f"goal: {headline(goal)}"
        case {"event": "task_ended", "status": status, "seconds": seconds}:
            return f"{status} after {seconds:.1f} s"
        case {"event": "semi_proof", "origin": origin, "holes": holes}:
            return f"semi-proof of a {origin} draft, with {counted(holes, 'hole')}"
        case {"event": "hammer_started", "effort": effort, "goal": goal}:
            return f"trying {effort} automation on {headline(goal)}"
        case {"event": "hammer", "effort": effort, "goal": goal, "proof": proof}:
            found = " ".join((proof or "no proof").split())
            return f"{effort} automation on {headline(goal)}: {found}"
        case {"event": "back_off", "kept": kept, "of": steps}:
            return f"backing off to {kept} of a block's {steps} steps"
        case {"event": "goal_reused", "goal": goal}:
            return f"reused the proof of {headline(goal)}"
        case {"event": "goal_refuted", "goal": goal, "counterexample": values}:
            return f"{headline(goal)} is false: {values}"
        case {"event": "goal_awaited"}:
            return "waiting for another agent on the same goal"
        case {"event": "model_asked", "samples": samples}:
            return f"asking the model for {counted(len(samples), 'sample')}"
        case {"event": "model_call", "error": error}:
            return f"no answer from the model: {error}"
        case {"event": "model_call"}:
            return "the model answered"
    return None
