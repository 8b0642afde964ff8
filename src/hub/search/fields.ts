// Which of a tool's texts are searched, and how much each counts.
import { isObject } from '../../platform/json.js';

/** An MCP tool, with the server that offers it if that is known. */
export interface SearchableTool {
  name: string;
  title?: string | undefined;
  description?: string | undefined;
  inputSchema?: unknown;
  annotations?: { title?: string | undefined } | undefined;
  server?: string | undefined;
  serverDescription?: string | undefined;
}

export interface Field {
  /** Anything but a string is skipped: servers send `null` and worse. */
  texts(tool: SearchableTool): unknown[];
  weight: number;
  /** How far a text longer than the field's average dilutes its words, from 0 to 1. */
  dilution: number;
  /** Holds identifiers, whose words may be glued together. */
  glued?: boolean;
}

/** A description says what the tool is for first, and then goes on to arguments, caveats and examples. */
const OPENING_LENGTH = 300;
const MAX_SCHEMA_DEPTH = 6;
const SUBSCHEMA_KEYWORDS = ['items', 'anyOf', 'oneOf', 'allOf'];

function splitDescription({ description }: SearchableTool): [opening: string, rest: string] {
  const text = typeof description === 'string' ? description : '';
  const gap = text.slice(OPENING_LENGTH).search(/[\s，。；]/);
  const end = OPENING_LENGTH + Math.max(0, gap);
  return [text.slice(0, end), text.slice(end)];
}

/** Parameters' names, descriptions and allowed values. */
function schemaTexts(schema: unknown, texts: unknown[] = [], depth = 0): unknown[] {
  if (!isObject(schema) || depth > MAX_SCHEMA_DEPTH) return texts;
  texts.push(schema.description);
  if (Array.isArray(schema.enum)) for (const value of schema.enum) texts.push(value);
  for (const members of [schema.properties, schema.$defs, schema.definitions]) {
    if (!isObject(members)) continue;
    for (const [name, member] of Object.entries(members)) {
      texts.push(name);
      schemaTexts(member, texts, depth + 1);
    }
  }
  for (const keyword of SUBSCHEMA_KEYWORDS) {
    if (schema[keyword]) for (const part of [schema[keyword]].flat()) schemaTexts(part, texts, depth + 1);
  }
  return texts;
}

/** Fields of identifiers come last, since their words are cut by what the others have taught. */
export const FIELDS: readonly Field[] = [
  { texts: (tool) => [splitDescription(tool)[0], tool.title ?? tool.annotations?.title], weight: 1, dilution: 0.45 },
  { texts: (tool) => [splitDescription(tool)[1]], weight: 0.5, dilution: 0.75 },
  { texts: (tool) => schemaTexts(tool.inputSchema), weight: 0.4, dilution: 0.6 },
  { texts: (tool) => [tool.serverDescription], weight: 0.4, dilution: 0.6 },
  { texts: (tool) => [tool.server], weight: 1, dilution: 0.3, glued: true },
  { texts: (tool) => [tool.name], weight: 2.5, dilution: 0.4, glued: true },
];
