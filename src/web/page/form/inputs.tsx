// The controls for single values. An empty one gives `undefined`, so that the field is left out.
import type { JSX, RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../platform/errors.js';
import { isObject, parseJson, stringifyJson } from '../../../platform/json.js';
import type { JsonSchema } from '../../../protocol/types.js';
import { t } from '../words.js';
import { type Choice, same, shown } from './schema.js';

export interface InputProps {
  id: string;
  schema: JsonSchema;
  required: boolean;
  value: unknown;
  onChange(value: unknown): void;
}

const INPUT_TYPES: Record<string, 'email' | 'url' | 'date'> = { email: 'email', uri: 'url', date: 'date' };

const placeholder = (schema: JsonSchema): string => (schema.default == null ? '' : shown(schema.default));
const attributes = ({ id, schema, required }: InputProps): object => ({
  id,
  required,
  placeholder: placeholder(schema),
  spellcheck: false,
  autocomplete: 'off',
  'aria-describedby': `${id}-about`,
});

/** Text that stands for a value. While `read` throws, the form cannot be sent. */
function useParsed<Control extends HTMLInputElement | HTMLTextAreaElement>(
  { value, onChange }: InputProps,
  read: (text: string) => unknown,
): { control: { ref: RefObject<Control>; value: string; onInput(event: Event): void }; problem: JSX.Element | null } {
  const ref = useRef<Control>(null);
  const [typed, setTyped] = useState({ text: value === undefined ? '' : stringifyJson(value, 2), problem: '' });
  useLayoutEffect(() => ref.current?.setCustomValidity(typed.problem), [typed.problem]);
  const onInput = (event: Event): void => {
    const text = (event.currentTarget as Control).value;
    try {
      onChange(text.trim() ? read(text) : undefined);
      setTyped({ text, problem: '' });
    } catch (error) {
      setTyped({ text, problem: messageOf(error) });
    }
  };
  const problem = typed.problem ? <span class="problem">{typed.problem}</span> : null;
  return { control: { ref, value: typed.text, onInput }, problem };
}

function readNumber(typed: string, whole: boolean, { minimum, maximum }: JsonSchema): number | bigint {
  // A Chinese input method types full-width digits.
  const text = typed.normalize('NFKC').trim();
  const digits = /^[+-]?\d+$/.test(text);
  const value = digits && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text);
  if (whole && !digits) throw new Error(t('Give a whole number.'));
  if (typeof value === 'number' && !Number.isFinite(value)) throw new Error(t('Give a number.'));
  if (minimum != null && value < (minimum as number))
    throw new Error(t('The least is {bound}.', { bound: shown(minimum) }));
  if (maximum != null && value > (maximum as number))
    throw new Error(t('The most is {bound}.', { bound: shown(maximum) }));
  return value;
}

export function NumberInput(props: InputProps & { whole: boolean }): JSX.Element {
  const { control, problem } = useParsed<HTMLInputElement>(props, (text) =>
    readNumber(text, props.whole, props.schema),
  );
  return (
    <>
      <input {...attributes(props)} {...control} />
      {problem}
    </>
  );
}

export function JsonInput(props: InputProps & { label?: string; onlyObject?: boolean }): JSX.Element {
  const { control, problem } = useParsed<HTMLTextAreaElement>(props, (text) => {
    const value = parseJson(text);
    if (props.onlyObject && !isObject(value)) throw new Error(t('Give a JSON object.'));
    return value;
  });
  return (
    <>
      <textarea class="code" aria-label={props.label} {...attributes(props)} {...control} />
      {problem}
    </>
  );
}

/** With `suggest`, the server's completions are offered. */
export function TextInput(props: InputProps & { suggest?(start: string): Promise<string[]> }): JSX.Element {
  const { id, schema, onChange, suggest } = props;
  const [suggestions, setSuggestions] = useState<string[]>([]);
  const latest = useRef(0);
  const value = String(props.value ?? '');
  const look = async (start: string): Promise<void> => {
    const turn = ++latest.current;
    const found = await suggest?.(start);
    if (found && turn === latest.current) setSuggestions(found);
  };
  const onInput = ({ currentTarget }: JSX.TargetedEvent<HTMLInputElement | HTMLTextAreaElement>): void => {
    onChange(currentTarget.value || undefined);
    void look(currentTarget.value);
  };
  const common = { ...attributes(props), value, onInput };
  const type = INPUT_TYPES[String(schema.format)];
  if (type) return <input {...common} type={type as 'text'} />;
  // A one-line input would drop the line breaks of what is pasted.
  if (!suggest) return <textarea rows={1} {...common} />;
  return (
    <>
      <input {...common} list={`${id}-list`} onFocus={() => look(value)} />
      <datalist id={`${id}-list`}>
        {suggestions.map((suggestion) => (
          <option key={suggestion} value={suggestion} />
        ))}
      </datalist>
    </>
  );
}

export function ChoiceInput(props: InputProps & { choices: Choice[] }): JSX.Element {
  const { id, schema, required, choices, value, onChange } = props;
  const chosen = choices.findIndex((choice) => same(choice.value, value));
  const usual = placeholder(schema);
  return (
    <select
      id={id}
      required={required}
      aria-describedby={`${id}-about`}
      class={chosen < 0 ? 'unset' : ''}
      value={chosen < 0 ? '' : chosen}
      onChange={({ currentTarget }) => onChange(choices[currentTarget.selectedIndex - 1]?.value)}
    >
      <option value="">
        {required ? t('Choose') : usual ? t('Left out (default: {value})', { value: usual }) : t('Left out')}
      </option>
      {choices.map(({ label }, index) => (
        <option key={index} value={index}>
          {label}
        </option>
      ))}
    </select>
  );
}
