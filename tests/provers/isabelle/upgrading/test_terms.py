import pytest

from agent.provers.isabelle.upgrading.terms import (
    NOTATIONS,
    in_terms,
    is_written,
    names_in,
    with_name,
    with_old_priorities,
    with_quotes_escaped,
)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("map (op + 1) (fold op * xs) = (op #)", "map ((+) 1) (fold (*) xs) = (#)"),
        ("stop + op x", "stop + op x"),
        ("op @ ''op + (* a *)'' x'' = ''( * )''", "(@) ''op + (* a *)'' x'' = ''( * )''"),
        ("( * ) a (* b_c *)", r"(*) a \<comment> \<open>\<open>b_c\<close>\<close>"),
        ("g = f (h t) x(a |-> b)", "g = (f (h t) x)(a |-> b)"),
        ("if c then m(a |-> b)(c |-> d) else m", "if c then m(a |-> b, c |-> d) else m"),
        ("mono_on (f o g) {0..1}", "mono_on {0..1} (f o g)"),
        ("SUP x:A. f (x::nat)", r"SUP x\<in>A. f (x::nat)"),
    ],
)
def test_old_notation_becomes_todays(old, new):
    command = f'lemma "{old}"'
    for rewrite in NOTATIONS.values():
        command = in_terms(command, rewrite)
    assert command == f'lemma "{new}"'


def test_a_bound_name_and_one_in_a_comment_are_not_free():
    assert names_in('lemma a: "ALL b. f b = c (* d *)"') == {"f": True, "c": False}


def test_a_constant_is_renamed_in_terms_alone_and_as_a_whole_word():
    command = "lemma old: \"old A.old old' ''old'' (* old *) = old\""
    assert (
        with_name(command, "old", "new") == "lemma old: \"new A.old old' ''old'' (* old *) = new\""
    )


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("INFIMUM", "x = INFIMUM (set xs) f", "x = Inf (f ` (set xs))"),
        ("multiset", r"g x \<in> multiset", "finite {y. 0 < g x y}"),
        ("multiset", r"\<forall>f \<in> multiset. P (f :: nat multiset)", None),
    ],
)
def test_a_constant_with_no_successor_is_written_out(name, old, new):
    assert with_name(f'"{old}"', name, "") == f'"{new or old}"'


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x = a + b choose f k + c", "x = (a + b choose f k) + c"),
        ("g (n choose k - 1) < n choose 2 * k", "g ((n choose k) - 1) < n choose 2 * k"),
        ("0 < n choose k --> P", "0 < n choose k --> P"),
        ("(n choose k) + 1", "(n choose k) + 1"),
    ],
)
def test_choose_is_grouped_as_it_was(old, new):
    assert with_old_priorities(old) == new


@pytest.mark.parametrize(
    ("uses", "template"),
    [
        ('lemma "a :\' b"', "_ :'' _"),
        ('lemma "a : b"', "_ :' _"),
    ],
)
def test_a_quote_in_a_template_is_escaped_only_if_terms_have_it(uses, template):
    command = 'notation t ("_ :\' _" [51, 51] 50)'
    new = with_quotes_escaped(command, lambda word: is_written(word, [command, uses]))
    assert new == f'notation t ("{template}" [51, 51] 50)'
