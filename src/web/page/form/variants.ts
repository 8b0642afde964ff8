// The variants of a union: what to call each, which one a value is, and what survives a change between them.
import type { JsonSchema } from '../../../protocol/types.js';
import { text } from '../words.js';
import { blank, fits, own, type Shape, same, shapeOf, typeHint } from './schema.js';

const NAMED_FIELDS = 4;

const fieldsOf = (variant: Shape, root: JsonSchema): [string, Shape][] =>
  variant.kind === 'object' ? variant.properties.map(([key, schema]) => [key, shapeOf(schema, root)]) : [];
const neededBy = (variant: Shape): string[] => (variant.kind === 'object' ? variant.required.map(text) : []);

/** The fields that can have only one value, as tells variants apart. */
const tagsOf = (variant: Shape, root: JsonSchema): [string, unknown][] =>
  fieldsOf(variant, root).flatMap(([key, field]): [string, unknown][] =>
    field.kind === 'choice' && field.choices.length === 1 ? [[key, field.choices[0]?.value]] : [],
  );

export function variantLabel(variant: Shape, index: number, union: Shape, root: JsonSchema): string {
  const title = variant.schema.title === union.schema.title ? '' : text(variant.schema.title);
  const needed = neededBy(variant);
  const keys = needed.length > 0 ? needed : fieldsOf(variant, root).map(([key]) => key);
  const name = title || [...new Set(keys)].slice(0, NAMED_FIELDS).join(', ') || typeHint(variant) || 'JSON';
  return text(tagsOf(variant, root)[0]?.[1]) || `${index + 1}. ${name}`;
}

/** The index of the variant that suits the value best. */
export function variantOf(value: unknown, variants: Shape[], root: JsonSchema): number {
  const possible = variants.filter(
    (variant) => fits(variant, value) && tagsOf(variant, root).every(([key, tag]) => same(own(value, key), tag)),
  );
  const best = possible.find((variant) => neededBy(variant).every((key) => own(value, key) !== undefined));
  return Math.max(0, variants.indexOf(best ?? (possible[0] as Shape)));
}

/** What was typed into a field that the next variant has too stays. */
export function carriedOver(value: unknown, next: Shape, required: boolean, root: JsonSchema): unknown {
  const kept = fieldsOf(next, root)
    .filter(([key, field]) => own(value, key) !== undefined && fits(field, own(value, key)))
    .map(([key]) => [key, own(value, key)]);
  const start = blank(next, root);
  if (kept.length > 0) return { ...(start as object), ...Object.fromEntries(kept) };
  return required ? start : undefined;
}
