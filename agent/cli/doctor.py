"""`doctor`"""

from typing import Any

from agent.cli import options
from agent.cli.running import program, run_command, say
from agent.errors import Unavailable
from agent.record.legible import inert


def doctor(
    as_json: options.Json = False,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
) -> None:
    """Find the provers and the model, prove a small lemma, and say how to mend what is missing."""
    arguments: dict[str, Any] = dict(locals())

    async def work() -> int:
        from agent.doctor import diagnose

        diagnosis = await diagnose(options.settings_from(arguments), say)
        text = inert(diagnosis.text()).replace("python -m agent", " ".join(program()))
        print(diagnosis.model_dump_json() if as_json else text)
        return 0 if diagnosis.ok else Unavailable.exit_status

    run_command(work)
