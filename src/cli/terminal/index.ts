// Light to import: nothing that draws is loaded until a server asks something.
import type { ConnectOptions } from '../../client/options.js';
import type { Terminal } from './terminal.js';

type Questions = Pick<ConnectOptions, 'onElicit' | 'onSignIn'>;

/** Handlers that put servers' forms, links and sign-ins to the user. None if there is no terminal to ask on. */
export function terminalQuestions(terminal?: Terminal): Questions {
  if (terminal ? !terminal.hasKeyboard : !process.stderr.isTTY) return {};
  const load = async (): Promise<[Terminal, typeof import('./consent.js')]> => {
    const [{ Terminal }, consent] = await Promise.all([import('./terminal.js'), import('./consent.js')]);
    terminal ??= new Terminal(process.stderr);
    return [terminal, consent];
  };
  return {
    onElicit: (request, context) => load().then(([shown, { elicit }]) => elicit(shown, request, context)),
    onSignIn: (url, context) => load().then(([shown, { signIn }]) => signIn(shown, url, context)),
  };
}
