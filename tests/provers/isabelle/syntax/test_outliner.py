from agent.provers.isabelle.syntax.outliner import render
from agent.provers.outline import Block, Rest, Step


def after_using(proof):
    slot = Block((Step(("using foo",), lead="\n    "),), Rest(" ", proof))
    return render(Block((Step(("proof -",)), Step(('have "P"', ""), (slot,), lead="\n  "))))


def test_new_facts_join_the_authors_unless_one_needs_those_to_be_in_scope():
    assert after_using("using bar by simp").endswith("using foo bar by simp")
    instance = r"using \<open>Q x\<close>[of 1] by simp"
    assert after_using(instance).endswith(f"using foo {instance}")


def test_a_structured_proof_starts_a_line_below_its_claim():
    assert after_using("proof -\n  show ?thesis ..\nqed").endswith(
        '  have "P"\n    using foo\n  proof -\n    show ?thesis ..\n  qed'
    )
