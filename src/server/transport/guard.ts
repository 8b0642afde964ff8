// Keeps web pages away from a server that they were not meant to reach, by DNS rebinding or directly.
import { isLoopback } from '../../platform/http.js';
import { listSetting } from './list-setting.js';
import type { GuardOptions } from './options.js';

const HOST = /^(\[[\da-f:.]+\]|[\w.-]+)(:\d{1,5})?$/;
const ADDRESS = /^(\[.*\]|\d{1,3}(\.\d{1,3}){3})$/;

const quoted = (header: string): string => JSON.stringify(header.slice(0, 200));

function originSetting(origin: string): string {
  if (origin === '*') return origin;
  const url = URL.canParse(origin) ? new URL(origin) : undefined;
  if (url?.host) return `${url.protocol}//${url.host}`.toLowerCase();
  throw new TypeError(`allowedOrigins takes origins such as https://app.example.com, not "${origin}"`);
}

function hostSetting(host: string): string {
  if (host === '*' || HOST.test(host.toLowerCase().replace(/^\*\./, ''))) return host.toLowerCase();
  throw new TypeError(`allowedHosts takes names such as mcp.example.com, not "${host}"`);
}

export class HostGuard {
  readonly #hosts: string[];
  readonly #origins: string[];
  readonly #anyAddress: boolean;
  #lastAllowed: string | undefined;

  /** `anyAddress` lets callers name the server by an IP address, which no DNS trick can forge. */
  constructor({ allowedHosts, allowedOrigins }: GuardOptions, anyAddress = false) {
    this.#hosts = listSetting('allowedHosts', allowedHosts).map(hostSetting);
    this.#origins = listSetting('allowedOrigins', allowedOrigins).map(originSetting);
    this.#anyAddress = anyAddress;
  }

  /** Why a request with these headers gets 403, if it does. */
  refusal(host: string | undefined = '', origin?: string): string | undefined {
    if (host !== this.#lastAllowed) {
      if (!this.#allowsHost(host.toLowerCase())) return `Host ${quoted(host)} is not allowed (setting: allowedHosts)`;
      this.#lastAllowed = host;
    }
    if (origin === undefined || this.listsOrigin(origin) || this.#isOwnOrigin(origin, host)) return undefined;
    return `Origin ${quoted(origin)} is not allowed (setting: allowedOrigins)`;
  }

  listsOrigin(origin: string): boolean {
    return this.#origins.includes('*') || this.#origins.includes(origin.toLowerCase());
  }

  #allowsHost(host: string): boolean {
    const name = HOST.exec(host)?.[1];
    if (name === undefined) return false;
    if (isLoopback(name) || (this.#anyAddress && ADDRESS.test(name))) return true;
    return this.#hosts.some((allowed) =>
      allowed.startsWith('*') ? name.endsWith(allowed.slice(1)) : allowed === name || allowed === host,
    );
  }

  #isOwnOrigin(origin: string, host: string): boolean {
    const [, authority = '', name = ''] = /^https?:\/\/((.+?)(?::\d+)?)$/.exec(origin.toLowerCase()) ?? [];
    if (isLoopback(name)) return isLoopback(HOST.exec(host.toLowerCase())?.[1] ?? '');
    // Where any Host passes, a rebound page would match its own.
    return authority === host.toLowerCase() && !this.#hosts.includes('*');
  }
}
