"""The operations that the `agent` policy, the MCP server and the Python API share."""
