// Turns the SERVER words of a command line into things that a hub can connect to.
import { statSync } from 'node:fs';
import { basename, dirname, extname, resolve, sep } from 'node:path';
import { commandOf, splitCommandLine } from '../config/command-line.js';
import type { Config } from '../config/index.js';
import type { LazyService, ServerSource } from '../hub/types.js';
import { UsageError } from '../platform/errors.js';
import { didYouMean } from '../platform/suggest.js';
import { VERSION } from '../platform/version.js';
import { bundledServers } from '../servers/index.js';
import { SCRIPT_EXTENSIONS, scriptTarget } from './script-servers.js';

type Named = [name: string, source: ServerSource];

/** A command may know better what the word was meant to be: another command, or part of a question. */
export class UnknownServerError extends UsageError {
  readonly word: string;
  readonly names: string[];
  readonly advice: string;

  constructor(word: string, names: string[], advice: string) {
    super(`There is no server "${word}".${advice}`);
    this.word = word;
    this.names = names;
    this.advice = advice;
  }
}

const stem = (path: string): string => basename(path, extname(path));
let build: string | undefined;

/** `notes/dist/index.js` is better known as `notes`. */
function scriptName(path: string): string {
  const steps = [stem(path), ...dirname(path).split(sep).reverse()];
  return steps.find((step) => !/^(index|main|__main__|dist|build|src|lib|bin|\.*)$/.test(step)) ?? stem(path);
}

function bundled(name: string): LazyService | undefined {
  const server = Object.hasOwn(bundledServers, name) ? bundledServers[name] : undefined;
  build ??= `${VERSION} ${statSync(new URL(import.meta.url)).mtimeMs}`;
  return server && { ...server, cacheKey: build };
}

function fromUrl(word: string): Named {
  if (!URL.canParse(word)) throw new UsageError(`"${word}" is not a valid URL.`);
  return [new URL(word).host.replace(/[^\w-]+/g, '-'), { url: word }];
}

/** Nothing runs behind a recording, so its tools need no approval. */
async function fromRecording(path: string): Promise<Named[]> {
  const { openRecording } = await import('../inspect/replay.js');
  return Object.entries(openRecording(path)).map(([name, service]) => [
    name,
    { load: async () => service, allowTools: ['*'] },
  ]);
}

async function fromWord(word: string, config: Config): Promise<Named[]> {
  const known = config.servers[word] ?? bundled(word);
  if (config.disabled.includes(word)) throw new UsageError(`The server "${word}" is disabled in its config.`);
  if (known) return [[word, known]];
  if (config.untrusted.includes(word)) {
    throw new UsageError(`"${word}" is in this folder's config, which is not trusted. Run \`tooldock trust\`.`);
  }
  if (/^https?:\/\//i.test(word)) return [fromUrl(word)];
  if (/\.jsonl$/i.test(word)) return fromRecording(word);

  const path = resolve(word);
  const target = scriptTarget(path);
  if (target && statSync(path, { throwIfNoEntry: false })?.isFile()) return [[scriptName(path), target]];
  if (target && !/\s/.test(word)) throw new UsageError(`There is no file ${path}.`);
  const names = [...Object.keys(config.servers), ...Object.keys(bundledServers)];
  const hint = didYouMean(word, names);
  const kinds =
    ` A server is a name in the config, a bundled server (${Object.keys(bundledServers).join(', ')}), a URL or a file` +
    ` (${SCRIPT_EXTENSIONS.join(', ')}, .jsonl). Give a command line as --stdio "COMMAND".`;
  throw new UnknownServerError(word, names, hint || kinds);
}

function fromCommandLine(line: string): Named {
  const target = commandOf(splitCommandLine(line));
  const { command, args = [] } = target;
  if (!command) throw new UsageError('--stdio needs a command, such as --stdio "npx -y some-server".');
  // Behind a launcher, the package or script says more than the command.
  const launched =
    /^(npx|uvx|bunx|node|tsx|python3?|java)$/.test(stem(command)) && args.find((word) => word[0] !== '-');
  const name = scriptName((launched || command).replace(/(.)@[^/]*$/, '$1')).replace(/[^\p{L}\p{N}_-]+/gu, '-');
  return [name || 'server', target];
}

/** With none named, the config's servers; with no config either, the bundled ones. */
export async function serversFor(
  words: string[],
  commandLines: string[],
  config: Config,
): Promise<Record<string, ServerSource>> {
  if (words.length + commandLines.length === 0) {
    if (config.found) return config.servers;
    return serversFor(Object.keys(bundledServers), [], config);
  }
  const fromWords = await Promise.all([...new Set(words)].map((word) => fromWord(word, config)));
  const named = [...fromWords.flat(), ...commandLines.map(fromCommandLine)];
  const servers: Record<string, ServerSource> = Object.create(null);
  for (const [wanted, source] of named) {
    let name = wanted;
    for (let copy = 2; name in servers; copy++) name = `${wanted}-${copy}`;
    servers[name] = source;
  }
  return servers;
}
