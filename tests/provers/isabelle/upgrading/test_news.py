import pytest


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("plus_zero", ["add_zero"]),
        ("flipped", ["straight [symmetric]"]),
        ("either", ["this_one", "that_one"]),
        ("a.two", ["b.two"]),
        ("bigplus_zero", ["plus_zero", "add_zero"]),
        *((word, []) for word in ("command", "a", "null")),
    ],
)
def test_a_name_is_followed_through_its_renamings(news, old, new):
    assert [renaming.name for renaming in news.successors(old, by_parts=True)] == new


def test_a_citation_has_the_release_and_the_sentence(news):
    cited = "NEWS of Isabelle2018: Session-qualified theory names are mandatory."
    assert news.cite("theory names are") == cited
    assert news.cite("a change that this release lacks") is None
