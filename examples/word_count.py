from mcp.server import MCPServer

server = MCPServer("words")


@server.tool()
def count_characters(text: str) -> str:
    """Count the characters of a text."""
    return f"{text} has {len(text)} characters"


server.run()
