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
