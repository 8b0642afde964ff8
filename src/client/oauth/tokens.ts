import type { UrlTarget } from '../../platform/targets.js';
import type { Challenge, TokenSource } from '../../rpc/http-endpoint.js';
import type { Trip } from '../../rpc/http-trip.js';
import type { Setup } from '../setup.js';
import { CredentialStore } from './store.js';

interface Recovery {
  done: Promise<boolean>;
  stop: AbortController;
  waiting: number;
  /** It may open a sign-in page. */
  interactive: boolean;
}

/** One connection's access token. Requests that are refused together share one renewal. */
export class OAuthTokens implements TokenSource {
  token: string | undefined;
  readonly #target: UrlTarget;
  readonly #setup: Setup;
  /** Told that a person is signing in. Returns what to call when that is over. */
  readonly #onPage: () => () => void;
  #recovery: Recovery | undefined;
  /** The token of the last sign-in. If a request is refused with it too, another sign-in would not help. */
  #signedIn: string | undefined;

  constructor(target: UrlTarget, setup: Setup, onPage: () => () => void) {
    this.#target = target;
    this.#setup = setup;
    this.#onPage = onPage;
    this.token = new CredentialStore(target).read()[0]?.accessToken;
  }

  async recover(challenge: Challenge, trip: Trip, again: boolean): Promise<boolean> {
    if (challenge.token !== this.token) return true;
    if (trip.cancelled || (again && challenge.status === 401 && this.token === this.#signedIn)) return false;
    // A notification or a goodbye is not worth a sign-in page.
    const interactive = !trip.background && (trip.call !== undefined || trip.opensSession);
    if (!this.#recovery || this.#recovery.stop.signal.aborted) this.#recovery = this.#start(challenge, interactive);
    const recovery = this.#recovery;
    const release = trip.call && trip.caller.hold(trip.call);
    recovery.waiting++;
    trip.onCancel((reason) => {
      if (--recovery.waiting === 0) recovery.stop.abort(reason);
    });
    try {
      return await recovery.done;
    } catch (error) {
      if (interactive && !recovery.interactive) return true;
      throw error;
    } finally {
      release?.();
    }
  }

  #start(challenge: Challenge, interactive: boolean): Recovery {
    const stop = new AbortController();
    const done = this.#renew(challenge, interactive, stop.signal).finally(() => {
      if (this.#recovery?.stop === stop) this.#recovery = undefined;
    });
    return { done, stop, waiting: 0, interactive };
  }

  async #renew(challenge: Challenge, interactive: boolean, signal: AbortSignal): Promise<boolean> {
    const { name, options } = this.#setup;
    const { Account } = await import('./account.js');
    let onPageDone: (() => void) | undefined;
    const show = (url: URL): unknown => {
      onPageDone = this.#onPage();
      return options.onSignIn?.(url, { server: name, signal });
    };
    const interaction = { signal, show: interactive && options.onSignIn ? show : undefined };
    const token = await new Account(name, this.#target).recover(challenge, interaction).finally(() => onPageDone?.());
    if (onPageDone) this.#signedIn = token;
    this.token = token ?? this.token;
    return token !== undefined;
  }
}
