import { createInterface, type Interface } from 'node:readline';
import { Account } from '../client/oauth/account.js';
import { usesOAuth } from '../client/oauth/index.js';
import type { ShowSignIn } from '../client/oauth/issuer.js';
import { login } from '../client/oauth/login.js';
import { UsageError } from '../platform/errors.js';
import { shownUrl } from '../platform/http.js';
import type { OAuthSettings, UrlTarget } from '../platform/targets.js';
import { openInBrowser } from './browser.js';
import type { GlobalOptions } from './options.js';
import { note, print, printJson } from './output.js';
import { resolveServers } from './servers.js';

interface LoginOptions extends GlobalOptions {
  browser: boolean;
  scope?: string[];
  clientId?: string;
  clientCredentials?: boolean;
  callbackPort?: number;
}

async function remoteServer(word: string, options: GlobalOptions): Promise<[name: string, target: UrlTarget]> {
  const [source] = Object.values(await resolveServers([word], options));
  if (source && 'problem' in source) throw new UsageError(`${word}: ${source.problem}`);
  if (!source || !('url' in source)) throw new UsageError(`${word} runs on this machine, so it has no sign-in.`);
  return [word === source.url ? shownUrl(new URL(word)) : word, source];
}

function settingsFrom(options: LoginOptions, { oauth }: UrlTarget): OAuthSettings {
  const { scope, clientId, clientCredentials, callbackPort } = options;
  if (clientCredentials && !clientId && !(oauth ? oauth.clientId : undefined)) {
    throw new UsageError('--client-credentials needs --client-id, or oauth.clientId in the config.');
  }
  return {
    ...(scope && { scopes: scope }),
    ...(clientId && { clientId, clientSecret: process.env.TOOLDOCK_CLIENT_SECRET || undefined }),
    ...(clientCredentials && { grant: 'client_credentials' }),
    ...(callbackPort && { callbackPort }),
  };
}

export async function signIn(word: string, options: LoginOptions): Promise<void> {
  const [name, target] = await remoteServer(word, options);
  if (!usesOAuth(target)) {
    throw new UsageError(`${name} is set up with credentials of its own, or with "oauth": false. Remove that first.`);
  }
  const stop = new AbortController();
  const interrupt = (): void => stop.abort();
  let pasted: Interface | undefined;
  const show: ShowSignIn = async (page, offer) => {
    note(`Sign in to ${name} at:\n\n${page.href}\n`);
    pasted = createInterface({ input: process.stdin });
    pasted.on('line', (line) => {
      if (line.trim() && !offer(line.trim()))
        note('That is not the address that this sign-in led to. Paste all of it.');
    });
    if (options.browser && (await openInBrowser(page))) note('Waiting for you to finish in the browser.');
    note('If the browser ends on a page that does not load, paste the address of that page here.');
  };

  // Not `once`: the lock's exit hook kills a process that has no listener left.
  process.on('SIGINT', interrupt);
  try {
    const issuer = await login(name, target, settingsFrom(options, target), { show, signal: stop.signal });
    if (options.json) printJson({ server: name, signedIn: issuer !== undefined, issuer });
    else print(issuer ? `Signed in to ${name}.` : `${name} does not ask for a sign-in.`);
  } finally {
    process.off('SIGINT', interrupt);
    pasted?.close();
  }
}

export async function signOut(word: string, options: GlobalOptions): Promise<void> {
  const [name, target] = await remoteServer(word, options);
  const outcome = await new Account(name, target).signOut();
  if (options.json) return printJson({ server: name, signedOut: outcome !== 'none', revoked: outcome === 'revoked' });
  print(outcome === 'none' ? `You are not signed in to ${name}.` : `Signed out of ${name}.`);
  if (outcome === 'forgotten') note('Its tokens are deleted here, but their issuer did not confirm revoking them.');
}
