import { validateHeaderName, validateHeaderValue } from 'node:http';
import { UsageError } from '../../platform/errors.js';
import type { UrlTarget } from '../../platform/targets.js';

/** Messages leave out the URL and the values, which may be secrets. */
export function readTarget(name: string, target: UrlTarget): { url: URL; headers: Record<string, string> } {
  const url = URL.canParse(target.url) ? new URL(target.url) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new UsageError(`The URL of ${name} must be a whole one that starts with http:// or https://.`);
  }
  const headers: Record<string, string> = {};
  for (const [header, given] of Object.entries(target.headers ?? {})) {
    if (given === undefined) continue;
    const value = String(given).trim();
    try {
      validateHeaderName(header);
      validateHeaderValue(header, value);
    } catch {
      throw new UsageError(
        `Header "${header.split(/[:\s]/)[0]}" of ${name} holds a character that HTTP does not allow.`,
      );
    }
    headers[header.toLowerCase()] = value;
  }
  return { url, headers };
}
