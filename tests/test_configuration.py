import os
from pathlib import Path

import pytest

from agent import configuration
from agent.configuration import load_settings, named_again
from agent.errors import BadInput
from agent.settings import Settings


@pytest.fixture
def load(tmp_path, monkeypatch):
    (project := tmp_path / "project" / "src").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(configuration, "user_file", lambda: tmp_path / "user.toml")
    for name in [n for n in os.environ if n.startswith((configuration.PREFIX, "OPENAI_"))]:
        monkeypatch.delenv(name)

    def load(flags=None, *, env=None, of_project="", of_user=""):
        (tmp_path / "project" / "agent.toml").write_bytes(of_project.encode())
        (tmp_path / "user.toml").write_text(of_user)
        for name, value in (env or {}).items():
            monkeypatch.setenv(name, value)
        load.warnings = []
        return load_settings(flags or {}, project / "T.thy", load.warnings.append)

    return load


def test_flags_beat_the_environment_then_the_project_then_the_user(load):
    settings = load(
        {"timeout": 1},
        env={"PROOF_AGENT_TIMEOUT": "2", "PROOF_AGENT_TOP_P": "0.2", "PROOF_AGENT_PRICE": "1,4"},
        of_project="timeout = 3\ntop-p = 0.3\ncheck_timeout = 3",
        of_user="timeout = 4\ntop_p = 0.4\ncheck_timeout = 4\nsamples = 4",
    )
    assert (settings.timeout, settings.top_p, settings.check_timeout) == (1, 0.2, 3)
    assert (settings.samples, settings.price) == (4, (1, 4))


def test_openai_base_url_outranks_the_users_file(load):
    of_user = 'base_url = "http://localhost:1/v1"'
    assert load(of_user=of_user).base_url == "http://localhost:1/v1"
    assert load(of_user=of_user, env={"OPENAI_BASE_URL": "http://localhost:2"}).base_url is None


@pytest.mark.parametrize(
    "line",
    [
        'model = "vllm:theirs"',
        'base_url = "http://localhost:1/v1"',
        'prompt = "theirs.jinja"',
        'runs_dir = "elsewhere"',
        "price = [0, 0]",
        'pass_env = ["PGPASSWORD"]',
        "max_cost = 6",
        "max_calls = 65",
        "child_samples = 9",
        "answer_tokens = 9000",
        "trust_compiler = true",
    ],
)
def test_a_project_cannot_choose_a_model_a_program_or_a_higher_cap(load, line):
    settings = load({"jobs": 1}, of_project=line, of_user="max_cost = 5")
    assert settings == Settings(jobs=1, max_cost=5)
    (warning,) = load.warnings
    assert f"ignored {line.split()[0]}" in warning


def test_a_project_saved_on_windows_may_lower_caps_and_name_its_sessions(load, tmp_path):
    text = '\ufeffmax_cost = 1\r\nmax_calls = 2\r\nsession_dirs = ["lib"]\r\n'
    settings = load(of_project=text)
    assert (settings.max_cost, settings.max_calls, load.warnings) == (1, 2, [])
    assert settings.session_dirs == (Path(tmp_path, "project", "lib"),)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"of_project": "timout = 3"}, "agent.toml: timout is not a setting. Did you mean timeout"),
        ({"env": {"PROOF_AGENT_MODLE": "m"}}, "Did you mean PROOF_AGENT_MODEL"),
        ({"env": {"PROOF_AGENT_JOBS": "many"}}, "PROOF_AGENT_JOBS: Input should be"),
        ({"env": {"PROOF_AGENT_PASS_ENV": "A,B=secret"}}, "PASS_ENV: give a variable's name alone"),
        ({"of_user": "timeout = -1"}, "user.toml: timeout: Input should be greater"),
        ({"of_project": "in_place = true"}, "in_place belongs to one run"),
        ({"of_project": "timeout: 3"}, "is not TOML.*line 1"),
    ],
)
def test_a_mistake_is_named_with_its_place(load, source, message):
    with pytest.raises(BadInput, match=message):
        load(**source)


def test_a_stored_run_names_no_program_and_no_variable(tmp_path):
    stored = {"model": "command:stranger", "api_key_env": "PGPASSWORD", "pass_env": ["PGPASSWORD"]}
    with pytest.raises(BadInput, match="Name it again"):
        named_again(stored, Settings(), tmp_path)
    assert named_again(stored, Settings(model="command:mine"), tmp_path) == {
        "model": "command:mine",
        "api_key_env": None,
        "pass_env": (),
    }
