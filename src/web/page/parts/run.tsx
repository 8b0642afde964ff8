// A request made by hand, from its start to its outcome.
import { signal } from '@preact/signals';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../platform/errors.js';
import type { CallToolResult, GetPromptResult, Progress, ReadResourceResult } from '../../../protocol/types.js';
import { type CallOptions, Failure } from '../wire.js';
import { duration, t, text } from '../words.js';
import { Boundary, Tabs } from './basics.js';
import { Block, ProgressBar, ResourceContent, ToolResult } from './content.js';
import { Icon } from './icon.js';
import { Json } from './json.js';

type Ended = { took: number } & (
  | { state: 'done'; result: unknown }
  | { state: 'failed'; error: unknown }
  | { state: 'cancelled' }
);

export class Run {
  readonly status = signal<Ended | { state: 'running'; progress?: Progress } | undefined>(undefined);
  #controller: AbortController | undefined;

  get running(): boolean {
    return this.status.value?.state === 'running';
  }

  async start(work: (options: CallOptions<Progress>) => Promise<unknown>): Promise<void> {
    if (this.running) return;
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    const started = performance.now();
    const onUpdate = (progress?: Progress): void => {
      this.status.value = { state: 'running', progress };
    };
    onUpdate();
    const outcome = await work({ signal, onUpdate }).then(
      (result) => ({ state: 'done' as const, result }),
      (error: unknown) => (signal.aborted ? { state: 'cancelled' as const } : { state: 'failed' as const, error }),
    );
    this.status.value = { ...outcome, took: performance.now() - started };
  }

  cancel(): void {
    this.#controller?.abort();
  }
}

export function RunButtons({ run, label }: { run: Run; label: string }): JSX.Element {
  return (
    <>
      {/* Not `disabled`, which would drop the keyboard's focus. */}
      <button type="submit" class="primary" aria-disabled={run.running} title="Ctrl+Enter">
        <Icon name="play" />
        {label}
      </button>
      {run.running && (
        <button type="button" onClick={() => run.cancel()}>
          <Icon name="stop" />
          {t('Cancel')}
        </button>
      )}
    </>
  );
}

function Shown({ method, result }: { method: string; result: unknown }): JSX.Element {
  if (method === 'tools/call') return <ToolResult result={result as CallToolResult} />;
  if (method === 'resources/read') {
    return (
      <>
        {(result as ReadResourceResult).contents.map((content, index) => (
          <ResourceContent key={index} content={content} />
        ))}
      </>
    );
  }
  if (method !== 'prompts/get') return <Json value={result} />;
  return (
    <>
      {(result as GetPromptResult).messages.map(({ role, content }, index) => (
        <div key={index} class="stack tight">
          <h4>{text(role)}</h4>
          <Block block={content} />
        </div>
      ))}
    </>
  );
}

function Refusal({ error }: { error: unknown }): JSX.Element {
  return (
    <>
      <p class="callout error prose">{messageOf(error)}</p>
      {error instanceof Failure && error.code !== undefined && <Json value={{ code: error.code, data: error.data }} />}
    </>
  );
}

function Badge({ status }: { status: Ended }): JSX.Element {
  if (status.state === 'cancelled') return <span class="badge">{t('Cancelled')}</span>;
  if (status.state === 'failed') return <span class="badge error">{t('Failed')}</span>;
  const failed = (status.result as CallToolResult).isError;
  return <span class={`badge ${failed ? 'error' : 'ok'}`}>{t(failed ? 'Tool error' : 'Done')}</span>;
}

export function Outcome({ run, method }: { run: Run; method: string }): JSX.Element | null {
  const [form, setForm] = useState<'shown' | 'json'>('shown');
  const status = run.status.value;
  const heading = useRef<HTMLDivElement>(null);
  const seen = useRef(status?.state);
  useLayoutEffect(() => {
    // Below a long form, it would appear unseen.
    if (seen.current !== status?.state) heading.current?.scrollIntoView({ block: 'nearest' });
    seen.current = status?.state;
  }, [status?.state]);
  if (!status) return null;
  const forms = [
    { id: 'shown' as const, label: t('Content') },
    { id: 'json' as const, label: 'JSON' },
  ];
  return (
    <section class="stack outcome" aria-label={t('Result')}>
      <div ref={heading} class="row heading">
        <h3>{t('Result')}</h3>
        <span class="row grow" role="status">
          {status.state !== 'running' && <Badge status={status} />}
          <span class="muted">{status.state === 'running' ? t('Running') : duration(status.took)}</span>
        </span>
        {status.state === 'done' && (
          <Tabs class="switch" label={t('Result')} tabs={forms} current={form} onChoose={setForm} />
        )}
      </div>
      {status.state === 'running' && <ProgressBar progress={status.progress} />}
      {status.state === 'failed' && <Refusal error={status.error} />}
      {status.state === 'done' && (
        <Boundary key={form}>
          <Shown method={form === 'json' ? '' : method} result={status.result} />
        </Boundary>
      )}
    </section>
  );
}
