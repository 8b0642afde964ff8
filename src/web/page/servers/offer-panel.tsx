import { type Signal, signal } from '@preact/signals';
import type { JSX } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import type { JsonObject } from '../../../platform/json.js';
import type { CompleteResult } from '../../../protocol/types.js';
import type { ServerRequest } from '../../servers.js';
import { call, report } from '../api.js';
import { Fields, type Suggest } from '../form/fields.js';
import { JsonInput } from '../form/inputs.js';
import { startingValue } from '../form/schema.js';
import { Boundary, Fold, submitOnControlEnter, submitted, Tabs } from '../parts/basics.js';
import { Icon } from '../parts/icon.js';
import { Json, TextBlock } from '../parts/json.js';
import { Outcome, Run, RunButtons } from '../parts/run.js';
import { t } from '../words.js';
import type { Offer } from './offers.js';

const KEPT_DRAFTS = 30;

interface Draft {
  values: Signal<JsonObject>;
  run: Run;
}

/** What was typed and answered for the offers last used, so that a look elsewhere loses nothing. */
const drafts = new Map<string, Draft>();

function draftOf(server: string, { key, schema = {} }: Offer): Draft {
  const id = `${server} ${key}`;
  const draft = drafts.get(id) ?? { values: signal(startingValue(schema)), run: new Run() };
  drafts.delete(id);
  drafts.set(id, draft);
  const oldest = drafts.size > KEPT_DRAFTS && [...drafts].find(([, { run }]) => run.status.peek()?.state !== 'running');
  if (oldest) drafts.delete(oldest[0]);
  return draft;
}

function suggester(server: string, { ref }: Offer, values: Signal<JsonObject>): Suggest | undefined {
  if (!ref) return undefined;
  return (name, value) => {
    const { [name]: _typed, ...others } = values.value;
    const params = { ref, argument: { name, value }, context: { arguments: others } };
    return call('request', { server, method: 'completion/complete', params }).then(
      (result) => (result as CompleteResult).completion.values,
      // The trace shows why; typing goes on without suggestions.
      () => [],
    );
  };
}

function Heading({ offer }: { offer: Offer }): JSX.Element {
  const { name, title, description, address, mimeType, hints = [], tokens } = offer;
  return (
    <header class="stack tight">
      <div class="row apart">
        <div class="row">
          <h2 class="mono">{name}</h2>
          {title !== name && title && <span class="muted">{title}</span>}
        </div>
        <div class="row tight">
          {hints.map((hint) => (
            <span key={hint} class={`badge ${hint === 'destructive' ? 'warning' : ''}`}>
              {t(hint)}
            </span>
          ))}
          {mimeType && <span class="badge">{mimeType}</span>}
          {tokens && (
            <span class="badge" title={t('About what its definition costs in every model request')}>
              {t('~{count} tokens', { count: tokens })}
            </span>
          )}
        </div>
      </div>
      {address && <code class="muted">{address}</code>}
      {description && <p class="prose description">{description}</p>}
    </header>
  );
}

export function OfferPanel({ server, offer }: { server: string; offer: Offer }): JSX.Element {
  const { schema, method } = offer;
  const [{ values, run }] = useState(() => draftOf(server, offer));
  const [mode, setMode] = useState<'form' | 'json'>('form');
  const [command, setCommand] = useState<{ line: string; values: JsonObject; copied: boolean }>();
  const form = useRef<HTMLFormElement>(null);
  const id = useId();

  const request = (): ServerRequest => ({ server, method, params: offer.params(values.value) });
  const onChange = (changed: unknown): void => {
    values.value = (changed ?? {}) as JsonObject;
  };
  const copyCommand = async (): Promise<void> => {
    if (!form.current?.reportValidity()) return;
    const shown = { values: values.value, line: await call('commandLine', request()), copied: true };
    await navigator.clipboard.writeText(shown.line).catch(() => {
      shown.copied = false;
    });
    setCommand(shown);
  };
  const changeMode = (next: typeof mode): void => {
    // Half-written JSON would be lost.
    if (mode === 'form' || form.current?.reportValidity()) setMode(next);
  };
  const modes = [
    { id: 'form' as const, label: t('Form') },
    { id: 'json' as const, label: 'JSON' },
  ];

  return (
    <article class="stack loose">
      <Heading offer={offer} />
      <form
        ref={form}
        class="stack"
        onKeyDown={submitOnControlEnter}
        onSubmit={submitted(() => run.start(async (options) => call('request', request(), options)))}
      >
        {schema && (
          <div class="row heading">
            <h3 class="grow">{t('Arguments')}</h3>
            <Tabs class="switch" label={t('Arguments')} tabs={modes} current={mode} onChoose={changeMode} />
          </div>
        )}
        {schema && mode === 'form' && (
          <Boundary>
            <Fields
              schema={schema}
              value={values.value}
              onChange={onChange}
              suggest={suggester(server, offer, values)}
            />
          </Boundary>
        )}
        {mode === 'json' && (
          <JsonInput
            id={id}
            label={t('Arguments as JSON')}
            schema={{}}
            required={false}
            onlyObject
            value={values.value}
            onChange={onChange}
          />
        )}
        <div class="row">
          <RunButtons run={run} label={t(offer.verb)} />
          <button type="button" onClick={() => copyCommand().catch(report)}>
            <Icon name="terminal" />
            {t('Copy as command')}
          </button>
          <span class="muted" role="status">
            {command?.values === values.value && command.copied && t('Copied')}
          </span>
        </div>
        {command?.values === values.value && <TextBlock text={command.line} />}
      </form>
      <Outcome run={run} method={method} />
      <Fold title={t('Definition')}>
        <Json value={offer.definition} />
      </Fold>
    </article>
  );
}
