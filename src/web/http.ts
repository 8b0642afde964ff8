// The inspector's HTTP face: the page's own files for anyone on this machine, and actions for the token's holder.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname } from 'node:path';
import type { Secrets } from '../inspect/secrets.js';
import { LocalError, messageOf } from '../platform/errors.js';
import { readBody } from '../platform/http.js';
import { isObject, parseJson, stringifyJson } from '../platform/json.js';
import { Authenticator, isRefusal } from '../server/transport/auth.js';
import { HostGuard } from '../server/transport/guard.js';
import { type ActionContext, outcomeOf } from './outcome.js';

const HOST = '127.0.0.1';
const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};
const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' data:",
    'media-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cache-control': 'no-store',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'x-dns-prefetch-control': 'off',
};

interface SiteOptions {
  port: number;
  maxRequestBytes: number;
  actions: Record<string, (input: never, context: ActionContext) => unknown>;
  secrets: Secrets;
}

export interface Site {
  url: URL;
  /** Works once. It is for the command line of a browser, which other users of this machine can read. */
  launchUrl: URL;
  close(): void;
}

function pageFiles(): Map<string, { type: string; body: Buffer }> {
  const folder = new URL('page/', import.meta.url);
  return new Map(
    readdirSync(folder).map((name) => [
      name === 'index.html' ? '/' : `/${name}`,
      {
        type: `${MEDIA_TYPES[extname(name)] ?? 'text/plain'}; charset=utf-8`,
        body: readFileSync(new URL(name, folder)),
      },
    ]),
  );
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' }).end(message);
}

/** Answers in JSON Lines: any number of `update`s, and then a `result` or an `error`. */
async function perform(
  action: (context: ActionContext) => unknown,
  response: ServerResponse,
  secrets: Secrets,
): Promise<void> {
  const leaving = new AbortController();
  const { signal } = leaving;
  let drained: Promise<unknown> | undefined;
  const write = async (line: object): Promise<void> => {
    if (response.writableEnded || response.write(`${stringifyJson(line)}\n`)) return;
    drained ??= once(response, 'drain', { signal }).catch(() => {});
    await drained;
    drained = undefined;
  };
  response.on('close', () => response.writableEnded || leaving.abort());
  response.writeHead(200, { 'content-type': 'application/jsonl; charset=utf-8' });
  await write(await outcomeOf(() => action({ signal, send: (update) => write({ update }) }), secrets));
  response.end();
}

export async function serveSite({ port, maxRequestBytes, actions, secrets }: SiteOptions): Promise<Site> {
  const newToken = (): string => randomBytes(24).toString('hex');
  const tokens = { page: newToken(), launch: newToken() };
  const authenticator = new Authenticator({ tokens });
  const guard = new HostGuard({});
  const files = pageFiles();
  let launched = false;

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { host, origin, authorization } = request.headers;
    const [path = ''] = (request.url ?? '').split('?');
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
    // A page on another port of this machine is a stranger too.
    if (guard.refusal(host, origin) || (origin !== undefined && origin !== `http://${host}`)) {
      return refuse(response, 403, 'The inspector answers only its own page, at the address that it printed.');
    }
    const file = request.method === 'GET' ? files.get(path) : undefined;
    if (file) return void response.writeHead(200, { 'content-type': file.type }).end(file.body);

    const caller = await authenticator.check(authorization);
    if (isRefusal(caller) || (caller.subject === 'launch' && (launched || path !== '/api/enter'))) {
      response.setHeader('www-authenticate', 'Bearer');
      return refuse(response, 401, 'This needs the token in the address that `tooldock ui` printed.');
    }
    launched ||= caller.subject === 'launch';
    if (path === '/api/enter') return perform(() => tokens.page, response, secrets);

    const name = path.replace(/^\/api\//, '');
    const action = request.method === 'POST' && Object.hasOwn(actions, name) ? actions[name] : undefined;
    if (!action) return refuse(response, 404, 'There is no such action.');
    if (Number(request.headers['content-length']) > maxRequestBytes) {
      // Read to its end, or the browser would report a broken connection instead of the reason.
      await once(request.resume(), 'end');
      return refuse(response, 413, `This is larger than ${maxRequestBytes} bytes (setting: --max-upload-bytes).`);
    }
    const input = parseJson(String(await readBody(request, maxRequestBytes)));
    if (!isObject(input)) return refuse(response, 400, 'The body must be a JSON object.');
    return perform((context) => action(input as never, context), response, secrets);
  }

  const server = createServer((request, response) =>
    answer(request, response).catch((error) =>
      response.headersSent ? response.destroy() : refuse(response, 400, secrets.mask(messageOf(error))),
    ),
  );
  await once(server.listen(port, HOST), 'listening').catch((cause: NodeJS.ErrnoException) => {
    const why = cause.code === 'EADDRINUSE' ? 'it is in use. Give another --port, or none.' : cause.message;
    throw new LocalError('start_failed', `Cannot listen on port ${port}: ${why}`, { cause });
  });
  const urlWith = (token: string): URL =>
    new URL(`http://${HOST}:${(server.address() as AddressInfo).port}/?token=${token}`);
  return {
    url: urlWith(tokens.page),
    launchUrl: urlWith(tokens.launch),
    close: () => server.close().closeAllConnections(),
  };
}
