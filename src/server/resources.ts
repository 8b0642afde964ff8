import { isObject } from '../platform/json.js';
import type { Annotations, Resource, ResourceTemplateInfo, Result } from '../protocol/types.js';
import { decodeEscapes, UriTemplate, type Variables } from '../protocol/uri-template.js';
import { toJson } from '../schema/index.js';
import { andThen, type Call, isInputRequired, type Outcome } from './call.js';
import type { Completer } from './completion.js';
import { Context } from './context.js';
import { type AnyHandler, type CommonConfig, type Invoke, invoker } from './handlers.js';
import type { CacheHint, McpServerOptions } from './options.js';
import { defined, Registry } from './registry.js';
import { invalidParams, quoted, stringParam } from './requests.js';
import { normalized, toUrl } from './uris.js';

const DEFAULT_MAX_URI_LENGTH = 65_536;
const PARENT_SEGMENT = /(^|[/\\])\.\.($|[/\\])/;

export interface ResourceConfig extends CommonConfig {
  mimeType?: string;
  size?: number;
  annotations?: Annotations;
  cacheHint?: CacheHint;
}

/** Returns text, bytes, an object (sent as JSON), a full result, or undefined for "no such resource". */
export type ResourceHandler = (uri: URL, context: Context) => unknown;
export type ResourceTemplateHandler = (uri: URL, variables: Variables, context: Context) => unknown;

export interface ResourceUpdates extends ResourceConfig {
  name?: string | null;
  uri?: string | null;
  template?: ResourceTemplate;
  metadata?: ResourceConfig;
  callback?: AnyHandler;
}

export interface ResourceTemplateCallbacks {
  /** Adds the template's known resources to `resources/list`. */
  list?: (context: Context) => { resources: Resource[] } | Promise<{ resources: Resource[] }>;
  /** Suggestions for each variable. */
  complete?: Record<string, Completer>;
}

/** A family of resources, such as `greeting://{name}`. */
export class ResourceTemplate {
  readonly uriTemplate: UriTemplate;
  readonly listCallback: ResourceTemplateCallbacks['list'];
  readonly #completers: Map<string, Completer>;

  constructor(uriTemplate: string | UriTemplate, { list, complete = {} }: ResourceTemplateCallbacks = {}) {
    this.uriTemplate = new UriTemplate(String(uriTemplate));
    this.listCallback = list;
    this.#completers = new Map(Object.entries(complete));
  }

  completeCallback(variable: string): Completer | undefined {
    return this.#completers.get(variable);
  }
}

type Definition = ResourceConfig & { name: string; callback: AnyHandler };

interface Entry<Listed> {
  listed: Listed;
  cacheHint: CacheHint | undefined;
  invoke: Invoke;
}
type TemplateEntry = Entry<ResourceTemplateInfo> & { template: ResourceTemplate };

function describe({
  name,
  title,
  description,
  mimeType,
  annotations,
  icons,
  _meta,
}: Definition): Omit<Resource, 'uri'> {
  return defined({ name, title, description, mimeType, annotations, icons, _meta });
}

function buildResource(definition: Definition & { uri: string }): Entry<Resource> {
  const { uri, size, cacheHint } = definition;
  if (/[{}]/.test(uri)) throw new TypeError('A URI with variables must be given as new ResourceTemplate(uri).');
  if (!toUrl(uri)) throw new TypeError('Its URI needs a scheme, as in docs://guide.');
  return { listed: defined({ uri, ...describe(definition), size }), cacheHint, invoke: invoker(definition, 1) };
}

function buildTemplate(definition: Definition & { template: ResourceTemplate }): TemplateEntry {
  const { template, cacheHint } = definition;
  const listed = { uriTemplate: String(template.uriTemplate), ...describe(definition) };
  return { listed, template, cacheHint, invoke: invoker(definition, 2) };
}

const notFound = (uri: string): Error => invalidParams(`There is no resource ${quoted(uri)}.`, { uri });

function toReadResult(returned: unknown, uri: string, mimeType: string | undefined): Result {
  if (returned == null) throw notFound(uri);
  if (returned instanceof Error) throw returned;
  if (returned instanceof ArrayBuffer) return toReadResult(new Uint8Array(returned), uri, mimeType);
  if (isObject(returned) && Array.isArray(returned.contents)) {
    const { contents } = returned;
    if (contents.length === 0 && Object.keys(returned).length === 1) throw notFound(uri);
    if (contents.length > 0 && contents.every((item) => isObject(item) && 'uri' in item)) return returned;
  }
  if (returned instanceof Uint8Array) {
    const blob = Buffer.from(returned.buffer, returned.byteOffset, returned.length).toString('base64');
    return { contents: [{ uri, mimeType: mimeType ?? 'application/octet-stream', blob }] };
  }
  const [text, usualType] =
    typeof returned === 'object' ? [toJson(returned).text, 'application/json'] : [String(returned), 'text/plain'];
  return { contents: [{ uri, mimeType: mimeType ?? usualType, text }] };
}

export class Resources {
  readonly fixed: Registry<Definition & { uri: string }, Entry<Resource>>;
  readonly templates: Registry<Definition & { template: ResourceTemplate }, TemplateEntry>;
  readonly #maxUriLength: number;
  readonly #usualHint: Required<CacheHint>;

  constructor(options: McpServerOptions, usualHint: Required<CacheHint>, onChange: () => void) {
    this.fixed = new Registry({
      noun: 'resource',
      keyOf: ({ uri }) => normalized(uri),
      build: buildResource,
      onChange,
    });
    this.templates = new Registry({
      noun: 'resource template',
      keyOf: ({ name }) => name,
      build: buildTemplate,
      onChange,
    });
    this.#maxUriLength = options.maxUriLength ?? DEFAULT_MAX_URI_LENGTH;
    this.#usualHint = usualHint;
  }

  async list(call: Call): Promise<Resource[]> {
    const fromTemplates = this.templates.entries.map(async ({ template, listed: { uriTemplate, ...inherited } }) => {
      const found = await template.listCallback?.(new Context(call));
      return found?.resources.map((resource) => ({ ...inherited, ...resource })) ?? [];
    });
    return [this.fixed.entries.map(({ listed }) => listed), ...(await Promise.all(fromTemplates))].flat();
  }

  read(call: Call): Outcome {
    const uri = stringParam(call.request.params, 'uri');
    if (uri.length > this.#maxUriLength) {
      throw invalidParams(`The URI is longer than ${this.#maxUriLength} characters (setting: maxUriLength).`);
    }
    const url = toUrl(uri);
    if (!url) throw invalidParams(`${quoted(uri)} is not a valid URI.`, { uri });
    const { entry, variables } = this.#find(uri, url);
    return andThen(entry.invoke(call, url, variables), (returned) => {
      if (isInputRequired(returned)) return returned;
      // What depends on a caller's answers must not be cached.
      const hint = call.interaction ? { ttlMs: 0, cacheScope: 'private' } : { ...this.#usualHint, ...entry.cacheHint };
      return { ...hint, ...toReadResult(returned, uri, entry.listed.mimeType), resultType: 'complete' };
    });
  }

  completer(uri: string, variable: string): Completer | undefined {
    const entry = this.templates.entries.find(({ listed }) => listed.uriTemplate === uri);
    if (!entry && !this.fixed.get(normalized(uri))) throw notFound(uri);
    return entry?.template.completeCallback(variable);
  }

  #find(uri: string, url: URL): { entry: Entry<{ mimeType?: string }>; variables?: Variables } {
    const fixed = this.fixed.get(url.href);
    if (fixed) return { entry: fixed };
    // As typed, or with its non-ASCII characters decoded, since a template's own text may be in any script.
    const spellings = new Set([uri, uri.replace(/(%[89a-f][0-9a-f])+/gi, decodeEscapes)]);
    for (const entry of this.templates.entries) {
      for (const spelling of spellings) {
        const variables = entry.template.uriTemplate.match(spelling);
        if (!variables) continue;
        // Handlers join variables to folders, and decoding would let `..%2F` through.
        const values = Object.values(variables).flat();
        if (values.some((value) => PARENT_SEGMENT.test(value))) {
          throw invalidParams('A resource URI cannot hold ".." as a path segment.', { uri });
        }
        return { entry, variables };
      }
    }
    throw notFound(uri);
  }
}
