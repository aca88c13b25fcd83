import pytest

from agent.provers.isabelle.syntax.commands import Command, end_of_proof

KINDS = {"lemma": "thy_goal_stmt", "apply": "prf_script", "by": "qed"}


@pytest.mark.parametrize(
    ("names", "end"),
    [
        ("lemma sledgehammer lemma", 2),
        ("lemma apply try0 text lemma", 3),
        ("lemma by quickcheck lemma", 2),
    ],
)
def test_a_search_that_stands_for_the_rest_of_a_proof_is_part_of_it(names, end):
    commands = [Command(KINDS.get(name, "diag"), name, (), 0, 0) for name in names.split()]
    assert end_of_proof(commands, 0) == end
