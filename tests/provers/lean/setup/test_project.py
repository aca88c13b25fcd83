import json

import pytest

from agent import launcher
from agent.errors import BadInput
from agent.provers.lean.setup import lake, lakefile
from agent.provers.lean.setup.dependencies import check_imports
from agent.provers.lean.setup.modules import header_of, imports_of
from agent.provers.lean.setup.project import Projects
from agent.provers.lean.setup.toolchain import toolchain_in
from agent.source import Source
from tests.conftest import lake_build, need
from tests.provers.lean.setup.programs import program, release

pytestmark = pytest.mark.anyio

TOML = """
name = "p"
srcDir = "src"
moreLeanArgs = ["-D", "autoImplicit=false"]
moreServerOptions = { maxRecDepth = 7 }
[[lean_lib]]
name = "Other"
moreLeanArgs = ["-DwarningAsError=true"]
[[lean_lib]]
name = "Library"
globs = "P.+"
leanOptions = { pp.unicode.fun = true }
weakLeanArgs = ["-DmaxHeartbeats=1234"]
"""
LEAN = """
import Lake
open Lake DSL
def strict := #["-D", "autoImplicit=" ++ toString false]
package p where
  srcDir := "src"
  moreLeanArgs := strict
  moreServerOptions := #[⟨`maxRecDepth, .ofNat 7⟩]
lean_lib Other where
  moreLeanArgs := #["-DwarningAsError=true"]
lean_lib Library where
  globs := #[.submodules `P]
  leanOptions := #[⟨`pp.unicode.fun, true⟩]
  weakLeanArgs := #["-DmaxHeartbeats=1234"]
"""
OPTIONS = {"autoImplicit": "false", "pp.unicode.fun": "true", "maxHeartbeats": "1234"}


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return Source(path, text)


def test_a_header_may_have_comments_and_a_module_line():
    header = "module\n-- import No\npublic meta import A.B /- x -/ import all «C d»"
    assert header_of(f"/- licence -/\n{header}\n/-! doc -/\nimportant") == header
    assert imports_of(header) == ["A.B", "«C d»"]


@pytest.mark.parametrize(("name", "text"), [("lakefile.toml", TOML), ("lakefile.lean", LEAN)])
async def test_lean_is_run_as_the_build_runs_it(tmp_path, name, text):
    need(".lean")
    written((root := tmp_path / "my project") / name, text)
    source = written(root / "src" / "P" / "T.lean", "theorem t : a = a := rfl\n")
    context = await Projects(print).context(source)
    assert (context.module, context.options) == ("P.T", OPTIONS)
    command = [*context.command(tmp_path), source.path]
    checked = await launcher.run(command, cwd=root, env=context.imports.environment)
    assert checked.returncode and "identifier" in checked.stdout


async def test_the_search_heeds_the_arguments_of_the_build(solve, tmp_path):
    written(tmp_path / "lakefile.toml", TOML)
    written(tmp_path / "src" / "P" / "T.lean", "theorem t (xs : List α) : xs = xs := sorry\n")
    assert [t.status for t in (await solve("src/P/T.lean", None)).theorems] == ["error"]


async def test_a_changed_import_of_an_import_on_lean_path_gets_a_new_process(
    solve, tmp_path, monkeypatch
):
    need(".lean")
    monkeypatch.setenv("LEAN_PATH", str(library := tmp_path / "library"))
    toolchain = await toolchain_in(None, print)

    async def compiled(name, text):
        written(library / f"{name}.lean", text)
        command = [toolchain.lean, f"{name}.lean", "-o", f"{name}.olean"]
        assert not (await launcher.run(command, cwd=library)).returncode

    async def status():
        [theorem] = (await solve("T.lean", "import B\ntheorem t : a = 1 := sorry\n")).theorems
        return theorem.status

    await compiled("A", "def a := 1")
    await compiled("B", "import A")
    assert await status() == "proved"
    await compiled("A", "def a := 2")
    assert await status() == "refuted"


@pytest.fixture
def old_project(tmp_path, monkeypatch):
    """Lake answers as 4.9 does, and `P.Stale` is not built."""
    lean = release(tmp_path / "4.9", "4.9.0")
    monkeypatch.setenv("PROOF_AGENT_LEAN", str(lean))
    paths = {"oleanPath": ["./.lake/build/lib"], "srcPath": ["./src"], "loadDynlibPaths": ["x.so"]}
    answer = json.dumps({"paths": paths, "setupOptions": {"maxRecDepth": 7}})
    program(
        lean.with_name("lake"),
        f"""case "$*" in
        *--no-cache*|*+P*) echo "error: unknown argument"; exit 1;;
        "setup-file "*" P.Stale "*) exit 3;;
        "setup-file "*--no-build) echo '{answer}';;
        env) echo LEAN_PATH=./.lake/build/lib;;
        "help build"|"build P.Stale") ;;
        *) exit 1;;
        esac""",
    )
    return written(tmp_path / "p" / "lakefile.toml", TOML).path.parent


async def test_an_old_lake_gives_the_same_options_as_flags(old_project, tmp_path):
    context = await Projects(print).context(written(old_project / "src/P/T.lean", ""))
    assert context.options == OPTIONS
    assert context.command(tmp_path)[1:] == [
        *("-DmaxHeartbeats=1234", "-D", "autoImplicit=false", "-Dpp.unicode.fun=true"),
        f"--load-dynlib={old_project / 'x.so'}",
    ]
    assert context.imports.environment["LEAN_PATH"] == str(old_project / ".lake/build/lib")


async def test_an_old_lake_is_told_the_imports_and_builds_them(old_project):
    with pytest.raises(BadInput, match=r"`lake build P\.Stale`"):
        await Projects(print).context(written(old_project / "src/P/T.lean", "import P.Stale"))
    assert not await lake.build(await toolchain_in(old_project, print), old_project, ["P.Stale"])


async def test_with_no_leanchecker_a_new_import_is_not_vouched_for(old_project):
    source = Source(old_project / "src/P/T.lean", "import P.New")
    [doubt] = await check_imports(source, {"P.New": old_project / "New.olean"}, {}, print)
    assert "P.New" in doubt and "leanchecker" in doubt


@pytest.mark.parametrize(
    "files", [{"olean": "/A.olean", "ir": None}, ["/A.olean", "/A.ir"], [["/A.olean"], ["/A.ir"]]]
)
def test_compiled_files_are_read_in_each_form_that_lake_has_given(files):
    assert str(lake.FileSetup(description={"importArts": {"A": files}}).compiled["A"]) == "/A.olean"


async def test_lake_is_asked_again_only_after_a_change_beneath_the_file(tmp_path, monkeypatch):
    need(".lean")
    (tmp_path / "lakefile.toml").write_text('name = "p"\n[[lean_lib]]\nname = "A"\n')
    (imported := tmp_path / "A.lean").write_text("def a := 1\n")
    await lake_build(tmp_path, "A")
    monkeypatch.setattr("agent.provers.lean.setup.project._CLOCK_TICK", 0)
    projects, source = Projects(print), Source(tmp_path / "B.lean", "import A\n")
    first = await projects.context(source)
    with monkeypatch.context() as patch:
        patch.delattr("agent.provers.lean.setup.lake.setup_file")
        assert await projects.context(source) == first
    imported.write_text("def a := 2\n")
    with pytest.raises(BadInput, match="out of date"):
        await projects.context(source)


@pytest.mark.parametrize(
    ("saved", "cause"), [(b'name = "p\n', "not TOML.*line 1"), ("".encode("utf-16"), "not UTF-8")]
)
async def test_a_lakefile_that_cannot_be_read_is_named_with_the_cause(tmp_path, saved, cause):
    (file := tmp_path / "lakefile.toml").write_bytes(saved)
    with pytest.raises(BadInput, match=f"lakefile.toml is {cause}"):
        await lakefile.read_package(None, file)


async def test_a_toolchain_file_as_powershell_writes_it_is_not_misread(tmp_path):
    (tmp_path / "lean-toolchain").write_text("leanprover/lean4:v4.9.0", "utf-16")
    with pytest.raises(BadInput, match="lean-toolchain is not UTF-8"):
        await toolchain_in(tmp_path, print)
