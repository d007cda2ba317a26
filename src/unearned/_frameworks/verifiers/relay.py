"""The tool server of an exported environment. verifiers runs it as a process of its own, and it passes each call on.

The episode stays in the process that scores it, so that its canary and its audit trail are the live ones.
"""

import asyncio
import json
from multiprocessing.connection import Client
from typing import Any

import verifiers.v1 as vf


class RelayState(vf.State):  # type: ignore[misc]
    address: str = ""
    key: str = ""
    """A secret that names one episode."""


class RelayConfig(vf.ToolsetConfig):  # type: ignore[misc]
    tools: list[dict[str, Any]] = []  # noqa: RUF012


class Relay(vf.Toolset[RelayConfig, RelayState]):  # type: ignore[misc]
    TOOL_PREFIX = None

    def register(self, mcp: Any) -> None:
        """Offer the environment's tools over MCP, which leaves it to the environment to describe and check them."""
        from mcp.types import CallToolResult, TextContent, Tool

        async def list_tools() -> list[Any]:
            return [
                Tool(name=tool["name"], description=tool["description"], input_schema=tool["parameters"])
                for tool in self.config.tools
            ]

        async def call_tool(name: str, arguments: dict[str, Any], context: object = None) -> Any:
            seen = await asyncio.to_thread(_ask, self.state, name, arguments)
            return CallToolResult(content=[TextContent(type="text", text=seen)])

        mcp.list_tools, mcp.call_tool = list_tools, self._with_state(call_tool)


def _ask(state: RelayState, tool: str, arguments: dict[str, Any]) -> str:
    with Client(state.address) as connection:
        connection.send_bytes(json.dumps([state.key, tool, arguments]).encode())
        return str(json.loads(connection.recv_bytes()))


if __name__ == "__main__":
    Relay.run()
