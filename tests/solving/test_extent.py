"""With `--line` or `--theorem`, how far a file is checked, and what the result says of that."""

import pytest

from agent.errors import BadInput
from agent.provers.extent import FEW_LINES

pytestmark = pytest.mark.anyio

START = "fact a\ntheorem t: a := sorry\n"
BROKEN = "no command\ntheorem u: a := sorry\n"
LONG = START + "\n" * FEW_LINES + BROKEN


@pytest.mark.parametrize("asked", [{"lines": [2]}, {"theorems": ["t"]}])
async def test_long_rest_is_kept_and_not_checked(solve_toys, tmp_path, asked):
    result = await solve_toys({"A": LONG}, **asked)
    assert (result.exit_status, result.files[0].checked_to) == (0, 2)
    assert (tmp_path / "A.toy").read_text() == LONG.replace("sorry", "auto", 1)


@pytest.mark.parametrize(
    ("text", "asked"), [(START + BROKEN, {"lines": [2]}), (LONG, {}), (LONG, {"theorems": ["u"]})]
)
async def test_all_is_checked_otherwise(solve_toys, text, asked):
    result = await solve_toys({"A": text}, **asked)
    assert (result.exit_status, result.files[0].checked_to) == (1, None)


async def test_line_with_no_target_still_names_those_below(solve_toys):
    with pytest.raises(BadInput, match="The nearest: u at"):
        await solve_toys({"A": LONG.replace("sorry", "auto", 1)}, lines=[2])


async def test_helper_has_the_rest_checked_and_takes_no_name_of_it(solve, tmp_path):
    statement = "theorem t (n : Nat) : n + 0 = n := by\n"
    below = "\n" * (FEW_LINES + 1) + "theorem aid : True := trivial\n"
    helper = "theorem aid (n : Nat) : n + 0 = n := rfl\n"
    (draft := tmp_path / "draft").write_text(f"{helper}{statement}  exact aid n\n")
    text = f"{statement}  sorry\n{below}"
    result = await solve("A.lean", text, lines=[1], drafts=[draft], policy="direct")
    assert (result.exit_status, result.files[0].checked_to) == (0, None)
    assert result.theorems[0].helpers == ["aid2"]
