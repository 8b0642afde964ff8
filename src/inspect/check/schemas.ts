// Finds schemas that a client cannot use.
import { messageOf } from '../../platform/errors.js';
import { isObject, type JsonObject } from '../../platform/json.js';
import type { Tool } from '../../protocol/types.js';
import { compileSchema } from '../../schema/index.js';
import type { Flaw } from './finding.js';

/** Their values are data, in which "$ref" is just a word. */
const DATA_KEYWORDS = ['const', 'default', 'enum', 'examples'];
/** Their keys are names, not keywords. */
const NAME_MAPS = ['properties', 'patternProperties', '$defs', 'definitions', 'dependentSchemas'];

function subschemas(schema: unknown): JsonObject[] {
  if (Array.isArray(schema)) return schema.flatMap(subschemas);
  if (!isObject(schema)) return [];
  const inner = Object.entries(schema)
    .filter(([keyword]) => !DATA_KEYWORDS.includes(keyword))
    .map(([keyword, value]) => (NAME_MAPS.includes(keyword) && isObject(value) ? Object.values(value) : value));
  return [schema, ...subschemas(inner)];
}

async function problemWith(schema: JsonObject, value: JsonObject = {}): Promise<string | undefined> {
  try {
    await compileSchema(schema).validate(value);
    return undefined;
  } catch (error) {
    return messageOf(error).split('\n')[0];
  }
}

/** A validator meets a reference only on its way through a value, so this makes it the first thing met. */
async function resolves($ref: string, { $ref: _, required, properties, ...rest }: JsonObject): Promise<boolean> {
  const probe = 'tooldock probe';
  return !(await problemWith(
    { ...rest, properties: { [probe]: { $ref }, ...(properties as JsonObject) } },
    { [probe]: {} },
  ));
}

async function flawsOf(schema: JsonObject, field: string): Promise<Flaw[]> {
  const { $schema } = schema;
  const dialect = $schema !== undefined && (await problemWith({ $schema, type: 'object' }));
  if (dialect) return [{ problem: `its ${field} cannot be used. ${dialect}` }];
  const flaws: Flaw[] = [];
  for (const reference of new Set(subschemas(schema).map(({ $ref }) => $ref))) {
    if (typeof reference !== 'string' || (await resolves(reference, schema))) continue;
    const fix = 'Put the definition under "$defs" in the same schema. Clients fetch nothing.';
    flaws.push({ problem: `its ${field} refers to "${reference}", which cannot be resolved.`, fix });
  }
  const other = flaws.length === 0 && (await problemWith(schema));
  return other ? [{ problem: `its ${field} cannot be used: ${other}` }] : flaws;
}

export async function schemaFlaws({ inputSchema, outputSchema }: Tool): Promise<Flaw[]> {
  return [
    ...(await flawsOf(inputSchema, 'inputSchema')),
    ...(outputSchema ? await flawsOf(outputSchema, 'outputSchema') : []),
  ];
}
