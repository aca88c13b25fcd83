import pytest


@pytest.fixture(params=["REPL", "server"])
def provers(request, provers, provers_with_no_repl):
    """Each test here runs on both steppers."""
    return provers if request.param == "REPL" else provers_with_no_repl
