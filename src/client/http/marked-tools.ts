import { isDeepStrictEqual } from 'node:util';
import { LocalError } from '../../platform/errors.js';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import { encodeHeaderValue, type HeaderMarks, headerMarks, mirroredValue } from '../../protocol/mirrored-headers.js';
import type { Params, Result } from '../../protocol/types.js';
import type { CallerSetup } from '../../rpc/caller.js';
import type { Connection, RequestOptions } from '../../rpc/connection.js';
import { readList } from '../lists.js';

/** Knows, from the lists that pass by, which arguments of which tools must be repeated in headers. */
export class MarkedTools {
  readonly #setup: CallerSetup;
  readonly #marks = new Map<unknown, HeaderMarks>();

  constructor(setup: CallerSetup) {
    this.#setup = setup;
  }

  /** The `Mcp-Param-*` headers of a `tools/call`, if its tool has marks. */
  headers(params: Params): Record<string, string> | undefined {
    const known = this.#marks.get(params.name);
    if (!known) return undefined;
    if (known.problem) {
      const { name: server } = this.#setup;
      const message = `Tool "${params.name}" of ${server} cannot be called over HTTP: ${known.problem}.`;
      throw new LocalError('unsupported', message, { server });
    }
    const headers: Record<string, string> = {};
    for (const mark of known.marks) {
      const value = mirroredValue(mark, params.arguments);
      if (value !== undefined) headers[mark.header] = encodeHeaderValue(value);
    }
    return headers;
  }

  /** The same connection, but it hides tools with illegal marks and repeats a call that lacked its headers. */
  watch(plain: Connection): Connection {
    const call = (params: Params, options: RequestOptions): Promise<Result> => {
      const used = this.#marks.get(params.name);
      return plain.request('tools/call', params, options).catch(async (error: unknown) => {
        if (!(error instanceof McpError) || error.code !== ErrorCode.HeaderMismatch) throw error;
        // The server refused before running the tool, and its schema may be new to us.
        const { signal, cancellation, background } = options;
        await readList(watched, this.#setup, 'tools', {}, { signal, cancellation, background });
        if (isDeepStrictEqual(used, this.#marks.get(params.name))) throw error;
        return plain.request('tools/call', params, options);
      });
    };
    const watched: Connection = {
      ...plain,
      request: (method, params, options) => {
        if (method === 'tools/call') return call(params, options);
        const answer = plain.request(method, params, options);
        return method === 'tools/list' ? answer.then((page) => this.#learn(page)) : answer;
      },
    };
    return watched;
  }

  #learn(page: Result): Result {
    if (!Array.isArray(page.tools)) return page;
    const tools = page.tools.filter((tool) => {
      const found = headerMarks(tool?.inputSchema);
      if (found.problem || found.marks.length > 0) this.#marks.set(tool.name, found);
      else this.#marks.delete(tool?.name);
      if (found.problem) this.#setup.onOddity('bad-schema', `tool "${tool.name}" is left out: ${found.problem}.`);
      return !found.problem;
    });
    return { ...page, tools };
  }
}
