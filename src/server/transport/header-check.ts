// A proxy may have routed or judged a request by its headers, so they must say what the body says.
import { META_PROTOCOL_VERSION } from '../../protocol/constants.js';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import {
  decodeHeaderValue,
  type HeaderMark,
  headerMarks,
  mirroredName,
  mirroredValue,
} from '../../protocol/mirrored-headers.js';
import type { JsonSchema } from '../../protocol/types.js';
import { metaProblem } from '../../rpc/envelope.js';
import type { HttpReply } from '../../rpc/http-reply.js';
import type { McpRequest, Service } from '../../rpc/service.js';

const marksBySchema = new WeakMap<JsonSchema, HeaderMark[]>();

function mismatch(name: string, sent: string | undefined): McpError {
  const how = sent === undefined ? 'is missing' : `is ${JSON.stringify(sent.slice(0, 200))}, unlike the request body`;
  return new McpError(ErrorCode.HeaderMismatch, `Header mismatch: ${name} ${how}`);
}

function marksOf(schema: JsonSchema): HeaderMark[] {
  let marks = marksBySchema.get(schema);
  if (!marks) {
    marks = headerMarks(schema).marks;
    marksBySchema.set(schema, marks);
  }
  return marks;
}

function markProblem(mark: HeaderMark, args: unknown, reply: HttpReply): McpError | undefined {
  const sent = reply.header(mark.header.toLowerCase());
  const expected = mirroredValue(mark, args);
  if (sent === undefined || expected === undefined) return sent === expected ? undefined : mismatch(mark.header, sent);
  const decoded = decodeHeaderValue(sent);
  if (decoded === expected) return undefined;
  const value = mark.path.reduce((parent, key) => (parent as Record<string, unknown>)[key], args);
  const sameNumber = typeof value === 'number' && /^-?\d+(\.\d+)?$/.test(decoded ?? '') && Number(decoded) === value;
  return sameNumber ? undefined : mismatch(mark.header, sent);
}

/** Why a 2026-07-28 request gets 400, if it does. */
export function modernProblem(request: McpRequest, reply: HttpReply, service: Service): McpError | undefined {
  const { method, params } = request;
  const problem = metaProblem(params);
  if (problem?.code === ErrorCode.InvalidParams) return problem;
  const version = reply.header('mcp-protocol-version');
  if (version !== params._meta?.[META_PROTOCOL_VERSION]) return mismatch('MCP-Protocol-Version', version);
  if (problem) return problem;
  if (reply.header('mcp-method') !== method) return mismatch('Mcp-Method', reply.header('mcp-method'));

  const name = mirroredName(method, params);
  if (name === undefined) return undefined;
  const sent = reply.header('mcp-name');
  if (sent === undefined || decodeHeaderValue(sent) !== name) return mismatch('Mcp-Name', sent);

  const schema = method === 'tools/call' ? service.toolSchema?.(name, reply.identity) : undefined;
  for (const mark of schema ? marksOf(schema) : []) {
    const wrong = markProblem(mark, params.arguments, reply);
    if (wrong) return wrong;
  }
  return undefined;
}
