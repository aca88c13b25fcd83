from agent.provers.working_copy import WorkingCopy


def test_nothing_in_a_copied_project_leads_to_the_users_files(tmp_path):
    (inner := tmp_path / "project" / "inner").mkdir(parents=True)
    (inner.parent / "build").mkdir()
    (inner / "real").write_text("theirs")
    (inner.parent / "link").symlink_to(inner / "real")
    copy = WorkingCopy(tmp_path / "copy")
    copy.take(inner)
    root = copy.take(inner.parent, {"build"})
    assert not (root / "build").exists()
    (root / "link").write_text("ours")
    assert (inner / "real").read_text() == "theirs"


def test_a_copy_inside_its_project_holds_neither_itself_nor_other_copies(tmp_path):
    (tmp_path / "A.lean").write_text("theirs")
    (tmp_path / "cache" / "other").mkdir(parents=True)
    root = WorkingCopy(tmp_path / "cache" / "ours").take(tmp_path)
    assert [entry.name for entry in root.iterdir()] == ["A.lean"]
