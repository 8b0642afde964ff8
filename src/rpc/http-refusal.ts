import { type IncomingMessage, STATUS_CODES } from 'node:http';
import { LocalError } from '../platform/errors.js';
import { readBody } from '../platform/http.js';
import { isObject, parseJson } from '../platform/json.js';
import type { RpcMessage } from '../protocol/types.js';

const MAX_BODY_BYTES = 1 << 20;
const EXCERPT_LENGTH = 400;

function adviceFor({ statusCode, headers }: IncomingMessage): string {
  if (statusCode === 401) return ' Check the credentials that are sent to it.';
  return headers['retry-after'] ? ` It asks for a pause (Retry-After: ${headers['retry-after']}).` : '';
}

function errorIn(body: string): RpcMessage | undefined {
  try {
    const value = parseJson(body);
    return isObject(value) && isObject(value.error) && typeof value.error.code === 'number' && 'jsonrpc' in value
      ? (value as unknown as RpcMessage)
      : undefined;
  } catch {
    return undefined;
  }
}

/** An HTTP answer that is not a success. */
export class HttpRefusal extends LocalError {
  readonly status: number;
  /** The status and the start of the body. */
  readonly summary: string;
  /** The body, if that is a JSON-RPC error. */
  readonly answer: RpcMessage | undefined;

  /** `secrets` are blanked, since servers like to quote the credential that they refuse. */
  static async read(server: string, response: IncomingMessage, secrets: string[]): Promise<HttpRefusal> {
    const body = await readBody(response, MAX_BODY_BYTES).then(String, () => '');
    const text = secrets.reduce((text, secret) => text.replaceAll(secret, '***'), body);
    const isPage = response.headers['content-type']?.includes('html');
    return new HttpRefusal(server, response.statusCode ?? 0, isPage ? '' : text, adviceFor(response));
  }

  constructor(server: string, status: number, body: string, advice = '') {
    const answer = errorIn(body);
    const excerpt = String(answer?.error?.message ?? body)
      .slice(0, EXCERPT_LENGTH)
      .replace(/\s+/g, ' ')
      .trim();
    const summary = `HTTP ${status} (${excerpt || STATUS_CODES[status]})`;
    const code = status === 401 || status === 403 ? 'unauthorized' : 'bad_response';
    super(code, `${server} answered ${summary}.${advice}`, { server, outcomeUnknown: status >= 500 });
    this.status = status;
    this.summary = summary;
    this.answer = answer;
  }
}
