import type { JsonSchema } from './types.js';

/** What a `$ref` points at within the same schema, if anything. Nothing is fetched. */
export function lookUp(root: JsonSchema, reference: string): unknown {
  if (reference !== '#' && !reference.startsWith('#/')) return undefined;
  let found: unknown = root;
  for (const step of reference.split('/').slice(1)) {
    const key = process.getBuiltinModule('node:querystring').unescape(step).replaceAll('~1', '/').replaceAll('~0', '~');
    if (typeof found !== 'object' || found === null || !Object.hasOwn(found, key)) return undefined;
    found = (found as JsonSchema)[key];
  }
  return found;
}
