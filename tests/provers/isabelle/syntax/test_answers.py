import pytest

from agent.provers.isabelle.syntax.answers import proof_in

STATEMENT = 'lemma goal: "P n"'
ISAR = "proof -\n  show ?thesis by simp\nqed"


@pytest.mark.parametrize(
    ("code", "proof"),
    [
        ("by simp", "by simp"),
        ("  apply simp\r\n  done\r\nend", "apply simp\ndone"),
        ("by simp end", "by simp"),
        ('by simp\n\n(* next *)\nlemma next: "Q" by auto', "by simp"),
        (f'theory T imports Main begin\nlemma goal: "P n"\n{ISAR}\n\nend\n', ISAR),
        (f'theorem renamed:\n  fixes n :: nat\n  assumes "False"\n  shows "P n"\n{ISAR}', ISAR),
        ('lemma goal: "P" using assms\n  by simp', "using assms\nby simp"),
        ('lemma goal: "P" proof -\n  show ?thesis by simp\nqed', ISAR),
        ('lemma goal: "P" by first\nlemma "Q" by second', "by first"),
        ('lemma goal: "∀x. by x" (* by no *) ..', ".."),
        ("lemma goal: ‹a ‹by› (*) b› by yes", "by yes"),
        ("lemma goal: \\<open>by\\<close> by yes", "by yes"),
        ('proof -\n  have "a\nend" by x\nqed', 'proof -\n  have "a\nend" by x\nqed'),
        ('lemma goal: "P"\nproof -\n  have "a +', "proof -\n  have"),
        ('lemma goal:\n  assumes "P', ""),
        ('fun f where "f x = x"', ""),
    ],
)
def test_the_proof_is_found(code, proof):
    assert proof_in(code, STATEMENT) == proof


def test_helper_lemmas_that_are_used_become_local_steps():
    code = """\
lemma unused: "A" by no
lemma deep [simp]: "rev (rev xs) = xs" by simp
lemma near: fixes k :: nat assumes "0 < k" shows "size ys < size ys + k"
  using assms by simp
lemma goal: "P n" by (simp add: near)
"""
    assert proof_in(code, STATEMENT).splitlines() == [
        "proof -",
        '  have deep [simp]: "rev (rev xs) = xs" for xs',
        "    by simp",
        '  have near: "size ys < size ys + k" if "0 < k" for k :: nat and ys',
        "    using that by simp",
        "  show ?thesis",
        "    by (simp add: near)",
        "qed",
    ]


def test_after_helpers_a_rule_is_shown_whole_as_we_state_it():
    code = 'lemma near: "Q" by simp\nlemma goal: "Changed" by (rule near)'
    assert '  show "A ⟹ B"\n' in proof_in(code, 'lemma goal: "A ⟹ B"')
