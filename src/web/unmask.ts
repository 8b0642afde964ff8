// The page knows only the masked form of a secret, and sending that in its place would be a different request.
// A secret may be part of a URI, or a common word such as "postgres", so what the server itself offered is put back.
import type { Hub } from '../hub/hub.js';
import type { Secrets } from '../inspect/secrets.js';
import { UsageError } from '../platform/errors.js';
import { isObject, type JsonObject, stringifyJson } from '../platform/json.js';
import { MASK } from '../platform/secrets.js';
import type { Params } from '../protocol/types.js';

const holdsMask = (value: unknown): boolean => stringifyJson(value).includes(MASK);

function refuseMasked<Value>(value: Value): Value {
  if (!holdsMask(value)) return value;
  throw new UsageError(`This holds ${MASK} where a secret was masked. Put the real value in its place.`);
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.entries(value).flat().flatMap(textsIn) : [];
}

/** Two offers that look alike when masked are both left, since a guess could pick the wrong one. */
function restoreText(shown: string, offered: string[], secrets: Secrets): string {
  if (!shown.includes(MASK)) return shown;
  const [only = shown, ...others] = new Set(offered.filter((each) => secrets.mask(each) === shown));
  return others.length > 0 ? shown : only;
}

function restore(value: unknown, offered: string[], secrets: Secrets): unknown {
  if (typeof value === 'string') return restoreText(value, offered, secrets);
  if (Array.isArray(value)) return value.map((each) => restore(each, offered, secrets));
  return isObject(value) ? Object.fromEntries(restore(Object.entries(value), offered, secrets) as []) : value;
}

/** A field takes only what its own schema names, such as a choice or a default. */
function restoreFields(values: JsonObject, properties: unknown, secrets: Secrets): JsonObject {
  const fields = isObject(properties) ? properties : {};
  return Object.fromEntries(
    Object.entries(values).map(([shown, value]) => {
      const name = restoreText(shown, Object.keys(fields), secrets);
      return [name, restore(value, textsIn(fields[name]), secrets)];
    }),
  );
}

export const unmaskForm = (values: JsonObject, properties: unknown, secrets: Secrets): JsonObject =>
  refuseMasked(restoreFields(values, properties, secrets));

export function unmaskRequest(params: Params, server: string, hub: Hub, secrets: Secrets): Params {
  if (!holdsMask(params)) return params;
  const isOwn = (item: { server: string }): boolean => item.server === server;
  const tools = hub.tools.filter(isOwn);
  const names = [...tools, ...hub.prompts.filter(isOwn)].map(({ name }) => name);
  const templates = hub.resourceTemplates.filter(isOwn).map(({ uriTemplate }) => uriTemplate);
  const real = { ...params };
  if (typeof real.name === 'string') real.name = restoreText(real.name, names, secrets);
  if (real.ref) real.ref = restore(real.ref, [...names, ...templates], secrets);
  if (typeof real.uri === 'string') {
    const listed = hub.resources.filter(isOwn).map(({ uri }) => uri);
    const shown = real.uri;
    const filledIn = templates.flatMap((template) => {
      const [start = ''] = template.split('{');
      const masked = secrets.mask(start);
      return shown.startsWith(masked) ? [start + shown.slice(masked.length)] : [];
    });
    real.uri = restoreText(shown, [...listed, ...filledIn.filter((uri) => !holdsMask(uri))], secrets);
  }
  if (isObject(real.arguments)) {
    const { properties } = tools.find(({ name }) => name === real.name)?.inputSchema ?? {};
    real.arguments = restoreFields(real.arguments, properties, secrets);
  }
  return refuseMasked(real);
}
