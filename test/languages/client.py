"""Uses a server through the official Python client. Arguments: the era (auto or legacy), then a URL or a command."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.types import ElicitResult


async def answer(context, params):
    return ElicitResult(action="accept", content={"name": "张三"})


def target_of(first, *rest):
    if first.endswith("/sse"):
        return sse_client(first)
    if first.startswith("http"):
        return first
    return stdio_client(StdioServerParameters(command=first, args=list(rest)))


async def main(mode, *words):
    async with Client(target_of(*words), mode=mode, elicitation_callback=answer) as client:
        seen = {
            "version": client.protocol_version,
            "tools": [tool.name for tool in (await client.list_tools()).tools],
            "sum": (await client.call_tool("add", {"a": 2, "b": 40})).content[0].text,
            "bad": (await client.call_tool("add", {"a": "two"})).is_error,
            "asked": (await client.call_tool("ask_name", {})).content[0].text,
            "resource": (await client.read_resource("greeting://Li")).contents[0].text,
            "prompt": (await client.get_prompt("greet", {"name": "小龙"})).messages[0].content.text,
        }
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
