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

/** A validator meets a reference only on its way through a value, so each is tried as the root. */
async function problemWith(schema: JsonObject, $ref?: string): Promise<string | undefined> {
  const { type: _, ...rest } = schema;
  try {
    await compileSchema($ref === undefined ? schema : { ...rest, $ref }).validate({});
    return undefined;
  } catch (error) {
    return messageOf(error).split('\n')[0];
  }
}

async function flawsOf(schema: JsonObject, field: string): Promise<Flaw[]> {
  const { $schema } = schema;
  const dialect = await problemWith({ $schema, type: 'object' });
  if (dialect) return [{ problem: `its ${field} cannot be used. ${dialect}` }];
  const flaws: Flaw[] = [];
  for (const reference of new Set(subschemas(schema).map(({ $ref }) => $ref))) {
    if (typeof reference !== 'string' || !(await problemWith(schema, reference))) continue;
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
