"""The states that the versions of one theory share, and what scans have learnt of them.

A state's id is a digest of all the text that leads to it. So two versions have the same states down
to their first difference, and a scan need run only what follows.
"""

import secrets
from collections import Counter, deque
from collections.abc import Collection, Iterable, Mapping

from agent.provers.interface import State
from agent.provers.isabelle.process.service import Attached
from agent.provers.isabelle.process.stepper import Answer

KEPT_VERSIONS = 4
_KEPT_CHECKPOINTS = 200


class History:
    def __init__(self, attached: Attached, header: str, *, lasting: bool) -> None:
        self.root = State(secrets.token_hex(16), text=header)
        self.attached = attached
        self.present: set[str] = set()
        """The states that the service holds."""
        self.answers: dict[str, dict[str, Answer]] = {}
        """What scans, and never searches, have asked, by state and question."""
        self.checkpoints: dict[str, str] = {}
        """The ids of the plain check's states, by their keys, the least recently used first."""
        self._users: Counter[str] = Counter()
        self._kept: deque[Collection[str]] = deque()
        self._most = KEPT_VERSIONS if lasting else 0

    def restart(self, attached: Attached) -> None:
        self.attached = attached
        self.present.clear()
        self.answers.clear()
        self.checkpoints.clear()

    @property
    def is_lasting(self) -> bool:
        return self._most > 0

    def keep_checkpoints(self, latest: Mapping[str, str]) -> None:
        held = {key: id for key, id in self.checkpoints.items() if key not in latest}
        held = self.checkpoints = held | {**latest}
        surplus = len(held) - (_KEPT_CHECKPOINTS if self.is_lasting else 0)
        if old := [held.pop(key) for key in [*held][: max(0, surplus)]]:
            self.attached.service.send("forget", *old)

    def use(self, id: str) -> None:
        self._users[id] += 1

    def release(self, ids: Iterable[str]) -> None:
        unused = []
        for id in ids:
            self._users[id] -= 1
            if self._users[id] <= 0:
                del self._users[id]
                self.answers.pop(id, None)
                self.present.discard(id)
                unused.append(id)
        if unused:
            self.attached.service.send("forget", *unused)

    def retire(self, version: Collection[str]) -> None:
        """Releases the states of a scan, once enough others have come after it."""
        if len(version) > 1:
            self._kept.append(version)
        else:
            self.release(version)
        while len(self._kept) > self._most:
            self.release(self._kept.popleft())

    def end(self) -> None:
        """No new scan will come."""
        self._most = 0
        self.retire(())
        self.keep_checkpoints({})
