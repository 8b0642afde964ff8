import { createCipheriv, createDecipheriv, createHash, hkdfSync, randomBytes } from 'node:crypto';
import { isObject, parseJson, stringifyJson } from '../../platform/json.js';
import type { SharedState } from '../../platform/shared-state.js';
import type { Identity, McpRequest } from '../../rpc/service.js';
import { DEFAULT_QUESTION_TIMEOUT } from '../options.js';
import { invalidParams } from '../requests.js';

const FORMAT = 'v1';
const TOKEN = /^v1\.([\w-]{16})\.([\w-]{22})\.([\w-]{22})\.([\w-]+)$/;
/** Each token has a key of its own, derived from its salt, so the nonce need not vary. */
const NONCE = Buffer.alloc(12);

export interface RequestStatesOptions {
  shared: SharedState;
  namespace: string;
  stateSecret?: string;
  questionTimeout?: number;
}

function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return Object.fromEntries(keys.sort().map((key) => [key, sorted(value[key])]));
}

/** The same for equal JSON, whatever the order of its keys. */
export const fingerprint = (value: unknown): string =>
  createHash('sha256')
    .update(stringifyJson(sorted(value)))
    .digest('base64url');

const random = (bytes: number): string => randomBytes(bytes).toString('base64url');

/**
 * Seals what a server needs in the next round of a request. The client carries it but can neither read nor
 * change it, and it opens only for the same caller and request, until it expires.
 */
export class RequestStates {
  readonly #options: RequestStatesOptions;
  /** Replicas need not agree on one secret: each shares its own, and a token names the one that sealed it. */
  readonly #secretId = random(12);
  readonly #secret: string;

  constructor(options: RequestStatesOptions) {
    this.#options = options;
    this.#secret = options.stateSecret ?? random(32);
  }

  async seal(value: unknown, request: McpRequest, identity: Identity | undefined): Promise<string> {
    const { shared, stateSecret, questionTimeout = DEFAULT_QUESTION_TIMEOUT } = this.#options;
    if (!stateSecret) await shared.set(this.#secretKey(this.#secretId), this.#secret, questionTimeout);
    const salt = random(16);
    const cipher = createCipheriv('aes-256-gcm', this.#key(this.#secret, salt, request, identity), NONCE);
    const plain = stringifyJson({ expires: Date.now() + questionTimeout, value });
    const sealed = Buffer.concat([cipher.update(plain), cipher.final()]).toString('base64url');
    return [FORMAT, this.#secretId, salt, cipher.getAuthTag().toString('base64url'), sealed].join('.');
  }

  /** Throws an `McpError` for a token that is forged, changed, expired or someone else's. */
  async open<Value>(token: unknown, request: McpRequest, identity: Identity | undefined): Promise<Value> {
    const [, secretId, salt = '', tag = '', sealed = ''] = TOKEN.exec(String(token)) ?? [];
    const isOwn = this.#options.stateSecret || secretId === this.#secretId;
    const secret = secretId && (isOwn ? this.#secret : await this.#options.shared.get(this.#secretKey(secretId)));
    try {
      if (secret) {
        const decipher = createDecipheriv('aes-256-gcm', this.#key(secret, salt, request, identity), NONCE);
        decipher.setAuthTag(Buffer.from(tag, 'base64url'));
        const plain = Buffer.concat([decipher.update(sealed, 'base64url'), decipher.final()]).toString();
        const { expires, value } = parseJson(plain, Number.POSITIVE_INFINITY) as { expires: number; value: Value };
        if (expires > Date.now()) return value;
      }
    } catch {
      // It failed authentication, and is refused like the rest.
    }
    throw invalidParams(
      'The requestState has expired (setting: questionTimeout) or is not valid for this request. Start the call again.',
    );
  }

  #secretKey(secretId: string): string {
    return `${this.#options.namespace}:state-secret:${secretId}`;
  }

  #key(secret: string, salt: string, { method, params }: McpRequest, identity: Identity | undefined): Buffer {
    const subject = [
      this.#options.namespace,
      identity?.subject,
      method,
      params.name,
      params.uri,
      params.arguments ?? {},
    ];
    return Buffer.from(hkdfSync('sha256', secret, salt, fingerprint(subject), 32));
  }
}
