import sys
from itertools import count


def lines_run(work, *arguments):
    """A measure of work that does not depend on the machine's load."""
    lines = count()

    def trace(*_):
        next(lines)
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work(*arguments)
    finally:
        sys.settrace(before)
    return next(lines)
