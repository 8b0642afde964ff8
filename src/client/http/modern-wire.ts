// Streamable HTTP of 2026-07-28: one POST for each request, and no state between them.
import type { OutgoingHttpHeaders } from 'node:http';
import { META_PROTOCOL_VERSION, PROTOCOL_VERSION } from '../../protocol/constants.js';
import { encodeHeaderValue, mirroredName } from '../../protocol/mirrored-headers.js';
import type { Call } from '../../rpc/call.js';
import { Caller, type CallerSetup, type Wire } from '../../rpc/caller.js';
import { type Endpoint, POST_HEADERS } from '../../rpc/http-endpoint.js';
import { Trip } from '../../rpc/http-trip.js';
import { MarkedTools } from './marked-tools.js';

export class ModernWire implements Wire {
  readonly transport = 'http';
  readonly caller: Caller;
  readonly tools: MarkedTools;
  readonly #endpoint: Endpoint;

  constructor(endpoint: Endpoint, setup: CallerSetup) {
    this.#endpoint = endpoint;
    this.caller = new Caller(this, setup);
    this.tools = new MarkedTools(setup);
  }

  /** This revision has the client send nothing but requests. */
  send(text: string, call?: Call): void {
    if (call) void this.#post(text, call);
  }

  /** Settling a call closes its response, and that is the cancellation. */
  cancel(): void {}

  async close(): Promise<void> {}

  async #post(body: string, call: Call): Promise<void> {
    const trip = new Trip(this.caller, call);
    try {
      await trip.read(await this.#endpoint.send({ method: 'POST', headers: this.#headers(call), body }, trip));
      trip.finish();
    } catch (error) {
      trip.finish(error);
    }
  }

  #headers({ method, params }: Call): OutgoingHttpHeaders {
    const headers: OutgoingHttpHeaders = {
      // Spelled out, since a spread here shows up in the profile of a call.
      'content-type': POST_HEADERS['content-type'],
      accept: POST_HEADERS.accept,
      'mcp-protocol-version': String(params._meta?.[META_PROTOCOL_VERSION] ?? PROTOCOL_VERSION),
      'mcp-method': method,
    };
    const name = mirroredName(method, params);
    if (name !== undefined) headers['mcp-name'] = encodeHeaderValue(name);
    return method === 'tools/call' ? Object.assign(headers, this.tools.headers(params)) : headers;
  }
}
