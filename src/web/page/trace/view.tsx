import type { JSX } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import type { TraceFilter } from '../../views.js';
import { act, call, part, report } from '../api.js';
import { Empty, IconButton, saveFile } from '../parts/basics.js';
import { Icon } from '../parts/icon.js';
import { type Phrase, t } from '../words.js';
import { Entry } from './entry.js';
import { Feed } from './feed.js';
import { Rows } from './rows.js';

const KINDS: [TraceFilter['only'], Phrase][] = [
  [undefined, 'Everything'],
  ['request', 'Requests'],
  ['notification', 'Notifications'],
  ['model', 'Model requests'],
  ['error', 'Failures'],
];

async function exportTrace({ source, filter }: Feed, format: 'recording' | 'rows'): Promise<void> {
  const pieces: Blob[] = [];
  const onUpdate = (piece: string): void => void pieces.push(new Blob([piece]));
  await call('exportTrace', { source, filter: filter.value, format }, { onUpdate });
  saveFile(
    `${format === 'recording' ? 'recording' : 'trace'}-${new Date().toISOString().slice(0, 19).replaceAll(':', '')}.jsonl`,
    pieces,
  );
}

async function openRecording(input: HTMLInputElement): Promise<void> {
  const [file] = input.files ?? [];
  // So that choosing the same file again counts as a change.
  input.value = '';
  if (file) await call('openRecording', { name: file.name, text: await file.text() });
}

function Toolbar({ feed }: { feed: Feed }): JSX.Element {
  const picker = useRef<HTMLInputElement>(null);
  const { words = '', peer = '' } = feed.filter.value;
  const clear = (): void => {
    feed.chosen.value = undefined;
    feed.following.value = true;
    act('clearTrace', {});
  };
  return (
    <div class="row toolbar">
      <input
        type="search"
        placeholder={t('Filter by anything in a message')}
        aria-label={t('Filter')}
        value={words}
        onInput={(event) => feed.setFilter({ words: event.currentTarget.value })}
      />
      <select
        aria-label={t('With')}
        value={peer}
        onChange={(event) => feed.setFilter({ peer: event.currentTarget.value })}
      >
        <option value="">{t('All servers')}</option>
        {feed.window.value?.peers.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
      <select
        aria-label={t('Kind')}
        onChange={(event) => feed.setFilter({ only: KINDS[event.currentTarget.selectedIndex]?.[0] })}
      >
        {KINDS.map(([, label]) => (
          <option key={label}>{t(label)}</option>
        ))}
      </select>
      <span class="row tight actions">
        <button type="button" class="quiet" onClick={() => picker.current?.click()}>
          <Icon name="folder" />
          {t('Open')}
        </button>
        <button
          type="button"
          class="quiet"
          title={t("All the servers' traffic, as a file that can stand in for them")}
          onClick={() => exportTrace(feed, 'recording').catch(report)}
        >
          <Icon name="save" />
          {t('Export recording')}
        </button>
        <button
          type="button"
          class="quiet"
          title={t('The rows that pass the filter, with model requests')}
          onClick={() => exportTrace(feed, 'rows').catch(report)}
        >
          <Icon name="save" />
          {t('Export rows')}
        </button>
        {feed.source === 'live' && <IconButton icon="trash" label={t('Clear')} onClick={clear} />}
      </span>
      <input
        ref={picker}
        type="file"
        accept=".jsonl"
        hidden
        onChange={(event) => openRecording(event.currentTarget).catch(report)}
      />
    </div>
  );
}

function StatusLine({ feed }: { feed: Feed }): JSX.Element {
  const { total = 0, messages = 0, dropped } = feed.window.value ?? {};
  const follow = (): void => {
    feed.following.value = true;
    void feed.load();
  };
  return (
    <footer class="line status">
      <span class="grow clip">
        {t('Rows: {rows} · Messages: {messages}', { rows: total, messages })}
        {dropped && ` · ${t('{messages} older ones were dropped (setting: {setting})', dropped)}`}
      </span>
      {!feed.following.value && feed.source === 'live' && (
        <button type="button" class="quiet" onClick={follow}>
          <Icon name="down" />
          {t('Follow the newest')}
        </button>
      )}
    </footer>
  );
}

function FeedView({ feed, active }: { feed: Feed; active: boolean }): JSX.Element {
  const window = feed.window.value;
  const chosen = feed.chosen.value;
  const version = active && feed.source === 'live' ? part('trace') : undefined;
  useEffect(() => void (active && feed.load()), [active, version]);
  const close = (): void => {
    feed.chosen.value = undefined;
  };
  return (
    <>
      <Toolbar feed={feed} />
      <div class={`split ${chosen ? 'opened' : ''}`}>
        {window && window.total > 0 && <Rows feed={feed} window={window} active={active} />}
        {window?.total === 0 && (
          <Empty icon="trace" title={t(window.messages > 0 ? 'Nothing matches.' : 'No messages yet')} />
        )}
        {chosen && <Entry key={chosen.id} source={feed.source} row={chosen} onClose={close} />}
      </div>
      <StatusLine feed={feed} />
    </>
  );
}

export function TraceView({ active }: { active: boolean }): JSX.Element {
  const recording = part('recording');
  const feed = useMemo(() => new Feed(recording ? 'recording' : 'live'), [recording?.id]);
  return (
    <>
      {recording && (
        <p class="line banner recording">
          <Icon name="folder" />
          <span class="grow clip">{t('Showing the recording {name}', recording)}</span>
          <button type="button" onClick={() => act('closeRecording', {})}>
            {t('Back to the live trace')}
          </button>
        </p>
      )}
      <FeedView key={feed} feed={feed} active={active} />
    </>
  );
}
