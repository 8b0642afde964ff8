// A form made from a JSON Schema. It edits the very JSON that is sent, so what is untouched is absent.
import type { JSX } from 'preact';
import { useId, useState } from 'preact/hooks';
import { isObject, type JsonObject } from '../../../platform/json.js';
import type { JsonSchema } from '../../../protocol/types.js';
import { IconButton } from '../parts/basics.js';
import { Icon } from '../parts/icon.js';
import { t, text } from '../words.js';
import { ChoiceInput, type InputProps, JsonInput, NumberInput, TextInput } from './inputs.js';
import { blank, fits, own, type Shape, same, shapeOf, typeHint } from './schema.js';
import { carriedOver, variantLabel, variantOf } from './variants.js';

const MAX_DEPTH = 10;

export type Suggest = (name: string, start: string) => Promise<string[]>;

interface Place {
  root: JsonSchema;
  depth: number;
  suggest?: Suggest;
}

type ControlProps<Kind = Shape['kind']> = Omit<InputProps, 'schema'> & {
  name: string;
  shape: Extract<Shape, { kind: Kind }> | (Shape & { kind: Kind });
  place: Place;
};

const deeper = ({ root, depth }: Place): Place => ({ root, depth: depth + 1 });
const letters = (words: string): string => words.replace(/[^\p{L}\p{N}]/gu, '').toLowerCase();

function AddButton({ label, onClick }: { label: string; onClick(): void }): JSX.Element {
  return (
    <button type="button" class="add" onClick={onClick}>
      <Icon name="plus" />
      {label}
    </button>
  );
}

function ArrayControl({ name, shape, place, required, value, onChange }: ControlProps<'array'>): JSX.Element {
  // Controls keep their own text, so after a removal they are made anew.
  const [removals, setRemovals] = useState(0);
  const items = (value ?? []) as unknown[];
  const item = shapeOf(shape.items, place.root);
  const set = (next: unknown[]): void => onChange(next.length > 0 || required ? next : undefined);
  if (item.kind === 'choice' && item.choices.length <= 12 && items.every((each) => fits(item, each))) {
    return (
      <fieldset class="row" aria-label={name}>
        {item.choices.map((choice, index) => {
          const others = items.filter((each) => !same(each, choice.value));
          const checked = others.length < items.length;
          return (
            <label key={index} class="check">
              <input
                type="checkbox"
                checked={checked}
                onChange={() => set(checked ? others : [...items, choice.value])}
              />
              {choice.label}
            </label>
          );
        })}
      </fieldset>
    );
  }
  const remove = (index: number): void => {
    setRemovals(removals + 1);
    set(items.toSpliced(index, 1));
  };
  return (
    <div class={items.length > 0 ? 'nested' : ''}>
      {items.map((each, index) => (
        <Field
          key={`${removals} ${index}`}
          name={`${name}[${index}]`}
          shape={item}
          place={deeper(place)}
          required
          value={each}
          onChange={(changed) => set(items.with(index, changed))}
          onRemove={() => remove(index)}
        />
      ))}
      <AddButton label={t('Add to {name}', { name })} onClick={() => set([...items, blank(item, place.root)])} />
    </div>
  );
}

function ObjectControl({ name, shape, place, value, onChange }: ControlProps<'object'>): JSX.Element {
  if (!isObject(value)) {
    return <AddButton label={t('Fill in {name}', { name })} onClick={() => onChange(blank(shape, place.root) ?? {})} />;
  }
  const declared = new Set(shape.properties.map(([key]) => key));
  // What was added as raw JSON is sent too, so it has to show.
  const others = Object.keys(value).filter((key) => !declared.has(key));
  const set = (key: string, changed: unknown): void =>
    onChange(Object.fromEntries(Object.entries({ ...value, [key]: changed }).filter(([, each]) => each !== undefined)));
  return (
    <div class={place.depth > 0 ? 'nested' : 'stack'}>
      {[...shape.properties, ...others.map((key) => [key, {}] as const)].map(([key, schema]) => (
        <Field
          key={key}
          name={key}
          shape={shapeOf(schema, place.root)}
          place={{ ...place, depth: place.depth + 1 }}
          required={shape.required.includes(key)}
          value={own(value, key)}
          onChange={(changed) => set(key, changed)}
        />
      ))}
    </div>
  );
}

function UnionControl(props: ControlProps<'union'>): JSX.Element {
  const { name, shape, place, required, value, onChange } = props;
  const variants = shape.variants.map((variant) => shapeOf(variant, place.root));
  const [chosen, setChosen] = useState(() => variantOf(value, variants, place.root));
  const choose = (index: number): void => {
    setChosen(index);
    onChange(carriedOver(value, variants[index] as Shape, required, place.root));
  };
  return (
    <div class="stack tight">
      <select
        class="variant"
        aria-label={t('The kind of {name}', { name })}
        value={chosen}
        onChange={({ currentTarget }) => choose(currentTarget.selectedIndex)}
      >
        {variants.map((variant, index) => (
          <option key={index} value={index}>
            {variantLabel(variant, index, shape, place.root)}
          </option>
        ))}
      </select>
      <Control key={chosen} {...props} shape={variants[chosen] ?? shape} place={deeper(place)} />
    </div>
  );
}

function Control(props: ControlProps): JSX.Element {
  const { name, shape, place, value } = props;
  const input = { ...props, schema: shape.schema };
  const { suggest } = place;
  if (place.depth > MAX_DEPTH || !fits(shape, value)) return <JsonInput {...input} />;
  switch (shape.kind) {
    case 'string':
      return <TextInput {...input} suggest={suggest && ((start) => suggest(name, start))} />;
    case 'number':
    case 'integer':
      return <NumberInput {...input} whole={shape.kind === 'integer'} />;
    case 'choice':
      return <ChoiceInput {...input} choices={shape.choices} />;
    case 'array':
      return <ArrayControl {...props} shape={shape} />;
    case 'object':
      return <ObjectControl {...props} shape={shape} />;
    case 'union':
      return <UnionControl {...props} shape={shape} />;
    default:
      return <JsonInput {...input} />;
  }
}

function Field({ onRemove, ...props }: Omit<ControlProps, 'id'> & { onRemove?(): void }): JSX.Element {
  const { name, shape, place, required, value, onChange } = props;
  const id = useId();
  const isNull = shape.nullable && value === null;
  const remove = onRemove ?? (!required && isObject(value) && shape.kind === 'object' && (() => onChange(undefined)));
  const title = text(shape.schema.title);
  const about = [letters(title) !== letters(name) && title, text(shape.schema.description)].filter(Boolean).join(' · ');
  return (
    <div class="field">
      <div class="row">
        <label for={id}>{name}</label>
        <span class="muted grow">
          {typeHint(shape)} {required && !onRemove && <span class="needed">{t('required')}</span>}
        </span>
        {shape.nullable && (
          <label class="check muted">
            <input
              type="checkbox"
              checked={isNull}
              onChange={() => onChange(!isNull ? null : required ? (blank(shape, place.root) ?? undefined) : undefined)}
            />
            null
          </label>
        )}
        {remove && <IconButton icon="close" label={t('Remove {name}', { name })} onClick={remove} />}
      </div>
      {about && (
        <p id={`${id}-about`} class="muted prose">
          {about}
        </p>
      )}
      {!isNull && <Control {...props} id={id} />}
    </div>
  );
}

interface FieldsProps {
  schema: JsonSchema;
  value: JsonObject;
  onChange(value: JsonObject): void;
  suggest?: Suggest;
}

export function Fields({ schema, value, onChange, suggest }: FieldsProps): JSX.Element {
  const id = useId();
  const found = shapeOf(schema, schema);
  const shape: Shape = /object|union/.test(found.kind)
    ? found
    : { ...found, kind: 'object', properties: [], required: [] };
  if (shape !== found && Object.keys(value).length === 0)
    return <p class="muted">{t('There is nothing to fill in.')}</p>;
  return (
    <Control
      id={id}
      name={t('Arguments')}
      shape={shape}
      place={{ root: schema, depth: 0, suggest }}
      required
      value={value}
      onChange={(changed) => onChange(isObject(changed) ? changed : {})}
    />
  );
}
