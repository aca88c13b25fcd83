"""Nothing is affirmed that the user's own build refuses."""

import pytest

from agent.final_check import Refused, Verified, judge
from agent.source import Source

pytestmark = pytest.mark.anyio

STRICT = "set_option warningAsError true\n"
LINTED = """\
theorem unused (n : Nat) (h : 0 < n) : n ≤ n := Nat.le_refl n
theorem used (n : Nat) (h : 0 < n) : n ≠ 0 := Nat.ne_of_gt h
theorem open_ : 1 = 1 := sorry
example : 2 = 2 := rfl
"""


@pytest.mark.parametrize(
    "setting",
    [None, 'weakLeanArgs = ["-DwarningAsError=true"]'],
    ids=["set_option", "weakLeanArgs"],
)
async def test_a_linters_error_refuses_that_proof_alone(lean, tmp_path, setting):
    if setting:
        (tmp_path / "lakefile.toml").write_text(
            f'name = "p"\n[[lean_lib]]\nname = "T"\n{setting}\n'
        )
    (path := tmp_path / "T.lean").write_text(LINTED if setting else STRICT + LINTED)
    holed = Source(path, path.read_text().replace("Nat.le_refl n", "sorry"))
    async with lean.open(holed) as document:
        assert not document.examination.faults
        examination = await lean.examine(Source.read(path))
    verdicts = judge(examination, None, trust_compiler=False)
    assert "linter" in verdicts["unused"].reasons[0]
    assert verdicts["open_"] == Refused(("its proof has a hole",))
    assert isinstance(verdicts["used"], Verified) and isinstance(verdicts["example#1"], Verified)
    assert not examination.faults


async def test_a_linters_error_from_the_start_is_a_fault_and_no_target(lean, tmp_path):
    async with lean.open(Source(tmp_path / "T.lean", STRICT + LINTED)) as document:
        assert [target.name for target in document.targets] == ["open_"]
        assert [fault.line for fault in document.examination.faults] == [2]
        (hole,) = (d for d in document.examination.declarations if d.name == "open_")
        assert "sorry" in hole.error


async def test_a_byte_order_mark_is_named_and_hides_nothing(lean, tmp_path):
    text = "\ufefftheorem a : True :=\r\n  trivial\r\n"
    examination = await lean.examine(Source(tmp_path / "T.lean", text))
    assert [d.error for d in examination.declarations] == [None]
    assert "byte order mark" in examination.faults[0].message


async def test_a_file_beside_the_source_is_found(lean, tmp_path):
    (tmp_path / "data.txt").write_text("x")
    (folder := tmp_path / "with space").mkdir()
    text = 'def data := include_str "../data.txt"\ntheorem t : data = "x" := rfl\n'
    examination = await lean.examine(Source(folder / "T.lean", text))
    assert [d.error for d in examination.declarations] == [None, None]
    assert not examination.faults
