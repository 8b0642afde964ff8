// The timeline and the list. Only the rows in sight exist as elements.
import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { TraceRow, TraceWindow } from '../../views.js';
import { isAtEnd } from '../parts/follow.js';
import { Icon } from '../parts/icon.js';
import { clock, duration, type Phrase, size, t } from '../words.js';
import type { Feed } from './feed.js';

/** In pixels. */
const ROW_HEIGHT = 30;
/** Rows beyond each edge, since scrolling shows them before any script runs. */
const OVERSCAN = 12;

export const STATES: Record<TraceRow['state'], Phrase> = {
  pending: 'Waiting',
  ok: 'Done',
  error: 'Failed',
  cancelled: 'Cancelled',
  unanswered: 'No answer',
};

type Span = { start: number; end: number };

const percent = (time: number, { start, end }: Span): string =>
  `${Math.max(0, Math.min(1, (time - start) / Math.max(end - start, 1))) * 100}%`;

/** The whole trace, with the part in sight marked. The list does the same job for the keyboard. */
function Timeline({
  timeline,
  sight,
  onJump,
}: Pick<TraceWindow, 'timeline'> & { sight: Span; onJump(index: number): void }): JSX.Element {
  const { slices, start, end } = timeline;
  const most = Math.max(...slices.map(({ rows }) => rows), 1);
  const bars = (amount: 'rows' | 'errors'): string =>
    slices
      .map((slice, index) =>
        slice[amount] ? `M${index} 1h.8v-${0.12 + 0.88 * Math.sqrt(slice[amount] / most)}h-.8z` : '',
      )
      .join('');
  const jump = ({ buttons, clientX, currentTarget }: JSX.TargetedPointerEvent<HTMLElement>): void => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const slice = slices[Math.floor(((clientX - left) / width) * slices.length)];
    if (buttons === 1 && slice) onJump(slice.from);
  };
  const left = percent(sight.start, timeline);
  return (
    <div class="timeline" aria-hidden="true">
      <span class="figure">{clock(start).slice(0, 8)}</span>
      <div class="grow" onPointerDown={jump} onPointerMove={jump}>
        <span class="sight" style={{ left, width: `calc(${percent(sight.end, timeline)} - ${left})` }} />
        <svg viewBox={`0 0 ${slices.length} 1`} preserveAspectRatio="none" aria-hidden="true">
          <path d={bars('rows')} />
          <path d={bars('errors')} class="errors" />
        </svg>
      </div>
      <span class="figure">+{duration(end - start)}</span>
    </div>
  );
}

/** Scrolling moves every bar, but need not draw the text beside them again. */
function SteadyCells({ row }: { row: TraceRow }): JSX.Element {
  return useMemo(() => <Cells row={row} />, [row.id, row.state, row.bytes]);
}

function Bar({ row: { time, state, duration = 0 }, span }: { row: TraceRow; span: Span }): JSX.Element {
  const left = percent(time, span);
  const right = percent(state === 'pending' ? span.end : time + duration, span);
  return (
    <span class="lane">
      <span class="bar" style={{ left, width: `calc(${right} - ${left})` }} />
    </span>
  );
}

function Cells({ row }: { row: TraceRow }): JSX.Element {
  const { time, peer, direction, kind, method, subject, state, bytes } = row;
  return (
    <>
      <span class="figure time">{clock(time)}</span>
      <span class="clip peer">{peer}</span>
      <span class="line what">
        <Icon name={kind === 'model' ? 'spark' : direction === 'to-server' ? 'right' : 'left'} />
        <span class="mono method">{method}</span>
        <span class="clip muted">{subject}</span>
      </span>
      <span class="figure size">{size(bytes)}</span>
      <span class="figure took">
        {state !== 'ok' ? t(STATES[state]) : row.duration !== undefined && duration(row.duration)}
      </span>
    </>
  );
}

export function Rows({ feed, window, active }: { feed: Feed; window: TraceWindow; active: boolean }): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const { total } = window;
  const { first, count } = feed.sight.value;
  const following = feed.following.value;

  const look = (): void => {
    const { scrollTop = 0, clientHeight = 0 } = list.current ?? {};
    if (clientHeight > 0) feed.see(Math.floor(scrollTop / ROW_HEIGHT), Math.ceil(clientHeight / ROW_HEIGHT));
  };
  const onScroll = ({ currentTarget }: JSX.TargetedEvent<HTMLElement>): void => {
    feed.following.value = isAtEnd(currentTarget) && (following || !feed.chosen.value);
    look();
  };
  const reveal = (index: number): void => {
    const element = list.current as HTMLElement;
    const top = index * ROW_HEIGHT;
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + ROW_HEIGHT - element.clientHeight));
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      const place = feed.following.value ? feed.window.value?.total : feed.place;
      if (place !== undefined && list.current?.clientHeight) reveal(place);
      look();
    });
    observer.observe(list.current as Element);
    return () => observer.disconnect();
  }, [feed]);
  useLayoutEffect(() => {
    if (following) list.current?.scrollTo(0, total * ROW_HEIGHT);
    look();
  }, [following, window, active]);

  const chosen = feed.chosen.value?.id;
  const hadChosen = useRef(false);
  useLayoutEffect(() => {
    const element = list.current as HTMLElement;
    if (hadChosen.current && chosen === undefined) {
      // The details have closed, and taken the focus with them.
      element.focus();
      if (isAtEnd(element)) feed.following.value = true;
    }
    hadChosen.current = chosen !== undefined;
  }, [chosen]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: count, PageUp: -count, End: total, Home: -total }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(total - 1, (feed.place ?? (step > 0 ? first - 1 : first + count)) + step));
    feed.choose(index);
    reveal(index);
  };

  const from = Math.max(0, first - OVERSCAN);
  const drawn = Array.from({ length: count + 2 * OVERSCAN }, (_, offset) => from + offset).flatMap((index) => {
    const row = feed.rowAt(index);
    return row ? [{ row, index }] : [];
  });
  const seen = drawn.filter(({ index }) => index >= first && index <= first + count).map(({ row }) => row);
  const start = seen[0]?.time ?? window.timeline.start;
  const span = { start, end: Math.max(start + 1, ...seen.map(({ time, duration = 0 }) => time + duration)) };

  return (
    <div class="master">
      <Timeline
        timeline={window.timeline}
        sight={span}
        onJump={(index) => list.current?.scrollTo(0, index * ROW_HEIGHT)}
      />
      <div class="trace-row titles" aria-hidden="true">
        <span class="time">{t('Time')}</span>
        <span class="peer">{t('With')}</span>
        <span>{t('Message')}</span>
        <span class="size">{t('Size')}</span>
        <span class="took">{t('Took')}</span>
        <span class="lane">{duration(span.end - span.start)}</span>
      </div>
      <div
        ref={list}
        class="scroll rows"
        role="listbox"
        tabIndex={0}
        aria-label={t('Trace')}
        aria-activedescendant={chosen === undefined ? undefined : `row-${chosen}`}
        onScroll={onScroll}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: `${total * ROW_HEIGHT}px` }}>
          {drawn.map(({ row, index }) => (
            // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list has the focus
            <div
              key={row.id}
              id={`row-${row.id}`}
              class={`trace-row ${row.kind} ${row.state}`}
              role="option"
              aria-selected={row.id === chosen}
              aria-setsize={total}
              aria-posinset={index + 1}
              style={{ top: `${index * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` }}
              onClick={() => feed.choose(index)}
            >
              <SteadyCells row={row} />
              <Bar row={row} span={span} />
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
