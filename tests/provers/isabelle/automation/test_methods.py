"""Goals that need more than a plain method, each of its own kind."""

import pytest

pytestmark = pytest.mark.anyio

THEORY = r"""theory Kinds imports Complex_Main begin
fun tot :: "nat list \<Rightarrow> nat" where "tot [] = 0" | "tot (x # xs) = x + tot xs"
lemma shifted: fixes g :: "real \<Rightarrow> real"
  assumes "\<forall>x. g (x + 5) = 2 * x" and "0 < (y::real)" shows "g 1 = -8" sorry
lemma cancelled: fixes u v :: real
  assumes "u^3 - u - 2 = 0" "v^3 - v - 2 = 0" "u \<noteq> v" "0 < u"
  shows "u^2 + u * v + v^2 - 1 = 0" sorry
lemma from_library: fixes u :: real assumes "0 < u" shows "ln (u * u) = 2 * ln u" sorry
lemma beside_a_general_fact: "tot (rev xs) = tot xs"
proof -
  have "tot (ys @ zs) = tot ys + tot zs" for ys zs sorry
  note append = this
  show ?thesis sorry
qed
end
"""


async def test_instances_ideals_and_the_library_give_proofs_with_no_needless_fact(solve):
    result = await solve("Kinds.thy", THEORY, jobs=1)
    assert [theorem.status for theorem in result.theorems] == ["proved"] * 4
    shifted, cancelled, library, general = (theorem.proof for theorem in result.theorems)
    assert 'assms(1)[rule_format, of "- 4"]' in shifted
    assert "assms(2)" not in shifted
    assert "algebra" in cancelled
    assert "assms(4)" not in cancelled
    assert "ln_mult" in library
    assert "(induction xs) (auto simp: append)" in general


SKETCHES = r"""theory Steps imports Complex_Main begin
fun halves :: "nat \<Rightarrow> nat" where "halves n = (if n = 0 then 0 else 1 + halves (n div 2))"
declare halves.simps [simp del]
lemma numbered_case: "m = n + 1 \<Longrightarrow> n < m" for m n :: nat
proof (induction n rule: halves.induct)
  case (1 n)
  show ?case sorry
qed
lemma joined: fixes u v :: real assumes "2 * u + v = 3" "u - v = 0" shows "u = 1" "v = 1" sorry
lemma one_equation: assumes "halves k = j" "k = 0" shows "j = 0" sorry
lemma topic: "Complex 1 2 * Complex 3 4 = Complex (-5) 10" sorry
lemma bounded: fixes k :: nat assumes "k < 9" "k * k mod 44 = 5" "odd k" shows "k = 7" sorry
end
"""


async def test_numbered_cases_joined_claims_equations_topics_and_bounds(solve):
    result = await solve("Steps.thy", SKETCHES, jobs=1)
    assert [theorem.status for theorem in result.theorems] == ["proved"] * 5
    numbered, joined, equation, topic, bounded = (theorem.proof for theorem in result.theorems)
    assert 'using "1.prems" by' in numbered
    assert "simp_all" in joined
    assert "halves.simps" in equation
    assert "complex_eq_iff" in topic
    assert "[folded lessThan_iff]" in bounded


LEFTOVERS = r"""theory Left imports Complex_Main begin
definition grow :: "real \<Rightarrow> real" where "grow t = exp t + 1"
fun evens :: "nat list \<Rightarrow> nat set" where
  "evens [] = {}" | "evens (x # xs) = (if even x then insert x (evens xs) else evens xs)"
lemma [simp]: "finite (evens xs)" by (induction xs) auto
lemma after_unfolding: "grow (s + t) = (grow s - 1) * (grow t - 1) + 1" sorry
lemma after_induction: "card (evens xs) \<le> length xs" sorry
lemma multiple: fixes g :: "nat \<Rightarrow> nat"
  assumes "\<forall>k. g (3 * k + 1) = k" shows "g 22 = 7" sorry
end
"""


async def test_a_lemma_is_found_for_what_auto_leaves(solve):
    result = await solve("Left.thy", LEFTOVERS, jobs=1)
    assert [theorem.status for theorem in result.theorems] == ["proved"] * 3
    unfolded, inductive, multiple = (theorem.proof for theorem in result.theorems)
    assert unfolded in [f"by (simp add: grow_def {rule})" for rule in ("exp_add", "mult_exp_exp")]
    assert inductive.startswith("by (induction xs) (auto ")
    assert "card_insert" in inductive
    assert "of 7]" in multiple


HABITS = r"""theory Habits imports Main begin
definition ok :: "nat \<Rightarrow> nat list \<Rightarrow> bool"
  where "ok m xs = (length xs \<le> m)"
definition push :: "nat \<Rightarrow> nat \<Rightarrow> nat list \<Rightarrow> nat list"
  where "push m x xs = take m (x # xs)"
lemma residue: fixes u v :: nat assumes "u mod 23 = 5" "v mod 23 = 9"
  shows "(u * v + 2)^3 mod 23 = 1" sorry
lemma reduced: fixes u v :: nat shows "(u + v)^2 mod 23 = (u mod 23 + v mod 23)^2 mod 23" sorry
lemma cubes: "4 * (\<Sum>k = 0..n. k^3) = (n * Suc n)^2" sorry
lemma anchored: "ok m (fold (push m) ys [])"
proof -
  have kept: "ok m zs \<Longrightarrow> ok m (push m y zs)" for y zs by (simp add: ok_def push_def)
  have "ok m zs \<Longrightarrow> ok m (fold (push m) ys zs)" for zs sorry
  then show ?thesis by (simp add: ok_def)
qed
lemma member: "\<forall>x \<in> set xs. P x \<Longrightarrow>
  \<forall>x \<in> set (drop k xs). P x" sorry
end
"""


async def test_residues_sums_anchored_variables_and_members(solve):
    result = await solve("Habits.thy", HABITS, jobs=1)
    assert [theorem.status for theorem in result.theorems] == ["proved"] * 5
    residue, _, cubes, anchored, member = (theorem.proof for theorem in result.theorems)
    assert "unfolding power_mod[of " in residue
    assert "(induction n)" in cubes
    assert "(induction ys arbitrary: zs)" in anchored
    assert "dest: in_set_dropD" in member


OBLIGATIONS = r"""theory Obligations imports Main begin
class weighed = fixes weight :: "'a \<Rightarrow> nat" assumes heavy: "weight x \<noteq> 0"
instantiation unit :: weighed begin
definition "weight (u :: unit) = (2 :: nat)"
instance sorry
end
function climb :: "nat \<Rightarrow> nat \<Rightarrow> nat"
  where "climb i n = (if n < i then 0 else i + climb (i + 1) n)" by pat_completeness auto
termination sorry
lemma beyond_small_values: "(n :: nat) < 37" sorry
end
"""


async def test_instances_measures_and_larger_counterexamples(solve):
    instance, termination, false = (await solve("Obligations.thy", OBLIGATIONS, jobs=1)).theorems
    assert instance.proof == "by standard (simp add: weight_unit_def)"
    assert "Suc y - x" in termination.proof
    assert (false.status, false.counterexample) == ("refuted", "n = 37")


NUMBERS = r"""theory Numbers imports Complex_Main begin
lemma tight: fixes t :: real assumes "0 < t" "t < 100" shows "6 \<le> t + 9 / t" sorry
lemma huge: "(37 ^ 1234) mod 11 = (3 :: nat)" sorry
lemma radicals: "sqrt 12 + sqrt 27 = sqrt 75" sorry
lemma step: fixes n :: nat assumes "6 dvd 7 ^ n - (1 :: nat)" shows "6 dvd 7 ^ Suc n - (1 :: nat)"
proof -
  show ?thesis
    using assms by (rule dvd_refl)
qed
lemma few: fixes i :: int assumes "0 \<le> i \<and> i < 23" "i ^ 3 mod 23 = 2" shows "i = 16" sorry
lemma square: fixes i :: int shows "i ^ 2 mod 5 \<noteq> 2" sorry
lemma ratios: fixes u v :: real assumes "u \<noteq> 0" "v \<noteq> 0" "u * v = 2 * u + 2 * v"
  shows "u / v + v / u = u * v / 4 - 2" sorry
end
"""


async def test_products_huge_powers_radicals_quotients_and_small_ranges(solve):
    result = await solve("Numbers.thy", NUMBERS, jobs=1)
    assert [theorem.status for theorem in result.theorems] == ["proved"] * 7
    tight, huge, radicals, step, few, square, ratios = (
        theorem.proof for theorem in result.theorems
    )
    assert 'zero_le_power2[of "t - 3"]' in tight
    assert "assms(2)" not in tight
    assert "del: power_numeral" in huge
    assert "real_sqrt_mult[of 4 3]" in radicals
    assert "    using assms\n  proof -\n    have " in step
    assert "{0..22}" in few
    assert "i mod 5" in square
    assert ratios.endswith(" algebra")


ALIKE = r"""theory Alike imports Main begin
definition "doubled f xs = concat (map (\<lambda>x. [f x, f x]) xs)"
definition "tripled f xs = concat (map (\<lambda>x. [f x, f x, f x]) xs)"
lemma length_doubled: "length (doubled f xs) = 2 * length xs"
  unfolding doubled_def
  by (simp add: length_concat comp_def sum_list_triv rev_map)
lemma length_tripled: "length (tripled f xs) = 3 * length xs" sorry
end
"""


async def test_a_lemma_is_proved_like_the_one_above_less_what_it_does_not_need(solve):
    (tripled,) = (await solve("Alike.thy", ALIKE, jobs=1)).theorems
    assert (
        tripled.proof == "unfolding tripled_def by (simp add: length_concat comp_def sum_list_triv)"
    )


SMALL = r"""theory Small imports Complex_Main begin
lemma least: "(LEAST k :: nat. k * k mod 41 = 8) = 7" sorry
lemma divisors: "card {d :: nat. d dvd 60} = 12" sorry
lemma estimate: "\<lfloor>sqrt 53\<rfloor> = 7" sorry
lemma identity: fixes p q :: real
  assumes "\<forall>t. (t + p) * (t + 3) = t^2 + q * t + 6" shows "q = 5" sorry
lemma cast: fixes m n :: nat assumes "real m * real n = real k + 3" shows "m * n = k + 3" sorry
end
"""


async def test_least_values_finite_sets_estimates_identities_and_casts(solve):
    result = await solve("Small.thy", SMALL, jobs=1)
    assert [theorem.status for theorem in result.theorems] == ["proved"] * 5
    least, divisors, estimate, identity, cast = (theorem.proof for theorem in result.theorems)
    assert "(rule least; eval)" in least
    assert "{..60}" in divisors
    assert 'floor_unique[of 7 "sqrt 53"]' in estimate
    assert "assms[rule_format, of 1]" in identity
    assert "flip: of_nat_mult" in cast


LOCALE = r"""theory Inside imports Main begin
locale counting = fixes start :: 'a and succ :: "'a \<Rightarrow> 'a" and plus
  assumes steps [induct type]: "P start \<Longrightarrow>
      (\<And>x. P x \<Longrightarrow> P (succ x)) \<Longrightarrow> P y"
    and [simp]: "plus start y = y" "plus (succ x) y = succ (plus x y)"
begin
definition "twice x = plus x x"
lemma by_its_rule: "plus x start = x" sorry
lemma by_its_definition: "twice start = start" sorry
end
class marked
instance nat :: marked sorry
end
"""


async def test_a_locale_has_its_own_rule_and_names_and_a_bare_instance_has_no_local_facts(solve):
    rule, definition, instance = (await solve("Inside.thy", LOCALE, jobs=1)).theorems
    assert rule.proof == "by (induction x) auto"
    assert definition.proof == "by (simp add: twice_def)"
    assert instance.proof == ".."
