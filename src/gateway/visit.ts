import type { Mask } from '../client/secrets.js';
import { isObject } from '../platform/json.js';
import { META_CLIENT_INFO, META_LOG_LEVEL, wantsLog } from '../protocol/constants.js';
import type { Params, Progress } from '../protocol/types.js';
import type { Exchange, McpRequest } from '../rpc/service.js';
import { capabilitiesOf } from '../server/requests.js';
import type { Policy } from './access.js';
import { type Profile, profileOf } from './profile.js';

const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/;
const MAX_TRACESTATE_LENGTH = 512;

/** MCP carries trace context in `_meta`. Of a caller's HTTP headers, nothing else goes upstream. */
function withTrace(request: McpRequest, { header }: Exchange): McpRequest {
  const traceparent = header?.('traceparent');
  if (traceparent === undefined || !TRACEPARENT.test(traceparent) || request.params._meta?.traceparent) return request;
  const state = header?.('tracestate');
  const tracestate = state && state.length <= MAX_TRACESTATE_LENGTH ? state : undefined;
  return { ...request, params: { ...request.params, _meta: { ...request.params._meta, traceparent, tracestate } } };
}

/** One request on its way through the gateway. */
export class Visit {
  readonly request: McpRequest;
  readonly exchange: Exchange;
  readonly policy: Policy;
  readonly profile: Profile;
  /** The token's name or the JWT's subject. Empty where there are no tokens. */
  readonly subject: string;
  readonly started = performance.now();
  /** Where it went, and for which tool, prompt or resource, once that is known. */
  server: string | undefined;
  target: string | undefined;
  /** Takes that server's credentials out of what it says. */
  mask: Mask | undefined;

  constructor(request: McpRequest, exchange: Exchange, policy: Policy) {
    this.request = withTrace(request, exchange);
    this.exchange = exchange;
    this.policy = policy;
    this.profile = profileOf(capabilitiesOf(request.params));
    this.subject = exchange.identity?.subject ?? '';
  }

  /** The signature of the gateway that made this request, if one did. */
  get callingGateway(): unknown {
    const client = this.request.params._meta?.[META_CLIENT_INFO];
    return isObject(client) ? client.gateway : undefined;
  }

  progress(progress: Progress): void {
    const progressToken = this.request.params._meta?.progressToken;
    if (progressToken == null) return;
    this.exchange.notify('notifications/progress', {
      ...progress,
      message: this.mask?.(progress.message),
      progressToken,
    });
  }

  /** A shared process logs at the level of its most curious caller, so each gets only what it asked for. */
  notify(method: string, params: Params | undefined): void {
    const least = this.request.params._meta?.[META_LOG_LEVEL];
    if (method !== 'notifications/message') this.exchange.notify(method, params);
    else if (wantsLog(least, params?.level)) this.exchange.notify(method, this.mask?.(params));
  }
}
