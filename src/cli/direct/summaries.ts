// One-line forms of tools and prompts, for `list` and `search`.
import { isObject } from '../../platform/json.js';
import type { Prompt, Tool } from '../../protocol/types.js';

const SUMMARY_LENGTH = 160;
const PAST_SUMMARY = new RegExp(`^(.{${SUMMARY_LENGTH}}).+`, 'u');

export const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

export function toolSignature({ name, inputSchema: { properties, required } }: Tool): string {
  const keys = Object.keys(isObject(properties) ? properties : {});
  return `${name}(${keys.map((key) => (required?.includes(key) ? key : `${key}?`)).join(', ')})`;
}

export function promptSignature({ name, arguments: declared = [] }: Prompt): string {
  return `${name}(${declared.map((each) => (each.required ? each.name : `${each.name}?`)).join(', ')})`;
}

/** A heading, with the start of its description indented below. */
export function entry(heading: string, description: string | undefined, indent: string): string {
  const summary = oneLine((description ?? '').slice(0, 4 * SUMMARY_LENGTH)).replace(PAST_SUMMARY, '$1…');
  return `${indent}${oneLine(heading)}${summary && `\n${indent}    ${summary}`}`;
}
