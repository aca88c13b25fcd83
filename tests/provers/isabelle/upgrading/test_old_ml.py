from pathlib import Path

import pytest

from agent.provers.isabelle.upgrading.old_ml import OldML
from agent.source import Source

PURE = {
    "args.ML": "val stays: int structure\nstructure Args: ARGS = struct end",
    "parse.ML": "val moved: int val twice: int\nstructure Parse = struct end",
    "token.ML": "val twice: int\nstructure Token = struct end",
}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a.ML", "Args.moved (* Args.moved *)", "Parse.moved (* Args.moved *)"),
        ("A.thy", "ML ‹Args.moved› text ‹Args.moved›", "ML ‹Parse.moved› text ‹Args.moved›"),
        ("a.ML", "Args.stays Args.twice Args.unknown", None),
        ("a.ML", "structure Args = Mine; Args.moved", None),
        ("A.thy", "ML ‹structure Args = Mine› ML ‹Args.moved›", None),
        ("a.ML", "structure A = B and Args = Mine; Args.moved", None),
        ("a.ML", r"\<^const_name>‹Args.moved› \<^term>\<open>Args.moved\<close>", None),
        ("a.ML", '@{term "{} = Args.moved"} "Args.moved" (* (* *) Args.moved *)', None),
        ("a.ML", '`f #"(" Args.moved', '`f #"(" Parse.moved'),
    ],
)
def test_a_name_follows_to_the_one_structure_that_has_it(tmp_path, news, name, old, new):
    (pure := tmp_path / "src" / "Pure").mkdir(parents=True)
    for file, text in PURE.items():
        (pure / file).write_text(text)
    source = Source(Path(name), old)
    changes = OldML(tmp_path, news, [old]).changes(source)
    assert source.patched(edit for change in changes for edit in change.edits).text == (new or old)
