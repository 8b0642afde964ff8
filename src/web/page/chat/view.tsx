import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ConversationInfo } from '../../../agent/conversation-file.js';
import type { ChatView as ChatState } from '../../views.js';
import { act, call, part, report } from '../api.js';
import { Boundary, Dialog, Empty, IconButton, submitted } from '../parts/basics.js';
import { useFollow } from '../parts/follow.js';
import { Icon } from '../parts/icon.js';
import { language } from '../preferences.js';
import { t } from '../words.js';
import { Item } from './items.js';
import { Download, ModelDialog, NoModel } from './model.js';

const PAGE = 100;

function DeleteDialog({ info, onClose }: { info: ConversationInfo; onClose(): void }): JSX.Element {
  const remove = (): void => {
    act('deleteConversation', { id: info.id });
    onClose();
  };
  return (
    <Dialog title={t('Delete this conversation for good?')} onCancel={onClose}>
      <p class="prose">{info.title}</p>
      <footer>
        <button type="button" onClick={onClose}>
          {t('Cancel')}
        </button>
        <button type="button" class="primary danger" onClick={remove}>
          {t('Delete')}
        </button>
      </footer>
    </Dialog>
  );
}

function Conversations({ current, onOpen }: { current: string; onOpen(id?: string): void }): JSX.Element {
  const saved = part('conversations') ?? [];
  const [limit, setLimit] = useState(PAGE);
  const [doomed, setDoomed] = useState<ConversationInfo>();
  const dates = new Intl.DateTimeFormat(language.value, {
    month: 'short',
    day: 'numeric',
    hour: '2-digit',
    minute: '2-digit',
  });
  return (
    <aside class="side scroll" aria-label={t('Conversations')}>
      <button type="button" onClick={() => onOpen()}>
        <Icon name="plus" />
        {t('New conversation')}
      </button>
      <div class="choices">
        {saved.slice(0, limit).map((info) => (
          <div key={info.id} class="saved">
            <button type="button" aria-current={info.id === current} onClick={() => onOpen(info.id)}>
              <span class="clip">{info.title}</span>
              <span class="muted">{dates.format(Date.parse(info.updatedAt) || 0)}</span>
            </button>
            <IconButton icon="trash" label={t('Delete')} onClick={() => setDoomed(info)} />
          </div>
        ))}
      </div>
      {saved.length > limit && (
        <button type="button" class="more" onClick={() => setLimit(limit + PAGE)}>
          {t('Show more')}
        </button>
      )}
      {doomed && <DeleteDialog info={doomed} onClose={() => setDoomed(undefined)} />}
    </aside>
  );
}

function Messages({ chat: { length, busy } }: { chat: ChatState }): JSX.Element {
  const [first, setFirst] = useState(Math.max(0, length - PAGE));
  const asking = part('questions')?.length;
  return (
    <div ref={useFollow()} class="scroll">
      <div class="column stack" role="log" aria-label={t('Chat')} aria-busy={busy && !asking}>
        {first > 0 && (
          <button type="button" class="more" onClick={() => setFirst(Math.max(0, first - PAGE))}>
            {t('Show earlier messages')}
          </button>
        )}
        {Array.from({ length: length - first }, (_, offset) => first + offset).map((index) => (
          <Boundary key={index}>
            <Item index={index} />
          </Boundary>
        ))}
        {busy && !asking && <span class="dot working" />}
      </div>
    </div>
  );
}

function Composer({ chat, active, onModel }: { chat: ChatState; active: boolean; onModel(): void }): JSX.Element {
  const { busy, conversation, usage } = chat;
  const model = part('model');
  const [text, setText] = useState('');
  const input = useRef<HTMLTextAreaElement>(null);
  useEffect(() => void (active && input.current?.focus()), [active, conversation]);
  const send = (): void => {
    if (busy || !text.trim()) return;
    setText('');
    call('ask', { text }).catch((error) => {
      setText((typedSince) => text + typedSince);
      report(error);
    });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    // Enter and Escape belong to an input method while it composes. Safari says so only by the key code.
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === 'Enter' && !event.shiftKey) submitted(send)(event);
    else if (event.key === 'Escape' && busy) act('stop', {});
  };
  return (
    <form class="column composer" onSubmit={submitted(send)}>
      <textarea
        ref={input}
        rows={1}
        aria-label={t('Message')}
        placeholder={t('Ask anything. Shift+Enter adds a line.')}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="line">
        <button type="button" class="quiet model" title={t('Choose a model')} onClick={onModel}>
          <Icon name="spark" />
          <span class="clip">{model?.state === 'ready' ? model.id : t('Choose a model')}</span>
        </button>
        <span class="figure grow clip">
          {usage.inputTokens > 0 &&
            t('{input} tokens in, {output} out', { input: usage.inputTokens, output: usage.outputTokens })}
        </span>
        <button
          type="button"
          class="primary square"
          aria-label={t(busy ? 'Stop' : 'Send')}
          title={busy ? 'Esc' : 'Enter'}
          aria-disabled={!busy && !text.trim()}
          onClick={busy ? () => act('stop', {}) : send}
        >
          <Icon name={busy ? 'stop' : 'up'} />
        </button>
      </div>
    </form>
  );
}

export function ChatView({ active }: { active: boolean }): JSX.Element | null {
  const [chat, model] = [part('chat'), part('model')];
  const [choosing, setChoosing] = useState(false);
  const [listed, setListed] = useState(false);
  useEffect(() => void (active && act('prepareChat', {})), [active]);
  if (!chat) return null;
  const open = (id?: string): void => {
    setListed(false);
    if (id !== chat.conversation) act('openConversation', { id });
  };
  const needsModel = model?.state === 'missing' && chat.length === 0;
  const tools = (part('servers') ?? []).reduce((sum, { name }) => sum + (part(`lists:${name}`)?.tools.length ?? 0), 0);
  return (
    <>
      <button type="button" class="quiet drawer" aria-expanded={listed} onClick={() => setListed(!listed)}>
        <Icon name={listed ? 'close' : 'menu'} />
        {t('Conversations')}
      </button>
      <Conversations current={chat.conversation} onOpen={open} />
      <section class="talk">
        {chat.length > 0 ? (
          <Messages key={chat.conversation} chat={chat} />
        ) : needsModel ? (
          <NoModel problem={model.problem} onChoose={() => setChoosing(true)} />
        ) : (
          <Empty icon="chat" title={t('What would you like to know?')}>
            {t('Tools at hand: {count}. Conversations are saved, and shared with the terminal.', { count: tools })}
            <Download />
          </Empty>
        )}
        {!needsModel && <Composer chat={chat} active={active} onModel={() => setChoosing(true)} />}
      </section>
      {choosing && <ModelDialog onClose={() => setChoosing(false)} />}
    </>
  );
}
