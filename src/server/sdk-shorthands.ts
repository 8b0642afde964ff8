// The positional forms with which most servers for the official SDK v1 are written.
import type { ToolAnnotations } from '../protocol/types.js';
import { isStandardSchema, type Schema, type Shape } from '../schema/index.js';
import type { McpServer } from './mcp-server.js';
import type { PromptHandler, PromptUpdates } from './prompts.js';
import type { Registration } from './registry.js';
import type {
  ResourceConfig,
  ResourceHandler,
  ResourceTemplate,
  ResourceTemplateHandler,
  ResourceUpdates,
} from './resources.js';
import type { ToolHandler, ToolUpdates } from './tools.js';

type Tool = Registration<ToolUpdates>;
type Prompt = Registration<PromptUpdates>;
type Resource = Registration<ResourceUpdates>;

/** Splits `[description?, ...objects, handler]`. */
function split(args: unknown[]): { description?: string; objects: object[]; handler: never } {
  const description = typeof args[0] === 'string' ? args[0] : undefined;
  const objects = args.slice(description === undefined ? 0 : 1, -1) as object[];
  return { description, objects, handler: args.at(-1) as never };
}

/** Annotations hold a title and flags, and never an object. */
function isAnnotations(object: object = {}): boolean {
  const values = Object.values(object);
  return values.length > 0 && !isStandardSchema(object) && values.every((value) => Object(value) !== value);
}

export abstract class SdkShorthands {
  tool(name: string, handler: ToolHandler): Tool;
  tool(name: string, description: string, handler: ToolHandler): Tool;
  tool<const S extends Shape>(name: string, shape: S, handler: ToolHandler<S>): Tool;
  tool<const S extends Shape>(name: string, description: string, shape: S, handler: ToolHandler<S>): Tool;
  tool<const S extends Shape>(name: string, shape: S, annotations: ToolAnnotations, handler: ToolHandler<S>): Tool;
  tool<const S extends Shape>(
    name: string,
    description: string,
    shape: S,
    annotations: ToolAnnotations,
    handler: ToolHandler<S>,
  ): Tool;
  tool(name: string, annotations: ToolAnnotations, handler: ToolHandler): Tool;
  tool(name: string, description: string, annotations: ToolAnnotations, handler: ToolHandler): Tool;
  tool(this: McpServer, name: string, ...args: unknown[]): Tool {
    const { description, objects, handler } = split(args);
    const [inputSchema, annotations] = isAnnotations(objects[0]) ? [undefined, objects[0]] : objects;
    return this.registerTool(name, { description, inputSchema: inputSchema as Schema, annotations }, handler);
  }

  prompt(name: string, handler: PromptHandler): Prompt;
  prompt(name: string, description: string, handler: PromptHandler): Prompt;
  prompt<const S extends Shape>(name: string, shape: S, handler: PromptHandler<S>): Prompt;
  prompt<const S extends Shape>(name: string, description: string, shape: S, handler: PromptHandler<S>): Prompt;
  prompt(this: McpServer, name: string, ...args: unknown[]): Prompt {
    const { description, objects, handler } = split(args);
    return this.registerPrompt(name, { description, argsSchema: objects[0] as Schema }, handler);
  }

  resource(name: string, uri: string, handler: ResourceHandler): Resource;
  resource(name: string, uri: string, config: ResourceConfig, handler: ResourceHandler): Resource;
  resource(name: string, template: ResourceTemplate, handler: ResourceTemplateHandler): Resource;
  resource(
    name: string,
    template: ResourceTemplate,
    config: ResourceConfig,
    handler: ResourceTemplateHandler,
  ): Resource;
  resource(this: McpServer, name: string, address: string | ResourceTemplate, ...args: unknown[]): Resource {
    const { objects, handler } = split(args);
    return this.registerResource(name, address as string, objects[0] ?? {}, handler);
  }
}
