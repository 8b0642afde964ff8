// One row in full, and sending it again.
import type { JSX } from 'preact';
import { useEffect, useId, useState } from 'preact/hooks';
import type { ModelRequest } from '../../../models/types.js';
import { messageOf } from '../../../platform/errors.js';
import { parseJson } from '../../../platform/json.js';
import type { Params, RpcMessage } from '../../../protocol/types.js';
import type { Recorded } from '../../trace.js';
import type { TraceSource } from '../../traces.js';
import type { TraceRow } from '../../views.js';
import { call, part } from '../api.js';
import { JsonInput } from '../form/inputs.js';
import { IconButton, submitOnControlEnter, submitted } from '../parts/basics.js';
import { Icon } from '../parts/icon.js';
import { TextOrJson } from '../parts/json.js';
import { Outcome, Run, RunButtons } from '../parts/run.js';
import { clock, duration, size, t } from '../words.js';
import { STATES } from './rows.js';

/** A request's parameters, without the metadata that the client writes anew for each request. */
function editable({ params }: RpcMessage): Params {
  const { _meta, ...rest } = params ?? {};
  const kept = Object.entries(_meta ?? {}).filter(([key]) => !/^(progressToken$|io\.modelcontextprotocol\/)/.test(key));
  return kept.length > 0 ? { ...rest, _meta: Object.fromEntries(kept) } : rest;
}

function Resend({ row: { peer, method, kind }, sent }: { row: TraceRow; sent: string }): JSX.Element {
  const [run] = useState(() => new Run());
  const [params, setParams] = useState<unknown>(() => {
    const message = parseJson(sent, Infinity);
    return kind === 'model' ? message : editable(message as RpcMessage);
  });
  const id = useId();
  useEffect(() => {
    document.getElementById(id)?.focus();
    return () => run.cancel();
  }, []);
  const send = (): Promise<void> =>
    run.start((options) =>
      kind === 'model'
        ? call('askModel', { request: params as ModelRequest }, options)
        : call('request', { server: peer, method, params: params as Params }, options),
    );
  return (
    <>
      <form class="stack" onSubmit={submitted(send)} onKeyDown={submitOnControlEnter}>
        <JsonInput
          id={id}
          label={t('Parameters')}
          schema={{}}
          required
          onlyObject
          value={params}
          onChange={setParams}
        />
        <div class="row">
          <RunButtons run={run} label={t('Send')} />
        </div>
      </form>
      <Outcome run={run} method={method} />
    </>
  );
}

export function Entry({ source, row, onClose }: { source: TraceSource; row: TraceRow; onClose(): void }): JSX.Element {
  const { id, time, peer, method, kind, direction, state, bytes } = row;
  const [loaded, setLoaded] = useState<{ messages?: Recorded[]; problem?: string }>({});
  const [editing, setEditing] = useState(false);
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    call('traceEntry', { source, id }, { signal }).then(
      setLoaded,
      (error) => signal.aborted || setLoaded({ problem: messageOf(error) }),
    );
    return () => controller.abort();
  }, [source, id, bytes]);
  const { messages = [], problem } = loaded;
  const reachable = kind === 'model' || part('servers')?.some(({ name }) => name === peer);
  const sent = reachable && kind !== 'notification' && direction === 'to-server' && messages[0]?.text;
  const facts = [peer, clock(time), row.duration !== undefined && duration(row.duration), size(bytes)];
  return (
    <aside class="detail scroll" aria-label={t('Details')}>
      <div class="stack">
        <header>
          <div class="line">
            <h2 class="mono clip">{method}</h2>
            {kind !== 'notification' && <span class={`badge ${state}`}>{t(STATES[state])}</span>}
            <span class="grow" />
            <IconButton icon="close" label={t('Close')} onClick={onClose} />
          </div>
          <p class="muted">{facts.filter(Boolean).join(' · ')}</p>
        </header>
        {problem && <p class="callout warning">{problem}</p>}
        {sent && (
          <button type="button" class="start" aria-expanded={editing} onClick={() => setEditing(!editing)}>
            <Icon name="edit" />
            {t('Edit and resend')}
          </button>
        )}
        {sent && editing && <Resend row={row} sent={sent} />}
        {messages.map((message) => (
          <section key={message.order} class="stack tight">
            <h4>{t(message.direction === 'to-server' ? 'Sent' : 'Received')}</h4>
            <TextOrJson text={message.text} />
          </section>
        ))}
      </div>
    </aside>
  );
}
