// A server's questions for the user. Approvals are not here: they belong to their call in the chat.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { OpenQuestion } from '../views.js';
import { act, part } from './api.js';
import { Fields } from './form/fields.js';
import { startingValue } from './form/schema.js';
import { Boundary, Dialog, submitted } from './parts/basics.js';
import { Json } from './parts/json.js';
import { t } from './words.js';

type Props<Kind> = { question: Extract<OpenQuestion, { kind: Kind }>; answer(value: unknown): void };

function FormQuestion({ question, answer }: Props<'form'>): JSX.Element {
  const { server, message, schema } = question;
  const [content, setContent] = useState(() => startingValue(schema, true));
  const cancel = (): void => answer({ action: 'cancel' });
  return (
    <Dialog title={t('{server} asks', { server })} onCancel={cancel}>
      <form class="stack" onSubmit={submitted(() => answer({ action: 'accept', content }))}>
        <p class="prose">{message}</p>
        <Boundary>
          <Fields schema={schema} value={content} onChange={setContent} />
        </Boundary>
        <footer>
          <button type="button" class="quiet" onClick={cancel}>
            {t('Cancel')}
          </button>
          <button type="button" onClick={() => answer({ action: 'decline' })}>
            {t('Decline')}
          </button>
          <button type="submit" class="primary">
            {t('Send')}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

function PageQuestion({ question: { server, message, url }, answer }: Props<'page'>): JSX.Element {
  const { host } = new URL(url);
  return (
    <Dialog
      title={t(message === undefined ? '{server} needs you to sign in' : '{server} asks', { server })}
      onCancel={() => answer({ action: 'cancel' })}
    >
      {message && <p class="prose">{message}</p>}
      <pre class="block">{url}</pre>
      {host.includes('xn--') && (
        <p class="callout warning">{t('This name has foreign letters, and may imitate another site.')}</p>
      )}
      <footer>
        <button type="button" onClick={() => answer({ action: 'decline' })}>
          {t('Decline')}
        </button>
        <a
          class="button primary"
          href={url}
          target="_blank"
          rel="noreferrer"
          onClick={() => answer({ action: 'accept' })}
        >
          {t('Open {host}', { host })}
        </a>
      </footer>
    </Dialog>
  );
}

function SamplingQuestion({ question: { server, request }, answer }: Props<'sampling'>): JSX.Element {
  return (
    <Dialog title={t('{server} asks to use your model', { server })} onCancel={() => answer(false)}>
      <Json value={request} exact />
      <footer>
        <button type="button" onClick={() => answer(false)}>
          {t('Deny')}
        </button>
        <button type="button" class="primary" onClick={() => answer(true)}>
          {t('Allow, and send it the reply')}
        </button>
      </footer>
    </Dialog>
  );
}

export function QuestionDialog(): JSX.Element | null {
  const question = part('questions')?.find(({ kind }) => kind !== 'approval');
  if (!question || question.kind === 'approval') return null;
  const { id } = question;
  const answer = (value: unknown): void => act('answer', { id, answer: value });
  if (question.kind === 'form') return <FormQuestion key={id} question={question} answer={answer} />;
  if (question.kind === 'page') return <PageQuestion key={id} question={question} answer={answer} />;
  return <SamplingQuestion key={id} question={question} answer={answer} />;
}
