from agent.provers.brief import nearby
from agent.provers.helper import Helper


def test_the_nearest_lemmas_are_shown_in_the_order_of_the_file_and_no_hole_as_a_model():
    def lemma(number, about, proof="simp"):
        statement = f"lemma l{number}: {about}"
        return Helper((f"l{number}",), f"{statement} {proof}", statement)

    near = [lemma(0, "size x"), lemma(1, "size y", "sorry")]
    far = [lemma(number, "other") for number in range(2, 40)]
    brief = nearby([Helper(("size",), "def size"), *near, *far], "size z")
    assert brief.nearby == tuple(lemma.statement for lemma in (*near, *far[-28:]))
    assert brief.proofs == tuple(lemma.text for lemma in (near[0], *far[-2:]))
