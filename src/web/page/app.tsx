import { signal } from '@preact/signals';
import type { ComponentType, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { connection, notice, part, report } from './api.js';
import { Boundary, Empty, IconButton } from './parts/basics.js';
import { Icon } from './parts/icon.js';
import { language, theme } from './preferences.js';
import { QuestionDialog } from './questions.js';
import { ServersView } from './servers/view.js';
import { TraceView } from './trace/view.js';
import { t } from './words.js';

type View = ComponentType<{ active: boolean }>;

/** Its Markdown reader is as large as the rest of the page, so it loads when first shown. */
function LazyChat({ active }: { active: boolean }): JSX.Element | null {
  const [module, setModule] = useState<{ ChatView: View }>();
  useEffect(() => void import('./chat/view.js').then(setModule, report), []);
  return module ? <module.ChatView active={active} /> : null;
}

const VIEWS = [
  { id: 'servers', label: 'Servers', View: ServersView },
  { id: 'chat', label: 'Chat', View: LazyChat },
  { id: 'trace', label: 'Trace', View: TraceView },
] as const;

const viewInAddress = (): string => VIEWS.find(({ id }) => location.hash === `#${id}`)?.id ?? 'servers';
const current = signal(viewInAddress());
/** A view that was shown stays alive, with its drafts and its place. */
const visited = new Set<string>();

addEventListener('hashchange', () => {
  current.value = viewInAddress();
});
addEventListener('keydown', ({ altKey, ctrlKey, code, key }) => {
  const view = VIEWS[Number(code.replace('Digit', '')) - 1];
  // On a Mac these keys type characters, which must stay typeable.
  if (altKey && !ctrlKey && view && code === `Digit${key}`) location.hash = view.id;
});

function TopBar(): JSX.Element {
  const waiting = part('questions')?.some(({ kind }) => kind === 'approval');
  const dark = theme.value === 'dark';
  return (
    <header class="top">
      <span class="brand">
        <img src="/icon.svg" alt="" width={24} height={24} />
        <span>tooldock</span>
      </span>
      <nav aria-label={t('Views')} hidden={connection.value === 'refused'}>
        {VIEWS.map(({ id, label }, index) => (
          <a
            key={id}
            href={`#${id}`}
            aria-current={current.value === id ? 'page' : undefined}
            title={`Alt+${index + 1}`}
          >
            <Icon name={id} />
            {t(label)}
            {id === 'chat' && waiting && <span class="dot starting" role="img" aria-label={t('Needs approval')} />}
          </a>
        ))}
      </nav>
      <span class="row tight">
        <button type="button" class="quiet" onClick={() => language.toggle()}>
          {language.value === 'en' ? '中文' : 'EN'}
        </button>
        <IconButton
          icon={dark ? 'sun' : 'moon'}
          label={t(dark ? 'Light theme' : 'Dark theme')}
          onClick={() => theme.toggle()}
        />
      </span>
    </header>
  );
}

function Notice(): JSX.Element | null {
  const dismiss = (): void => {
    notice.value = undefined;
  };
  if (!notice.value) return null;
  return (
    <div class="toast" role="alert">
      <span class="prose">{notice.value}</span>
      <IconButton icon="close" label={t('Close')} onClick={dismiss} />
    </div>
  );
}

export function App(): JSX.Element {
  const state = connection.value;
  visited.add(current.value);
  return (
    <>
      <TopBar />
      {state === 'lost' && (
        <p class="banner" role="alert">
          {t('tooldock has stopped. Run "tooldock ui" again, and open the address that it prints.')}
        </p>
      )}
      <main>
        {state === 'refused' && (
          <Empty icon="lock" title={t('This page needs its token')}>
            {t('Open the whole address that "tooldock ui" printed. It changes with every launch.')}
          </Empty>
        )}
        {(state === 'open' || state === 'lost') &&
          VIEWS.filter(({ id }) => visited.has(id)).map(({ id, View }) => (
            <div key={id} class={`view ${id}`} hidden={id !== current.value}>
              <Boundary>
                <View active={id === current.value} />
              </Boundary>
            </div>
          ))}
      </main>
      {state === 'open' && <QuestionDialog />}
      {state !== 'refused' && <Notice />}
    </>
  );
}
