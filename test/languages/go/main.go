// A stdio server on the official Go SDK.
package main

import (
	"context"
	"log"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type order struct {
	ID string `json:"id" jsonschema:"the id of an order"`
}

func nextOrder(_ context.Context, _ *mcp.CallToolRequest, given order) (*mcp.CallToolResult, any, error) {
	id, err := strconv.ParseInt(given.ID, 10, 64)
	if err != nil {
		return nil, nil, err
	}
	text := &mcp.TextContent{Text: "next is " + strconv.FormatInt(id+1, 10)}
	return &mcp.CallToolResult{Content: []mcp.Content{text}}, nil, nil
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "orders", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "next_order", Description: "Give the id that follows an order's"}, nextOrder)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
