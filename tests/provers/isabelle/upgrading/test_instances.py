from agent.provers.isabelle.upgrading.instances import reinstantiated, with_variable


def test_a_fact_gets_fewer_arguments_another_order_or_none():
    assert [text for _, text in reinstantiated('using f[of "a b" c] g')] == [
        'using f[of "a b"] g',
        "using f[of c] g",
        'using f[of _ "a b" c] g',
        'using f[of "a b" _ c] g',
        'using f[of c "a b"] g',
        "using f g",
    ]


def test_a_limit_on_subgoals_is_no_attribute():
    assert not [*reinstantiated("apply auto[1]")]


def test_a_variable_that_is_gone_gives_way_to_each_of_the_facts_own():
    found = with_variable('apply (rule_tac a = "a = b" in r)', "a", ["r: ?x ?f1.0 ?x"])
    assert [text for _, text in found] == [
        'apply (rule_tac x = "a = b" in r)',
        'apply (rule_tac ?f1.0 = "a = b" in r)',
    ]
