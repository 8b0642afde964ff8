import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Approval, CallOutcome } from '../../../agent/events.js';
import { stringifyJson } from '../../../platform/json.js';
import type { CallItem, OpenQuestion } from '../../views.js';
import { act, part } from '../api.js';
import { Fold } from '../parts/basics.js';
import { ProgressBar, ToolResult } from '../parts/content.js';
import { Icon } from '../parts/icon.js';
import { Json } from '../parts/json.js';
import { duration, type Phrase, t, text } from '../words.js';
import { Markdown } from './markdown.js';

type ApprovalQuestion = Extract<OpenQuestion, { kind: 'approval' }>;

const OUTCOMES: Record<CallOutcome, Phrase> = { ok: 'Done', error: 'Failed', denied: 'Denied', aborted: 'Cancelled' };

function ApprovalForm({ question: { id, call, description, changes } }: { question: ApprovalQuestion }): JSX.Element {
  const answer = (approval: Approval) => (): void => {
    act('answer', { id, answer: approval });
    document.querySelector<HTMLElement>('.composer textarea')?.focus();
  };
  return (
    <div class="stack">
      {description && <p class="muted prose description">{text(description)}</p>}
      {changes && (
        <p class="callout warning prose">
          {[t('You always allowed this tool, but it has changed since:'), ...changes].join('\n')}
        </p>
      )}
      <Json value={call.arguments} exact />
      <div class="row">
        <button type="button" class="primary" onClick={answer('once')}>
          {t('Allow once')}
        </button>
        <button type="button" title={t('With any arguments, until this tool changes')} onClick={answer('always')}>
          {t('Always allow')}
        </button>
        <button type="button" onClick={answer('deny')}>
          {t('Deny')}
        </button>
      </div>
    </div>
  );
}

function CallCard({ item }: { item: CallItem }): JSX.Element {
  const { call, outcome, result, progress } = item;
  const [toggled, setToggled] = useState<boolean>();
  const question = (outcome ? undefined : part('questions'))?.find(
    (each): each is ApprovalQuestion => each.kind === 'approval' && each.call.id === call.id,
  );
  // The model cannot pass a picture or a sound on, so the card shows it.
  const open = toggled ?? result?.content.some(({ type }) => type === 'image' || type === 'audio') ?? false;
  const name = call.server ? `${call.server} / ${call.tool}` : call.tool;
  const summary = Object.entries(call.arguments).map(([key, value]) => `${key}: ${stringifyJson(value).slice(0, 100)}`);
  return (
    <section class={`call ${question ? 'asking' : ''}`} aria-label={name}>
      <button type="button" class="line" aria-expanded={open || !!question} onClick={() => setToggled(!open)}>
        <Icon name="next" />
        <span class="mono name">
          {call.server && <span class="muted">{call.server} / </span>}
          {call.tool}
        </span>
        <span class="mono muted clip grow">{question ? '' : summary.join(', ')}</span>
        {item.duration !== undefined && outcome !== 'denied' && <span class="figure">{duration(item.duration)}</span>}
        <span class={`badge ${outcome ?? (question ? 'warning' : '')}`}>
          {t(outcome ? OUTCOMES[outcome] : question ? 'Needs approval' : 'Running')}
        </span>
      </button>
      {question && <ApprovalForm key={question.id} question={question} />}
      {!outcome && progress && <ProgressBar progress={progress} />}
      {open && !question && (
        <div class="stack tight">
          <h4>{t('Arguments')}</h4>
          <Json value={call.arguments} />
          {result && <h4>{t('Result')}</h4>}
          {result && <ToolResult result={result} />}
        </div>
      )}
    </section>
  );
}

export function Item({ index }: { index: number }): JSX.Element | null {
  const item = part(`item:${index}`);
  if (!item) return null;
  switch (item.kind) {
    case 'user':
      return <p class="said prose">{item.text}</p>;
    case 'assistant':
      return (
        <div class="reply stack tight">
          {item.reasoning && (
            <Fold title={t('Reasoning')}>
              <p class="muted prose reasoning">{item.reasoning}</p>
            </Fold>
          )}
          {item.text && <Markdown text={item.text} />}
        </div>
      );
    case 'call':
      return <CallCard item={item} />;
    case 'warning':
    case 'error':
      return <p class={`callout prose ${item.kind}`}>{item.text}</p>;
    default:
      return (
        <p class="muted">{t(item.kind === 'stopped' ? 'Stopped' : 'Older messages were summarised for the model.')}</p>
      );
  }
}
