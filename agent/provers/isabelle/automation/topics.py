"""The rules that one reaches for at the sight of an operator, and that are no default."""

import re
from collections.abc import Iterator

from agent.provers.isabelle.automation.situation import BRIEF, Situation, unique
from agent.provers.recipe import Recipe

CONGRUENCE = r"\] \(mod "
_ORDER = r"(?=.*(?:\\<le>|(?<!\\)< ))"
_SIGNS = "zero_le_mult_iff zero_less_mult_iff mult_le_0_iff mult_less_0_iff"
_RULES = (
    (r"\b(Complex|Re|Im|cnj)\b|\\<i>", "complex_eq_iff"),
    (CONGRUENCE, "cong_def"),
    (r"\bchoose\b", "binomial_fact' fact_numeral"),
    (r"\bcmod\b", "cmod_def"),
    (r"\b(gcd|lcm)\b.*\d", "gcd_non_0_nat gcd_non_0_int lcm_nat_def lcm_int_def"),
    (r"\btan\b", "tan_def"),
    (r"\b(sin|cos) \(2", "sin_double cos_double_cos"),
    (r"\b(sin|cos) \([^()]*[+-]", "sin_add cos_add sin_diff cos_diff"),
    (r"\bsin\b.*\^", "sin_squared_eq"),
    (r"\blog\b", "log_def"),
    (r"\b(log|ln)\b", "ln_mult ln_div ln_realpow log_mult log_divide log_nat_power"),
    (r"\bpowr\b", "powr_add powr_diff powr_mult powr_divide powr_powr powr_realpow"),
    (r"\bsqrt\b", "real_sqrt_mult real_sqrt_divide"),
    (r"\\<bar>", "abs_if"),
    (r"\b(min|max)\b", "min_def max_def"),
    (r"\\<lfloor>|\\<lceil>", "floor_eq_iff ceiling_eq_iff le_floor_iff ceiling_le_iff"),
    (r"\bfact\b", "fact_numeral"),
    (r"\^", "power_add power_mult_distrib power_divide"),
    (r"\^ \(", "power_add power_mult"),
    (r"\^.*\bmod\b", "power_mod"),
    (r"\bdvd\b", "dvd_eq_mod_eq_0"),
    (rf"^{_ORDER}.*\*", _SIGNS),
    (rf"^{_ORDER}.*/", "zero_le_divide_iff zero_less_divide_iff divide_le_0_iff divide_less_0_iff"),
    (r"\\<Sum>|\bsum\b", "sum.distrib sum_distrib_left sum_subtractf"),
    (r"\.\.<?\d\b|(?:<|\\<le>)\d\.", "numeral_eq_Suc"),
    (r"#", "Cons_eq_append_conv append_eq_Cons_conv"),
    (r"\\<(forall|exists)>.*\\<in>|\\<union>", "ball_Un bex_Un"),
    (r"\binsert\b|\\<in>.*(-|\\<setminus>) \{", "insert_absorb"),
    (r"\bfinite\b|\bcard\b", "finite_subset"),
    (r"\bcard\b", "card_insert_if card_image card_Un_disjoint"),
    (r"\b(inj|surj|bij|mono)", "inj_on_def surj_def bij_betw_def mono_def"),
    (r"\binv\b", "bij_is_inj bij_is_surj surj_f_inv_f bij_inv_eq_iff"),
    (r"\blet\b|\bcase\b", "Let_def split_def"),
    (r"\\<circ>", "comp_def"),
)
_CONSEQUENCES = (
    (r"\bset \((take|drop|butlast) ", "in_set_takeD in_set_dropD in_set_butlastD"),
    (r"\bset \((take|drop)While ", "set_takeWhileD set_dropWhileD"),
    (r"\bset \(zip ", "set_zip_leftD set_zip_rightD"),
    (r"\bmap_of\b", "map_of_SomeD"),
    (rf"^{_ORDER}.*\bdvd\b", "dvd_imp_le zdvd_imp_le"),
)
_DIVIDES = "dvd_add dvd_diff dvd_diff_nat dvd_mult dvd_mult2 gcd_dvd1 gcd_dvd2"
_INVERSES = "bij_is_inj bij_is_surj inv_f_f surj_f_inv_f comp_apply"


def by_consequences(goal: Situation) -> Iterator[Recipe]:
    """Rules that are no equations."""
    by = goal.by
    for pattern, rules in _CONSEQUENCES:
        if goal.mentions(pattern):
            for facts in ((), goal.safe_ground):
                yield by("auto", facts, dest=rules.split(), limit=BRIEF)
    if "thesis" in goal.text and goal.mentions(r"\bdvd\b"):
        yield by("metis", [*goal.ground[:2], "dvdE", "mult.commute"])
    if goal.shows(r"\bdvd\b"):
        yield by("blast", goal.ground[:6], intro=_DIVIDES.split(), limit=BRIEF)
    if goal.mentions(r"\bpi\b"):
        yield by("auto", ["pi_ge_two", "pi_less_4", *goal.instantiated], limit=BRIEF)
    if goal.mentions(r"\binv\b"):
        yield by("simp", goal.safe, ["bij_is_inj", "inv_f_eq"], limit=BRIEF)
        yield by("metis", [*goal.facts[:6], *_INVERSES.split()])
    if closure := re.search(r"\\<\^sup>\*(\\<\^sup>\*)?", goal.text):
        name = "rtranclp" if closure[1] else "rtrancl"
        for rule in (f"{name}_trans", f"converse_{name}_into_{name}"):
            yield by("meson", [*goal.facts[:8], *goal.intros, rule])


def by_topic(goal: Situation) -> Iterator[Recipe]:
    """Those of the goal's own operators first, then those of the facts'."""
    seen = [(pattern, rules.split()) for pattern, rules in _RULES if goal.mentions(pattern)]
    groups = [rules for _, rules in sorted(seen, key=lambda row: not re.search(row[0], goal.text))]
    mixes = [unique(*groups[:2], goal.powers), unique(*groups[:4], goal.laws)] if groups else []
    for rules in (*groups[:2], *mixes, *groups[2:8]):
        yield goal.by("auto", (), unique(goal.definitions, rules), limit=BRIEF)
        yield goal.by("auto", goal.safe_ground, unique(goal.definitions, rules, goal.general))
