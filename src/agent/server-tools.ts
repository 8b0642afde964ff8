// Servers' tools and resources as the model's tools, with the rules for which calls need approval.
import type { Hub } from '../hub/hub.js';
import { matchesAny } from '../hub/patterns.js';
import { oneLine } from '../hub/text-size.js';
import type { HubTool, ServerStatus } from '../hub/types.js';
import { UsageError } from '../platform/errors.js';
import { type JsonObject, stringifyJson } from '../platform/json.js';
import { didYouMean } from '../platform/suggest.js';
import type { JsonSchema } from '../protocol/types.js';
import { type CompiledSchema, compileSchema, toToolResult } from '../schema/index.js';
import type { AgentTool, Permission } from './tool.js';

/** What `allowTools` and approvals call the reading of a resource. */
const READ_RESOURCE = 'resources/read';
const checks = new WeakMap<JsonSchema, CompiledSchema>();

/** A schema that cannot be used lets everything pass: the server checks its own arguments anyway. */
function lenientCheck(jsonSchema: JsonSchema): CompiledSchema {
  let compiled: CompiledSchema | undefined;
  const check = checks.get(jsonSchema) ?? {
    jsonSchema,
    async validate(value: unknown) {
      try {
        compiled ??= compileSchema(jsonSchema);
        const outcome = await compiled.validate(value);
        return 'timedOut' in outcome ? { value } : outcome;
      } catch {
        return { value };
      }
    },
  };
  checks.set(jsonSchema, check);
  return check;
}

function statusOf(hub: Hub, server: string): ServerStatus {
  const all = hub.status();
  const status = all.find(({ name }) => name === server);
  if (status) return status;
  const names = all.map(({ name }) => name);
  throw new UsageError(`There is no server called "${server}".${didYouMean(server, names)}`);
}

function permissionFor(status: ServerStatus, definition: Permission['definition']): Permission | undefined {
  const { name, fingerprint, local, settings } = status;
  const hints = definition.annotations;
  if (local && hints?.readOnlyHint === true && hints.openWorldHint === false) return undefined;
  if (matchesAny(definition.name, settings.allowTools)) return undefined;
  return { server: { name, fingerprint }, definition };
}

export function serverTool(hub: Hub, listed: HubTool, shownAs: string = listed.qualifiedName): AgentTool {
  const { qualifiedName, server } = listed;
  return {
    definition: {
      name: shownAs,
      description: listed.description ?? listed.title,
      inputSchema: listed.inputSchema,
    },
    destination: () => ({ server, tool: listed.name }),
    async prepare(_args, signal) {
      const live = await hub.liveTool(qualifiedName, { signal });
      const { name, title, description, inputSchema, outputSchema, annotations } = live;
      const definition = { name, title, description, inputSchema, outputSchema, annotations };
      return {
        schema: lenientCheck(inputSchema),
        permission: permissionFor(statusOf(hub, live.server), definition),
        run: (args, { signal, progress }) =>
          hub.callTool({ name: live.qualifiedName, arguments: args }, { signal, onprogress: progress }),
      };
    },
  };
}

export function listResourcesTool(hub: Hub, name: string): AgentTool {
  const inputSchema = { type: 'object', properties: { server: { type: 'string', description: 'Only this server' } } };
  function list({ server: only }: JsonObject): string {
    const lines = [...hub.resources, ...hub.resourceTemplates]
      .filter(({ server }) => !only || server === only)
      .map((item) =>
        stringifyJson({
          server: item.server,
          ...('uri' in item ? { uri: item.uri } : { uriTemplate: item.uriTemplate }),
          name: item.name,
          description: item.description && oneLine(item.description, 300),
        }),
      );
    return lines.join('\n') || `No server called "${only}" has resources.`;
  }
  return {
    definition: { name, description: 'List the documents and data (resources) that servers offer.', inputSchema },
    prepare: () => ({ schema: lenientCheck(inputSchema), run: (args) => toToolResult(list(args)) }),
  };
}

export function readResourceTool(hub: Hub, name: string): AgentTool {
  const description = 'Read a resource by its URI, or by a URI template with its variables filled in.';
  const inputSchema = {
    type: 'object',
    properties: {
      uri: { type: 'string' },
      server: { type: 'string', description: 'Needed only if several servers could have it' },
    },
    required: ['uri'],
  };
  function serverOf({ uri, server }: JsonObject): string {
    if (typeof uri !== 'string') throw new UsageError('Give "uri", as a string.');
    return server ? statusOf(hub, String(server)).name : hub.serverOf(uri);
  }
  return {
    definition: { name, description, inputSchema },
    destination: (args) => ({ server: serverOf(args), tool: READ_RESOURCE }),
    prepare(args) {
      const server = serverOf(args);
      // A URI that the server listed tells it nothing. One that the model wrote can carry data out, or name any file.
      const listed = hub.resources.some((resource) => resource.server === server && resource.uri === args.uri);
      const definition = { name: READ_RESOURCE, description, inputSchema };
      return {
        schema: lenientCheck(inputSchema),
        permission: listed ? undefined : permissionFor(statusOf(hub, server), definition),
        async run({ uri }, { signal }) {
          const { contents } = await hub.readResource({ uri: String(uri), server }, { signal });
          return { content: contents.map((resource) => ({ type: 'resource', resource })) };
        },
      };
    },
  };
}
