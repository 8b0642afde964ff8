import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { ListsView, ServerView } from '../../views.js';
import { act, part } from '../api.js';
import { Empty, moveWithArrows, Tabs } from '../parts/basics.js';
import { useFollow } from '../parts/follow.js';
import { Icon } from '../parts/icon.js';
import { Json, TextBlock } from '../parts/json.js';
import { useRemembered } from '../parts/remembered.js';
import { clock, type Phrase, t, text } from '../words.js';
import { OfferList } from './offer-list.js';
import { offersOf, type Topic } from './offers.js';

type Tab = Topic | 'log' | 'about';

const NO_LISTS: ListsView = { tools: [], prompts: [], resources: [], templates: [] };
const STATES: Record<ServerView['state'], Phrase> = {
  idle: 'Stopped',
  starting: 'Starting',
  running: 'Connected',
  failed: 'Failed',
};
const TOPICS: Record<Topic, { label: Phrase; none: Phrase }> = {
  tools: { label: 'Tools', none: 'This server has no tools' },
  resources: { label: 'Resources', none: 'This server has no resources' },
  prompts: { label: 'Prompts', none: 'This server has no prompts' },
};

function Log({ server }: { server: string }): JSX.Element {
  const lines = part(`log:${server}`) ?? [];
  return (
    <div ref={useFollow()} class="scroll log" role="log" aria-label={t('Log')}>
      <div>
        {lines.map(({ time, kind, text }, index) => (
          <p key={index} data-kind={kind}>
            <time class="muted">{clock(time)}</time>
            <span class="kind">{kind}</span>
            <span class="prose">{kind === 'restart' ? t('{path} changed', { path: text }) : text}</span>
          </p>
        ))}
        {lines.length === 0 && <p class="muted">{t('Nothing on stderr, and no log messages.')}</p>}
      </div>
    </div>
  );
}

function About({ description }: Pick<ServerView, 'description'>): JSX.Element {
  const { instructions, ...rest } = description ?? {};
  return (
    <div class="scroll detail">
      <article class="stack">
        {instructions && <h3>{t('Instructions')}</h3>}
        {instructions && <TextBlock text={text(instructions)} />}
        <h3>{t('Identity and capabilities')}</h3>
        <Json value={rest} />
      </article>
    </div>
  );
}

function Heading({ server, tokens }: { server: ServerView; tokens: number }): JSX.Element {
  const { name, state, description, source } = server;
  const facts = description && [
    `${text(description.info?.name).slice(0, 60)} ${text(description.info?.version).slice(0, 30)}`,
    description.transport,
    `${text(description.protocolVersion)} (${t(description.era === 'modern' ? 'stateless era' : 'handshake era')})`,
    t('~{count} tokens', { count: tokens }),
  ];
  return (
    <header class="row server-heading">
      <div class="grow">
        <div class="row">
          <h1>{name}</h1>
          <span class={`badge ${state}`} role="status">
            {t(STATES[state])}
          </span>
        </div>
        <p class="row muted">
          {facts?.map((fact) => (
            <span key={fact}>{fact}</span>
          ))}
        </p>
      </div>
      {source && (
        <label class="check" title={source.path}>
          <input
            type="checkbox"
            checked={source.watched}
            onChange={({ currentTarget }) => act('watchSource', { server: name, watched: currentTarget.checked })}
          />
          {t('Restart on file change')}
        </label>
      )}
      <button type="button" onClick={() => act('restart', { server: name })}>
        <Icon name="restart" />
        {t('Restart')}
      </button>
    </header>
  );
}

function ServerPage({ server }: { server: ServerView }): JSX.Element {
  const { name, state, error } = server;
  const lists = part(`lists:${name}`);
  const offers = useMemo(() => offersOf(lists ?? NO_LISTS), [lists]);
  const [chosen, setChosen] = useRemembered<Tab>(`tab ${name}`);
  const topics = Object.keys(TOPICS) as Topic[];
  const tab = chosen ?? topics.find((topic) => offers[topic].length > 0) ?? (state === 'running' ? 'tools' : 'log');
  const tabs = [
    ...topics.map((id) => ({ id, label: t(TOPICS[id].label), count: offers[id].length })),
    { id: 'log' as const, label: t('Log'), count: part(`log:${name}`)?.length },
    { id: 'about' as const, label: t('About') },
  ];
  return (
    <section class="server">
      <Heading server={server} tokens={offers.tools.reduce((sum, { tokens = 0 }) => sum + tokens, 0)} />
      {error && <p class="callout error prose">{error}</p>}
      <Tabs class="tabs" label={name} tabs={tabs} current={tab} onChoose={setChosen} />
      {tab === 'log' ? (
        <Log server={name} />
      ) : tab === 'about' ? (
        <About description={server.description} />
      ) : offers[tab].length > 0 ? (
        <OfferList key={tab} server={name} topic={tab} label={t(TOPICS[tab].label)} offers={offers[tab]} />
      ) : (
        <Empty icon="servers" title={t(state === 'running' ? TOPICS[tab].none : STATES[state])} />
      )}
    </section>
  );
}

export function ServersView(): JSX.Element {
  const servers = part('servers') ?? [];
  const [name, setName] = useRemembered('server');
  const chosen = servers.find((server) => server.name === name) ?? servers[0];
  if (!chosen) {
    return (
      <Empty icon="servers" title={t('No servers')}>
        {t('Add one with "tooldock add", or name one: tooldock ui ./server.js')}
      </Empty>
    );
  }
  return (
    <>
      <aside class="side scroll">
        <h3>{t('Servers')}</h3>
        <div class="choices" role="listbox" aria-label={t('Servers')} onKeyDown={moveWithArrows}>
          {servers.map((server) => (
            <button
              key={server.name}
              type="button"
              role="option"
              aria-selected={server === chosen}
              tabIndex={server === chosen ? 0 : -1}
              onClick={() => setName(server.name)}
            >
              <span class="line">
                <span class={`dot ${server.state}`} role="img" aria-label={t(STATES[server.state])} />
                <span class="clip grow">{server.name}</span>
                <span class="figure">{part(`lists:${server.name}`)?.tools.length}</span>
              </span>
            </button>
          ))}
        </div>
      </aside>
      <ServerPage key={chosen.name} server={chosen} />
    </>
  );
}
