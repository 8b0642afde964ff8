import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../platform/errors.js';

const PATH = '/callback';

/** Where the browser comes back to. Each attempt has its own port and state, so attempts cannot cross. */
export class Callback {
  readonly state = randomBytes(24).toString('base64url');
  /** The query of the redirect that carried this attempt's state. */
  readonly answer: Promise<URLSearchParams>;
  url = '';
  #resolve: (query: URLSearchParams) => void = () => {};

  readonly #server: Server = createServer((request, response) => {
    const accepted = this.offer(`http://127.0.0.1${request.url}`);
    response.writeHead(accepted ? 200 : 400, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' });
    response.end(accepted ? 'You can close this page and return to tooldock.' : 'This is not the pending sign-in.');
  });

  constructor() {
    this.answer = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  async listen(port: number | undefined): Promise<void> {
    try {
      await once(this.#server.listen(port ?? 0, '127.0.0.1'), 'listening');
    } catch (error) {
      throw new Error(`could not listen for the browser's return (setting: oauth.callbackPort): ${messageOf(error)}`);
    }
    // A fixed port is for a client registered by hand, and other MCP hosts have those registered under this name.
    const host = port ? 'localhost' : '127.0.0.1';
    this.url = `http://${host}:${(this.#server.address() as AddressInfo).port}${PATH}`;
  }

  /** Takes the URL that the browser was sent to, and returns whether it belongs to this attempt. */
  offer(redirect: string): boolean {
    const url = URL.canParse(redirect) ? new URL(redirect) : undefined;
    if (url?.pathname !== PATH || url.searchParams.get('state') !== this.state) return false;
    this.#resolve(url.searchParams);
    return true;
  }

  close(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}
