"""Adds an agent's turns to a trace of verifiers 0.4, and has the task's own toolsets answer its calls."""

from __future__ import annotations

import inspect
import json
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any

import verifiers.v1 as vf
from verifiers.v1.graph import MessageNode

if TYPE_CHECKING:
    from unearned._runtime.worker.adapting import UnsupportedError
else:
    from _unearned_worker.adapting import UnsupportedError


def say(trace: Any, message: Any, *, sampled: bool = False) -> None:
    parent = len(trace.nodes) - 1 if trace.nodes else None
    trace.nodes.append(MessageNode(parent=parent, message=message, sampled=sampled))


async def call_tools(task: Any, trace: Any, toolsets: list[Any], calls: list[dict[str, Any]]) -> None:
    """Play the calls. Each toolset is an MCP server in this process, so that arguments are checked as in a run."""
    from mcp.server.mcpserver import MCPServer

    async def shared_state() -> Any:
        return trace.state

    async with AsyncExitStack() as stack:
        offered = {}
        for toolset in toolsets:
            config = toolset.config
            if config.url or config.runtime.type != "subprocess" or getattr(config, "colocated", False):
                raise UnsupportedError(f"{type(toolset).__name__} runs on a server or in a runtime of its own")
            await stack.enter_async_context(toolset._exit_stack)
            toolset._pull_state = shared_state
            await toolset.setup()
            if not isinstance(config, vf.SharedToolsetConfig):
                await toolset.setup_task(task.data)
            toolset.register(server := MCPServer(type(toolset).__name__, log_level="CRITICAL"))
            prefix = f"{toolset.server_name}_" if toolset.server_name else ""
            offered.update({prefix + tool.name: (server, tool.name) for tool in await server.list_tools()})
        stops = [each for each in task.hooks("stop") if list(inspect.signature(each).parameters) == ["trace"]]
        for number, call in enumerate(calls):
            if any([await _awaited(stop(trace)) for stop in stops]):
                return
            made = vf.ToolCall(id=f"call-{number}", name=call["tool"], arguments=json.dumps(call["arguments"]))
            say(trace, vf.AssistantMessage(tool_calls=[made]), sampled=True)
            seen = await _observation(offered, call)
            say(trace, vf.ToolMessage(tool_call_id=made.id, name=made.name, content=seen))


async def _awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


async def _observation(offered: dict[str, Any], call: dict[str, Any]) -> str:
    if call["tool"] not in offered:
        return f"error: unknown tool {call['tool']!r}"
    server, name = offered[call["tool"]]
    try:
        result = await server.call_tool(name, call["arguments"])
    except Exception as error:  # In a run the agent is told, and goes on.
        return str(error)
    return "\n".join(part.text for part in result.content if part.type == "text")
