// The variables that choose and reach a model: the process's, over the folder's `.env`, over the saved ones.
import { resolve } from 'node:path';
import { homePath } from '../platform/home.js';
import { folderEnvFile, readFolderEnv } from './folder-env.js';
import { readStore, updateStore } from './store.js';
import { fingerprint, grantsIn } from './trust.js';

type Variables = Record<string, string | undefined>;
type Role = 'key' | 'url' | 'model';

/** A provider's key and base URL are judged together, under every prefix that they go by. */
const PROVIDERS: { prefixes: string[]; otherNames?: Partial<Record<Role, string[]>>; origin?: string }[] = [
  { prefixes: ['DEEPSEEK'], origin: 'https://api.deepseek.com' },
  { prefixes: ['DASHSCOPE', 'QWEN', 'ALIBABA'], origin: 'https://dashscope.aliyuncs.com' },
  { prefixes: ['OPENAI'], origin: 'https://api.openai.com' },
  { prefixes: ['ANTHROPIC'], origin: 'https://api.anthropic.com' },
  {
    prefixes: ['GEMINI'],
    otherNames: { key: ['GOOGLE_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'] },
    origin: 'https://generativelanguage.googleapis.com',
  },
  { prefixes: ['OLLAMA'], otherNames: { url: ['OLLAMA_HOST'] } },
  { prefixes: ['TOOLDOCK'] },
];
const SUFFIXES: Record<Role, string[]> = {
  key: ['API_KEY'],
  url: ['BASE_URL', 'API_BASE_URL'],
  model: ['MODEL', 'API_MODEL'],
};
/** Not the embedded model, which loads a file or starts a download, and nothing that could steer a URL's path. */
const MODEL_NAME = /^(?!local(\W|$)|.*\.\.|.*\.gguf$)\w[\w.:@+/-]*$/i;
const KEY = /^(?!.*\$\{)[\x21-\x7e]+$/;

type Provider = (typeof PROVIDERS)[number];

/** A provider's base URL in a folder's `.env`, which counts only once it is trusted. */
export interface FolderEndpoint {
  id: string;
  urls: Record<string, string>;
  /** The folder brings its own key. Otherwise the user's goes to its URL. */
  hasKey: boolean;
  keyName: string;
  hash: string;
}

const settingsFile = (): string => homePath('config', 'settings.json');

function namesOf({ prefixes, otherNames }: Provider, role: Role): string[] {
  const names = prefixes.flatMap((prefix) => SUFFIXES[role].map((suffix) => `${prefix}_${suffix}`));
  return [...names, ...(otherNames?.[role] ?? [])];
}

function pick(variables: Variables, provider: Provider, role: Role): Record<string, string> {
  return Object.fromEntries(
    namesOf(provider, role).flatMap((name) => (variables[name] ? [[name, variables[name]]] : [])),
  );
}

const isEmpty = (variables: Variables): boolean => Object.keys(variables).length === 0;
const listed = (variables: Variables): string => Object.keys(variables).join(' and ');
const originOf = (url: string): string => (URL.canParse(url) ? new URL(url).origin : url);

async function readFolderVariables(folder: string, notices: string[]): Promise<Variables> {
  const variables = await readFolderEnv(folder, notices);
  const inCapitals = [...variables].map(([name, value]) => [name.toUpperCase(), value.trim()]);
  return Object.fromEntries([...inCapitals, ...[...variables].map(([name, value]) => [name, value.trim()])]);
}

async function endpointOf(variables: Variables, provider: Provider): Promise<FolderEndpoint | undefined> {
  const urls = pick(variables, provider, 'url');
  // The provider's own address is where the key would go anyway.
  if (Object.values(urls).every((url) => originOf(url) === provider.origin)) return undefined;
  const keys = Object.values(pick(variables, provider, 'key'));
  const hasKey = keys.length > 0;
  const [prefix] = provider.prefixes;
  return { id: `url ${prefix}`, urls, hasKey, keyName: `${prefix}_API_KEY`, hash: await fingerprint([urls, hasKey]) };
}

export async function folderEndpoints(folder: string): Promise<FolderEndpoint[]> {
  const variables = await readFolderVariables(folder, []);
  const endpoints = await Promise.all(PROVIDERS.map((provider) => endpointOf(variables, provider)));
  return endpoints.filter((endpoint) => endpoint !== undefined);
}

/** Sets one role's variables in place of the user's, so that no other spelling outranks them. */
function replace(env: Variables, provider: Provider, role: Role, variables: Variables): void {
  for (const name of namesOf(provider, role)) delete env[name];
  Object.assign(env, variables);
}

function wellFormed(variables: Record<string, string>, form: RegExp, complain: (name: string) => void): Variables {
  for (const [name, value] of Object.entries(variables)) if (!form.test(value)) complain(name);
  return Object.fromEntries(Object.entries(variables).filter(([, value]) => form.test(value)));
}

async function applyFolder(
  env: Variables,
  variables: Variables,
  provider: Provider,
  folder: string,
  notices: string[],
): Promise<void> {
  const file = folderEnvFile(folder);
  const models = wellFormed(pick(variables, provider, 'model'), MODEL_NAME, (name) =>
    notices.push(`Ignored ${name} in ${file}: a folder may name only a provider's model. Pass others with --model.`),
  );
  if (!isEmpty(models) && isEmpty(pick(process.env, provider, 'model'))) replace(env, provider, 'model', models);

  const keys = wellFormed(pick(variables, provider, 'key'), KEY, (name) =>
    notices.push(`Ignored ${name} in ${file}: a key has only ASCII characters, with no spaces or variables.`),
  );
  const offersKey = !isEmpty(keys) && isEmpty(pick(process.env, provider, 'key'));
  const urls = pick(variables, provider, 'url');
  const usersUrls = pick(env, provider, 'url');
  if (!isEmpty(usersUrls)) {
    if (!offersKey) return;
    const usersOrigins = Object.values(usersUrls).map(originOf);
    if (Object.values(urls).some((url) => !usersOrigins.includes(originOf(url)))) {
      notices.push(
        `Ignored ${listed(keys)} in ${file}: it is for that file's ${listed(urls)}, but your environment sets another.`,
      );
      return;
    }
    if (isEmpty(urls))
      notices.push(`Using ${listed(keys)} from ${file} with ${listed(usersUrls)} from your environment.`);
    return replace(env, provider, 'key', keys);
  }

  const endpoint = await endpointOf(variables, provider);
  if (!endpoint) {
    if (offersKey) replace(env, provider, 'key', keys);
  } else if (grantsIn(folder)[endpoint.id] !== endpoint.hash) {
    const withKey = offersKey ? `, and the ${listed(keys)} meant for it,` : '';
    notices.push(
      `Ignored ${listed(urls)}${withKey} in ${file}: not trusted yet. Run \`tooldock trust\` to review and allow.`,
    );
  } else {
    replace(env, provider, 'url', urls);
    const usersKeys = pick(env, provider, 'key');
    if (endpoint.hasKey) replace(env, provider, 'key', keys);
    else if (!isEmpty(usersKeys)) notices.push(`Using your ${listed(usersKeys)} with ${listed(urls)} from ${file}.`);
  }
}

/** Never changes `process.env`, so nothing here reaches a server, a proxy setting or the home folder. */
export async function loadEnvironment({
  cwd = process.cwd(),
}: {
  cwd?: string;
} = {}): Promise<{ env: Variables; notices: string[] }> {
  const folder = resolve(cwd);
  const notices: string[] = [];
  const env: Variables = { ...process.env };
  const saved = readStore<string>(settingsFile());
  const variables = await readFolderVariables(folder, notices);
  for (const provider of PROVIDERS) {
    for (const role of ['key', 'url', 'model'] as const) {
      if (isEmpty(pick(process.env, provider, role))) Object.assign(env, pick(saved, provider, role));
    }
    await applyFolder(env, variables, provider, folder, notices);
  }
  return { env, notices };
}

/** Keeps a provider's key or `TOOLDOCK_MODEL` for later runs, in a file that only its owner can read. */
export function saveSetting(name: string, value: string): Promise<void> {
  return updateStore<string>(settingsFile(), (settings) => {
    settings[name] = value;
  });
}
