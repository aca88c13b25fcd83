"""Lets a player at a terminal, a person or a model, answer in the place of a model server.

    python -m benchmarks.relay FOLDER next        waits for a request, and prints what is new in it
    python -m benchmarks.relay FOLDER reply ID    reads the answer from stdin, then does as `next`

The requests and answers stay in FOLDER, as the transcript.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from threading import Lock

from tests.scripted import Raw, Request, Scripted, refusal, scripted

_POLL_SECONDS = 0.2
_PATIENCE_SECONDS = 500
_TURN = Lock()


@dataclass(frozen=True)
class Mailbox:
    folder: Path

    def ask(self, messages: list[dict[str, str]]) -> str | None:
        """Waits for the answer. None if the request is withdrawn."""
        with _TURN:
            number = len([*self.folder.glob("*.ask")]) + 1
            self.put(f"{number}.ask", json.dumps(messages))
        while number in self.pending():
            time.sleep(_POLL_SECONDS)
        answer = self.folder / f"{number}.answer"
        return answer.read_text("utf-8") if answer.exists() else None

    def put(self, name: str, text: str) -> None:
        (fresh := self.folder / f"{name}.part").write_text(text, "utf-8")
        fresh.replace(self.folder / name)

    def numbers(self, kind: str) -> set[int]:
        return {int(file.stem) for file in self.folder.glob(f"*.{kind}")}

    def pending(self) -> list[int]:
        return sorted(self.numbers("ask") - self.numbers("answer") - self.numbers("withdrawn"))

    def withdraw(self) -> None:
        for number in self.pending():
            self.put(f"{number}.withdrawn", "")

    def messages(self, number: int) -> list[dict[str, str]]:
        return json.loads((self.folder / f"{number}.ask").read_text("utf-8"))

    def news(self, number: int) -> str:
        """A request without the player's own words, and without what earlier ones have shown."""
        first_in: dict[str, int] = {}
        for earlier in sorted({*self.numbers("shown"), number}):
            for key in _prefixes(self.messages(earlier)):
                first_in.setdefault(key, earlier)
        messages = self.messages(number)
        origins = [first_in[key] for key in _prefixes(messages)]
        said = [*zip(messages, origins, strict=True)]
        start = next(origin for message, origin in said if message["role"] == "user")
        place = "a new conversation" if start == number else f"the conversation of request {start}"
        new = [m for m, origin in said if origin == number and m["role"] != "assistant"]
        parts = [f"[{message['role']}]\n{message['content']}" for message in new or messages[-1:]]
        return "\n\n".join([f"=== Request {number}, in {place} ===", *parts])


def _prefixes(messages: list[dict[str, str]]) -> Iterator[str]:
    digest = sha256()
    for message in messages:
        digest.update(json.dumps(message).encode())
        yield digest.hexdigest()


@contextmanager
def relay(mailbox: Mailbox) -> Iterator[Scripted]:
    """It has no tool calls, so that the player gets the plain text form of them."""

    def answer(request: Request) -> Raw:
        if "tools" in request.body:
            return refusal(400, "this model does not support tools")
        message = {"content": mailbox.ask(request.body["messages"])}
        return Raw(200, {"choices": [{"message": message, "finish_reason": "stop"}]})

    with scripted(lambda *_: "", quirk=answer) as server:
        yield server


def next_request(mailbox: Mailbox) -> str:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (pending := mailbox.pending()):
        if (mailbox.folder / "end").exists():
            return "=== That was all. ==="
        if time.monotonic() > deadline:
            return "=== No request yet. Run `next` again. ==="
        time.sleep(_POLL_SECONDS)
    mailbox.put(f"{pending[0]}.shown", "")
    return mailbox.news(pending[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("command", choices=["next", "reply"])
    parser.add_argument("id", type=int, nargs="?")
    arguments = parser.parse_args()
    mailbox = Mailbox(arguments.folder)
    if arguments.command == "reply" and arguments.id in mailbox.pending():
        mailbox.put(f"{arguments.id}.answer", sys.stdin.read())
    elif arguments.command == "reply":
        print(f"Request {arguments.id} does not wait for an answer any more.\n")
    print(next_request(mailbox))


if __name__ == "__main__":
    main()
