"""What a verdict rests on, and what must not be touched, on the real prover and both steppers."""

import pytest

from agent.provers.isabelle.checking.imports import hole_name
from agent.settings import Settings
from agent.solving.run import solve_files
from agent.source import Source

pytestmark = pytest.mark.anyio

TOTAL = r"""fun total :: "nat list \<Rightarrow> nat" where
  "total [] = 0" | "total (x # xs) = x + total xs"
"""


@pytest.fixture
async def isabelle(isabelle_provers, tmp_path):
    return await isabelle_provers.for_file(tmp_path / "T.thy")


@pytest.fixture
def theory(tmp_path):
    def write(name, body, imports="Main", above="", below=""):
        (path := tmp_path / f"{name}.thy").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{above}theory {path.stem} imports {imports} begin\n{body}\nend\n{below}")
        return Source.read(path)

    return write


def holes(examination):
    return {d.name: set(d.holes) - {d.id} for d in examination.declarations if d.name[:2] == "t_"}


async def errors(isabelle, source):
    async with isabelle.open(source) as document:
        return {target.name: target.error for target in document.targets}


@pytest.mark.slow_on_any_release
async def test_evaluation_rests_on_the_holes_in_what_it_runs_and_on_no_others(isabelle, theory):
    theory(
        "Lib",
        r"""definition a :: nat where "a = 1"
lemma a_code [code]: "a = 2" sorry
definition b :: nat where "b = 1"
lemma [code]: "b = 2" sorry
definition c :: nat where "c = 1"
definition "d = c + 0"
lemma c_unfold [code_unfold]: "c = 2" sorry
function up :: "nat \<Rightarrow> nat" where "up n = (if n > 2 then n else up (n + 1))" by auto
termination sorry
definition e :: nat where "e = 1"
lemma late: "e = 2" sorry
definition clean :: nat where "clean = 1"
""",
    )
    source = theory(
        "T",
        r"""declare late [code]
lemma t_code: "a = 2" by eval
lemma t_normalization: "a = 2" by normalization
lemma t_code_simp: "a = 2" by code_simp
lemma t_unnamed: "b = 2" by eval
lemma t_unfold: "d = 2" by eval
lemma t_termination: "up 0 = 3" by eval
lemma t_declared: "e = 2" by eval
lemma t_clean: "clean = 1" by eval
declare a_code [code del] a_def [code]
lemma t_replaced: "a = 2" by (rule t_code)
class trivial = assumes same: "(x::'a) = y"
definition eq :: "'a::trivial \<Rightarrow> 'a \<Rightarrow> bool" where "eq x y = (x = y)"
lemma [code]: "eq x y = True" unfolding eq_def by (simp add: same[of x y])
instance nat :: trivial sorry
lemma t_instance: "eq 1 (2::nat)" by eval
typedef pos = "{n::nat. n > 0}" by auto
setup_lifting type_definition_pos
lift_definition zero :: pos is 0 sorry
lemma t_lifted: "Rep_pos zero = 0" by eval""",
        "Lib",
    )
    found = holes(await isabelle.examine(source))
    assert [len(found.pop(name)) for name in ("t_instance", "t_lifted")] == [1, 1]
    assert found == {
        **{f"t_{n}": {"Lib.a_code"} for n in ("code", "normalization", "code_simp", "replaced")},
        **{name: {hole_name("Lib")} for name in ("t_unnamed", "t_termination")},
        "t_unfold": {"Lib.c_unfold"},
        "t_declared": {"Lib.late"},
        "t_clean": set(),
    }


async def test_an_imported_hole_has_the_name_that_its_own_file_exports(isabelle, theory):
    lib = theory(
        "Lib",
        """consts c :: nat consts d :: nat consts e :: nat
locale l = fixes n :: nat begin lemma inner: "c = 7" sorry end
lemma [simp]: "d = 7" sorry
lemma script: "e = 7" apply (rule refl) done
definition f :: nat where "f = 1"
lemma f_code [code]: "f = 2" sorry
lemma evaluated: "f = 2" by eval
declare f_code [code del] f_def [code]""",
    )
    source = theory(
        "T",
        """lemma t_inner: "c = 7" by (rule l.inner)
lemma t_unnamed: "d = 7" by simp
lemma t_failing: "e = 7" by (rule script)
lemma t_evaluated: "f = 2" by (rule evaluated)""",
        "Lib",
    )
    checked = await isabelle.examine(source)
    exported = {d.line: d.exported for d in (await isabelle.examine(lib)).declarations if d.holes}
    found = holes(checked)
    assert exported[7] in found.pop("t_evaluated")
    assert found == {
        "t_inner": {exported[3]},
        "t_unnamed": {exported[4]},
        "t_failing": {exported[5]},
    }
    assert len({*exported.values()}) == len(exported)
    assert [f"{lib.path} fails at line 5" in fault.message for fault in checked.faults] == [True]


async def test_no_true_theorem_is_refuted_through_a_hole(isabelle, theory):
    theory("Lib", 'definition a :: nat where "a = 1"\nlemma [code]: "a = 2" sorry')
    source = theory(
        "T",
        """class trivial = assumes same: "(x::'a) = y"
instance nat :: trivial sorry
lemma by_code: "n + a = n + 1" sorry
lemma by_instance: "(x::'a::trivial) = y" sorry
lemma false: "(n::nat) + 2 = n + 1" sorry""",
        "Lib",
    )
    async with isabelle.open(source) as document:
        refuted = [
            await document.session.refute(t.sites[0].state, 60) for t in document.targets[1:]
        ]
    assert [bool(values) for values in refuted] == [False, False, True]


@pytest.mark.slow_on_any_release
async def test_a_name_that_nothing_defines_is_an_error_and_a_variable_is_refuted(
    isabelle_provers, theory, tmp_path
):
    source = theory(
        "T",
        """lemma gone: "addup (xs @ ys) = addup xs + (addup (ys :: nat list) :: nat)" by simp
lemma short: "h (0::nat) = (1::nat)" by (simp add: h_def)
lemma again: "h (0::nat) = (1::nat)" apply (rule short) sorry
lemma letter: "f (xs @ ys) = f xs + (f (ys :: nat list) :: nat)" sorry
lemma unclear: "limit < Suc 0" sorry
context fixes cost :: "nat => nat" begin lemma fixed: "cost 0 = 0" sorry end""",
    )
    settings = Settings(jobs=2, timeout=300, runs_dir=tmp_path / "runs")
    result = await solve_files([source.path], settings, isabelle_provers)
    found = {theorem.name: (theorem.status, theorem.message) for theorem in result.theorems}
    assert [found.pop(name) for name in ("again", "letter", "fixed")] == [("refuted", None)] * 3
    assert {name: (status, text.split("`")[1]) for name, (status, text) in found.items()} == {
        "gone": ("error", "addup"),
        "short": ("error", "h"),
        "unclear": ("refuted", "limit"),
    }


@pytest.mark.slow_on_any_release
async def test_a_proof_that_needs_a_broken_declaration_is_left_alone(isabelle, theory):
    lib = theory(
        "Lib",
        r"""definition twice :: "nat \<Rightarrow> nat" where "twice n = n +"
lemma far: "length (xs @ ys) = length xs + " by simp
lemma odd: "lenght (x # xs) = Suc (length (xs :: nat list))" by simp""",
    )
    source = theory(
        "T",
        TOTAL
        + """lemma typo [simp]: "total (xs @ ys) = total xs + + total ys" by (induction xs) auto
lemma silent: "total (rev xs) = total xs" by (induction xs) auto
lemma named: "rev [a] = [a]" using typo by simp
lemma wrong: "rev (xs @ ys) = rev xs @ rev (ys :: nat list)" by simp
lemma misled: "rev (xs @ [a]) = a # rev (xs :: nat list)" by (simp only: wrong)
lemma imported: "rev [a] = [a]" using far by simp
lemma undefined: "twice 0 = (0::nat)" by simp
lemma misread: "length [a] = Suc (length [])" by (simp only: odd)
lemma unrelated: "rev (rev xs) = xs" by (rule refl)
lemma hole: "total [] = 0" sorry""",
        "Lib",
    )
    found = await errors(isabelle, source)
    assert "syntax" in found.pop("typo")
    assert found == {
        "silent": "it needs the broken command at line 4",
        "named": "it needs the broken command at line 4",
        "misled": "it needs the false statement at line 7",
        "imported": f"it needs the broken command at line 3 of {lib.path}",
        "misread": f"it needs the false statement at line 4 of {lib.path}",
        "undefined": f"it needs the broken command at line 2 of {lib.path}",
        **dict.fromkeys(["wrong", "unrelated", "hole"]),
    }


async def test_whatever_fails_a_build_is_a_fault_at_its_line(isabelle, theory):
    texts = [
        (2, {"body": "lemma False apply (rule no_such_rule) oops"}),
        (2, {"body": 'lemma "1 + + " oops'}),
        (
            2,
            {"body": 'lemma "(n::nat) = n" quickcheck [expect = counterexample, size = 1] by simp'},
        ),
        (2, {"body": r"text \<open>@{thm no_such_fact}\<close>"}),
        (2, {"body": r"lemma True \<comment> \<open>@{thm no_such_fact}\<close> by simp"}),
        (1, {"above": "\ufeff"}),
        (None, {"below": "text \\<open>Fine\\<close>"}),
        (1, {"above": "Notes to myself\n"}),
        (1, {"above": "text \\<open>@{const rev}\\<close>\n"}),
        (4, {"below": "notes"}),
        (4, {"below": "thm refl"}),
        (2, {"body": "context begin context begin"}),
        (None, {"above": "section \\<open>Fine\\<close>\n", "body": "lemma False oops"}),
    ]
    lines = []
    for _, parts in texts:
        async with isabelle.open(theory("T", **{"body": ""} | parts)) as document:
            lines.append(next((fault.line for fault in document.examination.faults), None))
    assert lines == [line for line, _ in texts]


@pytest.mark.slow_on_any_release
async def test_a_looping_import_is_named_and_its_other_lemmas_are_usable(isabelle, theory):
    """With a space in the path too, from above which an import takes a theory and an ML file."""
    loop = theory("Loop", 'lemma slow: "rev [] = []" by (sleep 900)\nlemmas fine = refl')
    (loop.path.parent / "code.ML").write_text("val answer = 42")
    theory("my work/Mid", 'ML_file "../code.ML"', '"../Loop"')
    source = theory("my work/T", 'ML "answer"\nlemma t_easy: "x = x" by (rule fine)', "Mid")
    checked = await isabelle.examine(source)
    assert holes(checked) == {"t_easy": set()}
    assert [f"{loop.path} fails at line 2: no result" in f.message for f in checked.faults] == [
        True
    ]


@pytest.mark.slow_on_any_release
async def test_a_warm_prover_sees_each_change_beneath_a_theory(isabelle, theory, tmp_path):
    def low(number):
        theory("Low", f'definition c :: nat where "c = {number}"\nML_file "low.ML"')

    async def passes():
        checked = await isabelle.examine(source)
        return not checked.faults and not any(d.error for d in checked.declarations)

    low(1)
    (tmp_path / "low.ML").write_text("val answer = 42")
    theory("Mid", "", "Low")
    source = theory("T", 'lemma "c = 1" by (simp add: c_def)\nML "@{assert} (answer = 42)"', "Mid")
    assert await passes()
    low(2)
    assert not await passes()
    low(1)
    (tmp_path / "low.ML").write_text("val answer = 0")
    assert not await passes()


@pytest.mark.slow_on_any_release
async def test_a_session_has_its_global_theories_and_its_options(
    isabelle, theory, tmp_path_factory
):
    """Both steppers use one folder, and so one server."""
    (folder := tmp_path_factory.getbasetemp() / "session").mkdir(exist_ok=True)
    (folder / "ROOT").write_text(
        "session Mine = HOL + options [goals_limit = 3] theories Low (global) "
        "theories [strict_facts] High (global)"
    )
    theory(folder / "Low", 'definition "one = (1::nat)"')
    body = """lemma t_own: "one = 1" by (simp add: Low.one_def)
lemmas again = High.t_own
ML \\<open>@{assert} (Options.default_int "goals_limit" = 3
  andalso Options.default_bool "strict_facts")\\<close>"""
    checked = await isabelle.examine(theory(folder / "High", body, "Low"))
    assert (holes(checked), checked.faults) == ({"t_own": set()}, ())


MANY_ERRORS = r"""lemma t: "rev (rev xs) = xs \<and> P xs"
proof (induction xs)
  case Nil
  have a: "(1::nat) = 2" by simp
  from no_fact have b: "False" by simp
  have "True" using a by simp
  have "undefined = = 1" by simp
  show ?case by (rule hidden)
next
  case (Cons x xs)
  have "x = x"
  proof -
    have "False" apply (rule no_rule) apply simp done
    show "0 < (1::nat)" by simp
  qed
  show ?case by blast
qed"""


@pytest.mark.slow_on_any_release
async def test_a_target_has_each_error_of_its_proof_and_none_that_only_follows(isabelle, theory):
    async with isabelle.open(theory("T", MANY_ERRORS)) as document:
        (target,) = document.targets
    places = [(error.line, error.column) for error in target.errors]
    assert [line for line, _ in places] == [5, 6, 8, 14, 15, 17], target.errors
    assert places[:2] == [(5, 26), (6, 3)] and "no_rule" in target.errors[3].message
