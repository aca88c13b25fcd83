"""The command line, with the toy prover registered: `python -m tests.toy solve File.toy`."""

from agent.cli import main
from agent.provers import BACK_ENDS
from tests.toy.back_end import ToyBackEnd

BACK_ENDS.append(ToyBackEnd())
main()
