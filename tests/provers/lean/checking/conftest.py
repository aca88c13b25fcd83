import pytest


@pytest.fixture
def provers(stepper, provers, provers_with_no_repl):
    """Each test here runs on both steppers."""
    return provers if stepper == "REPL" else provers_with_no_repl
