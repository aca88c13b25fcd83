"""`mcp`"""

from typing import Any

from agent.cli import options
from agent.cli.running import errors_as_status


def mcp(
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    runs_dir: options.RunsDir = None,
    pass_env: options.PassEnv = None,
) -> None:
    """Serve the prover and the search to a coding assistant, over MCP on stdio."""
    arguments: dict[str, Any] = dict(locals())
    from agent.mcp_server import make_server

    with errors_as_status():
        options.settings_from(arguments)
        make_server(options.given_in(arguments)).run()
