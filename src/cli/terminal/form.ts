// Asks for the fields of a server's form, then lets the user review and change them.
import { coerceArguments } from '../../hub/arguments.js';
import { isObject } from '../../platform/json.js';
import type { ElicitResult, JsonSchema } from '../../protocol/types.js';
import { compileSchema } from '../../schema/index.js';
import type { Dialog } from './dialog.js';
import type { Choice } from './menu.js';
import { dim, oneLine } from './style.js';

interface Field {
  name: string;
  label: string;
  required: boolean;
  schema: JsonSchema;
}

/** `value` is undefined for a field left empty. */
type Answer = { value: unknown } | undefined;

const LEFT_EMPTY = Symbol('left empty');

function choicesOf(schema: JsonSchema): Choice<unknown>[] | undefined {
  if (schema.type === 'boolean') {
    return [
      { value: true, label: 'Yes', key: 'y' },
      { value: false, label: 'No', key: 'n' },
    ];
  }
  if (isObject(schema.items)) return choicesOf(schema.items);
  const names = Array.isArray(schema.enumNames) ? schema.enumNames : [];
  if (Array.isArray(schema.enum)) return schema.enum.map((value, at) => ({ value, label: String(names[at] ?? value) }));
  const titled = schema.oneOf ?? schema.anyOf;
  if (!Array.isArray(titled) || !titled.every((option) => isObject(option) && 'const' in option)) return undefined;
  return titled.map((option) => ({ value: option.const, label: String(option.title ?? option.const) }));
}

function shownValue({ schema }: Field, value: unknown): string {
  const choices = choicesOf(schema);
  const labels = [value ?? []].flat().map((item) => choices?.find((choice) => choice.value === item)?.label ?? item);
  return oneLine(labels.join(', ')) || '(empty)';
}

function expectation({ schema, required }: Field): string {
  const kind = schema.format ?? (schema.type === 'string' ? undefined : choicesOf(schema) ? undefined : schema.type);
  const least = schema.minimum ?? schema.minItems;
  const most = schema.maximum ?? schema.maxItems;
  const parts = [
    kind,
    least !== undefined && `at least ${least}`,
    most !== undefined && `at most ${most}`,
    !required && 'optional',
  ].filter(Boolean);
  return parts.length > 0 ? ` (${parts.join(', ')})` : '';
}

async function problemWith({ name, schema }: Field, value: unknown): Promise<string | undefined> {
  if (typeof value === 'string' && schema.type === 'integer') return 'Give a whole number.';
  if (typeof value === 'string' && schema.type === 'number') return 'Give a number.';
  try {
    const outcome = await compileSchema({ type: 'object', properties: { [name]: schema } }).validate({ [name]: value });
    return 'problem' in outcome ? outcome.problem : undefined;
  } catch {
    // The server's schema is unusable, so only the server can judge the answer.
    return undefined;
  }
}

async function askField(dialog: Dialog, field: Field, current: unknown): Promise<Answer> {
  const { name, schema, required } = field;
  const details = typeof schema.description === 'string' ? dialog.lines(schema.description, dim) : [];
  const question = { question: field.label + expectation(field), details };
  const choices = choicesOf(schema);
  if (choices && schema.type === 'array') {
    const value = await dialog.chooseMany(question, choices, Array.isArray(current) ? current : []);
    if (!value) return undefined;
    if (value.length === 0 && !required) return { value: current === undefined ? undefined : value };
    const problem = await problemWith(field, value);
    if (!problem) return { value };
    dialog.say(problem);
    return askField(dialog, field, value);
  }
  if (choices) {
    const all = required ? choices : [...choices, { value: LEFT_EMPTY, label: 'Leave empty' }];
    const value = await dialog.choose(question, all, current ?? LEFT_EMPTY);
    return value === undefined ? undefined : { value: value === LEFT_EMPTY ? undefined : value };
  }
  const typed = (text: string): unknown =>
    coerceArguments({ type: 'object', properties: { [name]: schema } }, { [name]: text })[name];
  const text = await dialog.text({
    ...question,
    initial: String(current ?? ''),
    check: (text) => (text ? problemWith(field, typed(text)) : required ? 'An answer is required.' : undefined),
  });
  return text === undefined ? undefined : { value: text ? typed(text) : undefined };
}

export async function fillForm(dialog: Dialog, server: string, form: JsonSchema): Promise<ElicitResult> {
  const required = Array.isArray(form.required) ? form.required : [];
  const fields = Object.entries(isObject(form.properties) ? form.properties : {}).map(([name, given]): Field => {
    const schema = isObject(given) ? given : {};
    return { name, label: String(schema.title ?? name), required: required.includes(name), schema };
  });
  const values = new Map(fields.map((field) => [field.name, field.schema.default]));
  const summary = (shown: Field[]): string[] =>
    shown.flatMap((field) => dialog.lines(`  ${oneLine(field.label)}: ${shownValue(field, values.get(field.name))}`));

  for (;;) {
    let complete = true;
    for (const field of fields) {
      const answer = await askField(dialog, field, values.get(field.name));
      if (!answer) {
        complete = false;
        break;
      }
      values.set(field.name, answer.value);
      dialog.screen.print(summary([field]));
    }
    const question = complete ? `Send this to ${server}?` : 'The form is not finished.';
    const next = await dialog.choose({ question }, [
      ...(complete ? [{ value: 'accept', label: fields.length > 0 ? 'Send' : 'Accept', key: 'y' }] : []),
      ...(fields.length > 0 ? [{ value: 'edit', label: 'Change the answers', key: 'e' }] : []),
      { value: 'decline', label: 'Decline', key: 'n' },
    ]);
    if (next === 'accept') {
      const content = Object.fromEntries([...values].filter(([, value]) => value !== undefined));
      return { action: 'accept', content: content as ElicitResult['content'] };
    }
    if (next !== 'edit') return { action: next ? 'decline' : 'cancel' };
    dialog.screen.gap();
  }
}
