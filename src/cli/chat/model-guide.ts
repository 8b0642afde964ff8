// The guided choice of a model, on the first run and for `/model`.
import { loadEnvironment, saveSetting } from '../../config/index.js';
import { type Provider, providers } from '../../models/providers.js';
import { messageOf } from '../../platform/errors.js';
import { homePath } from '../../platform/home.js';
import { byteSize } from '../terminal/describe.js';
import type { Dialog } from '../terminal/dialog.js';
import { dim } from '../terminal/style.js';
import type { Terminal } from '../terminal/terminal.js';
import type { Session } from './session.js';

/** A key may be pasted as it stands in a `.env` file. */
const bareKey = (text: string): string =>
  text
    .trim()
    .replace(/^(export\s+)?\w+_KEY=/, '')
    .replace(/^(["'])(.*)\1$/, '$2');

/** Resolves to whether the provider now has a key. */
async function askKey(dialog: Dialog, { label, keyVariable = '', keyVariables, keyPage }: Provider): Promise<boolean> {
  // A saved key would be outranked by this one.
  if (keyVariables.some((name) => process.env[name])) return true;
  const { env } = await loadEnvironment();
  const known = keyVariables.some((name) => env[name]);
  const about = `Keys are at ${keyPage}\nIt is saved under ${homePath('config')}, where only you can read it.`;
  const pasted = await dialog.text({
    question: known ? `Paste a new ${label} key, or press Enter to keep the one you have` : `Paste your ${label} key`,
    details: dialog.lines(about, dim),
    secret: true,
    check: (text) =>
      /^[\x21-\x7e]+$/.test(bareKey(text)) || (known && !text)
        ? undefined
        : 'A key has only ASCII characters, and no spaces.',
  });
  if (pasted) await saveSetting(keyVariable, bareKey(pasted));
  return pasted !== undefined;
}

async function askModel(dialog: Dialog): Promise<string | undefined> {
  const { ready, name, downloadBytes } = (await import('../../models/local/index.js')).localModelStatus();
  const keyed = providers.filter((provider) => provider.keyVariable);
  for (;;) {
    const way = await dialog.choose({ question: 'Which model?' }, [
      { value: 'key', label: 'Paste an API key', hint: keyed.map(({ label }) => label).join(', ') },
      { value: 'ollama', label: 'Use Ollama', hint: 'a model that you have pulled' },
      {
        value: 'local',
        label: `${ready ? 'Use' : 'Fetch'} the embedded model`,
        hint: `${name}, ${ready ? 'already here' : `${byteSize(downloadBytes)} to download`}`,
      },
    ]);
    if (way !== 'key') return way;
    const choices = keyed.map((provider) => ({ value: provider, label: provider.label, hint: provider.defaultModel }));
    const provider = await dialog.choose({ question: 'Whose key?' }, choices);
    if (provider && (await askKey(dialog, provider))) return provider.name;
  }
}

/** Asks until a model loads, and makes it the default. Resolves to false if the user backs out. */
export async function guideToModel(session: Session, terminal: Terminal, signal: AbortSignal): Promise<boolean> {
  for (;;) {
    const spec = await terminal.dialog(signal, askModel);
    if (spec === undefined) return false;
    try {
      await session.useModel(spec, undefined, signal);
    } catch (error) {
      signal.throwIfAborted();
      session.face.tell(messageOf(error), 'error');
      continue;
    }
    await saveSetting('TOOLDOCK_MODEL', spec);
    return true;
  }
}
