// The chat's model. It is loaded when first wanted, since the other views need none.
import { loadEnvironment, saveSetting } from '../config/index.js';
import type { Secrets } from '../inspect/secrets.js';
import { providers } from '../models/providers.js';
import { detectModel, resolveModel } from '../models/resolve.js';
import type { Model } from '../models/types.js';
import { messageOf, UsageError } from '../platform/errors.js';
import type { Board } from './board.js';
import type { ModelView } from './views.js';

const KEY_VARIABLES = ['TOOLDOCK_API_KEY', ...providers.flatMap(({ keyVariables }) => keyVariables)];

type Environment = Record<string, string | undefined>;

export interface ModelFlags {
  model?: string;
  baseUrl?: string;
}

/** The environment that models see. Its keys become known secrets. */
export async function modelEnvironment(secrets: Secrets): Promise<Environment> {
  const { env } = await loadEnvironment();
  secrets.add(KEY_VARIABLES.flatMap((name) => env[name] ?? []));
  return env;
}

export class ModelChoice {
  readonly #flags: ModelFlags;
  readonly #board: Board;
  readonly #secrets: Secrets;
  readonly #closing = new AbortController();
  #model: Model | undefined;
  #loading: Promise<Model> | undefined;

  constructor(flags: ModelFlags, board: Board, secrets: Secrets) {
    this.#flags = flags;
    this.#board = board;
    this.#secrets = secrets;
  }

  /** The model that the terminal would use. After a failure it looks again, as a key may have been set since. */
  async get(): Promise<Model> {
    if (this.#model) return this.#model;
    this.#loading ??= this.#loadUsual().finally(() => {
      this.#loading = undefined;
    });
    return this.#loading;
  }

  /** Makes a model the default, and saves its key. If it cannot be had, nothing changes. */
  async choose(spec: string, key?: string): Promise<void> {
    const env = await modelEnvironment(this.#secrets);
    const variable = key && providers.find(({ name }) => name === spec.split('/')[0])?.keyVariable;
    if (variable && process.env[variable]) {
      throw new UsageError(`${variable} is set in the environment, which would outrank a saved key. Change it there.`);
    }
    if (variable) this.#secrets.add([key]);
    await this.#load({ model: spec }, variable ? { ...env, [variable]: key } : env);
    if (variable) await saveSetting(variable, key);
    await saveSetting('TOOLDOCK_MODEL', spec);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#model?.close?.();
  }

  async #loadUsual(): Promise<Model> {
    const env = await modelEnvironment(this.#secrets);
    const { baseUrl } = this.#flags;
    const model = this.#flags.model ?? (baseUrl === undefined ? await detectModel(env) : undefined);
    return this.#load({ model, baseUrl }, env);
  }

  async #load({ model, baseUrl }: ModelFlags, env: Environment): Promise<Model> {
    const show = (view: ModelView): void => this.#board.post('model', () => view);
    const previous = this.#model;
    try {
      this.#model = await resolveModel(model, {
        baseUrl,
        env,
        signal: this.#closing.signal,
        onDownload: (download) => show({ state: 'loading', download }),
      });
    } catch (error) {
      const problem = (model ?? baseUrl) && this.#secrets.mask(messageOf(error));
      show(previous ? { state: 'ready', id: previous.id } : { state: 'missing', problem });
      throw error;
    }
    show({ state: 'ready', id: this.#model.id });
    await previous?.close?.();
    return this.#model;
  }
}
