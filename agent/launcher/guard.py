"""`guard.py FD COMMAND...` runs a command, and leaves no descendant of it behind.

They are ended when the command exits, on SIGTERM, and when the pipe FD closes, which the kernel
does for a parent that dies even by SIGKILL.
"""

import ctypes
import os
import signal
import sys
import threading
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36
_GRACE_SECONDS = 1
_PROMPT_SECONDS = 0.1


def _has_descendants() -> bool:
    """Only on Linux is each of them a child of ours, or beneath one."""
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return sys.platform != "linux"
    return True


def _end_child(child: int) -> None:
    """Most commands are one process, which ends at once. On Linux no orphan of it gets away."""
    if sys.platform == "linux":
        os.kill(child, signal.SIGTERM)
        signal.sigtimedwait({signal.SIGCHLD}, _PROMPT_SECONDS)
        with suppress(ChildProcessError):
            os.waitpid(child, os.WNOHANG)


def _end_descendants() -> None:
    if not _has_descendants():
        return
    import psutil  # It takes longer to load than many commands take to run.

    # SIGTERM first, so that Java removes its temporary files.
    ending = signal.SIGTERM
    while alive := psutil.Process().children(recursive=True):
        for process in alive:
            with suppress(psutil.Error):
                process.send_signal(ending)
        psutil.wait_procs(alive, timeout=_GRACE_SECONDS)
        ending = signal.SIGKILL


def main(lifeline: int, command: list[str]) -> int:
    if sys.platform == "linux":
        # Orphans come to us, also those that left our session, as Isabelle's solvers do.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.set_inheritable(lifeline, False)
    awaited = {signal.SIGTERM, signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, lambda *_: None)  # macOS drops a blocked signal that is ignored
    signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    try:
        child = os.posix_spawnp(
            command[0], command, os.environ, setsigmask=(), setsigdef=(signal.SIGPIPE,)
        )
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return 127

    def watch_parent() -> None:
        os.read(lifeline, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch_parent, daemon=True).start()
    try:
        while signal.sigwait(awaited) == signal.SIGCHLD:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == child:
                    status = os.waitstatus_to_exitcode(ended[1])
                    return status if status >= 0 else 128 - status
        _end_child(child)
        return 128 + signal.SIGTERM
    finally:
        _end_descendants()


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
