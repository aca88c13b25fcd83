"""Old theories through the real Isabelle. Its build would cost another start, and is left out."""

import shutil
from pathlib import Path

import pytest

from agent.errors import BadInput
from agent.provers.isabelle.upgrading.upgrader import IsabelleUpgrader
from agent.settings import Settings
from agent.upgrading.run import upgrade_folders
from tests.conftest import need

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
async def upgraded(provers, tmp_path_factory):
    need(".thy")
    folder = tmp_path_factory.mktemp("upgrade")
    for name in ("Old.thy", "Later.thy", "Shifted.thy", "Holed.thy"):
        shutil.copy(Path(__file__).with_name(name), folder)
    settings = Settings(in_place=True, timeout=60, runs_dir=tmp_path_factory.mktemp("runs"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.delattr(IsabelleUpgrader, "build")
        result = await upgrade_folders([folder], settings, searches=False, provers=provers)
    return result, "".join(file.read_text() for file in folder.glob("*.thy"))


@pytest.mark.parametrize(
    "text",
    [
        '@{thm card.empty}, @{term "map ((+) 1) [1::nat]"} and @{theory "HOL.List"}.',
        r"\cite{a,b}",
        "lemmas sizes = card.empty card_insert_if",
        r'"total xs = sum_list (map ((+) 1) xs) \<comment> \<open>all\<close>"',
        '"none = Map.empty"',
        '"prod_list xs = (0::nat)',
        '"sum f {a} = f a" by simp',
        "(no_types, opaque_lifting)",
        'from assms obtain k where "n = 4 * k" ..',
        "  apply simp\n  (* stays *)\n  done",
        "apply (simp (no_asm))\n  done",
        "using card.empty lost by blast",
        "begin\n\nhide_const (open) mask\n",
        "(\"_ :'' _\" [51, 51] 50)",
        '"(n choose 0) + 1 = 2" by (simp only: binomial_n_0 one_add_one)',
        '"n choose 0 + card {} = n choose 0 + 0" by (simp only: card.empty)',
        "using hd_rev .",
        '@{theory "HOL.Wellfounded"}',
        'from * obtain k where "n = 4 * k" "0 < k" by (elim exE conjE)',
        "by (rule order.antisym)",
    ],
)
async def test_old_text_is_mended(upgraded, text):
    assert text in upgraded[1]


async def test_a_variable_with_the_name_of_an_old_constant_stays_a_variable(upgraded):
    assert '"setprod (rev (rev xs)) = setprod xs" by simp\n' in upgraded[1]


async def test_the_projects_own_constant_keeps_a_name_that_the_library_has_changed(upgraded):
    assert '"sublist (map ((+) 1) []) A = []"' in upgraded[1]


@pytest.mark.parametrize("text", ["= these {None}", "own_card = card_infinite"])
async def test_the_library_does_not_take_the_place_of_a_broken_declaration(upgraded, text):
    assert text in upgraded[1]


async def test_an_old_name_does_not_become_the_projects_own_constant(upgraded):
    assert '"product_of xs = listprod xs"' in upgraded[1]


async def test_a_theory_that_no_session_has_is_not_said_to_build(provers, tmp_path, monkeypatch):
    need(".thy")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "ROOT").write_text("session S = HOL + theories T")
    for name in "TU":
        (tmp_path / f"{name}.thy").write_text(f"theory {name} imports Main begin end")
    with pytest.raises(BadInput, match="No session"):
        await upgrade_folders(
            [tmp_path / "U.thy"], Settings(runs_dir=tmp_path / "runs"), provers=provers
        )


async def test_a_bom_is_named_as_the_reason_why_nothing_builds(provers, tmp_path, monkeypatch):
    need(".thy")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (file := tmp_path / "T.thy").write_text("\ufefftheory T imports Main begin end")
    result = await upgrade_folders([file], Settings(runs_dir=tmp_path / "runs"), provers=provers)
    assert f"{file}: the file starts with a byte order mark" in result.build_errors


async def test_a_mend_rests_on_a_hole_only_if_the_old_proof_named_it(upgraded):
    assert "by (rule size_of_smaller)" in upgraded[1]
    assert "by (simp add: size_of_small)" in upgraded[1]


async def test_a_proof_that_makes_its_own_statement_is_left_to_its_author(upgraded):
    result, text = upgraded
    assert "by (simp add: size_of_gone)" in text
    [place] = [p for file in result.files for p in file.places if "size_of_gone" in p.cause]
    assert not (place.mended or place.in_proof)


async def test_what_cannot_be_mended_is_reported_and_untouched(upgraded):
    result, text = upgraded
    (old,) = (file for file in result.files if file.file.endswith("Old.thy"))
    assert [(place.line, place.cause) for place in old.places if not place.mended] == [
        (22, "unknown fact `no_such_rule`"),
        (23, "type unification failed"),
        (24, "it needs `broken` of Old.thy, which is broken"),
    ]
    assert "".join(Path(__file__).with_name("Old.thy").read_text().splitlines(True)[-4:]) in text
    assert (result.builds, result.exit_status) == (False, 1)
