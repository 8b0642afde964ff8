import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.server.McpServer;
import io.modelcontextprotocol.server.transport.StdioServerTransportProvider;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.ServerCapabilities;
import io.modelcontextprotocol.spec.McpSchema.Tool;

/** A stdio server on the official Java SDK. */
public class Ledger {
  private static final String SCHEMA =
      """
      {"type": "object", "required": ["account", "owner"],
       "properties": {"account": {"type": "integer"}, "owner": {"type": "string"}}}
      """;

  public static void main(String[] args) {
    var json = McpJsonDefaults.getMapper();
    var tool = Tool.builder().name("open_account").description("Open an account").inputSchema(json, SCHEMA).build();
    McpServer.sync(new StdioServerTransportProvider(json))
        .serverInfo("ledger", "1.0.0")
        .capabilities(ServerCapabilities.builder().tools(false).build())
        .toolCall(tool, (exchange, request) -> {
          var given = request.arguments();
          return CallToolResult.builder().addTextContent(given.get("owner") + " owns " + given.get("account")).build();
        })
        .build();
  }
}
