// The light side of OAuth. The flows, and the official library behind them, load on the first refusal.
import type { UrlTarget } from '../../platform/targets.js';
import { CredentialStore } from './store.js';

/** OAuth steps aside when it is turned off, or when the user supplies credentials another way. */
export function usesOAuth({ url, headers = {}, oauth }: UrlTarget): boolean {
  const hasHeader = Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
  return oauth !== false && !hasHeader && !new URL(url).username;
}

/** Names the stored sign-in for a server. It is no secret, and changes on sign-in and sign-out but not on refresh. */
export function credentialId(target: UrlTarget): string | undefined {
  try {
    return usesOAuth(target) ? new CredentialStore(target).read()[0]?.id : undefined;
  } catch {
    // A bad URL or an unreadable store is reported on connecting, where it costs only this server.
    return undefined;
  }
}
