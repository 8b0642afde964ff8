// Getting a model, and changing it.
import type { JSX } from 'preact';
import { useEffect, useId, useState } from 'preact/hooks';
import type { Provider } from '../../../models/providers.js';
import { messageOf } from '../../../platform/errors.js';
import { act, call, part, report } from '../api.js';
import { Dialog, Empty, submitted } from '../parts/basics.js';
import { ProgressBar } from '../parts/content.js';
import { size, t } from '../words.js';

function useProviders(): readonly Provider[] {
  const [providers, setProviders] = useState<readonly Provider[]>([]);
  useEffect(() => void call('providers', {}).then(setProviders, report), []);
  return providers;
}

export function Download(): JSX.Element | null {
  const model = part('model');
  if (model?.state !== 'loading' || !model.download) return null;
  const { what, received, total } = model.download;
  const done = total ? { progress: Math.floor((received / total) * 100), total: 100 } : { progress: 0 };
  return <ProgressBar progress={{ ...done, message: `${what}, ${size(received)}` }} />;
}

export function ModelDialog({ onClose }: { onClose(): void }): JSX.Element {
  const providers = useProviders();
  const [chosen, setChosen] = useState<string>();
  const [id, setId] = useState('');
  const [key, setKey] = useState('');
  const [state, setState] = useState<{ busy?: boolean; problem?: string }>({});
  const field = useId();
  const name = chosen ?? providers[0]?.name ?? '';
  const provider = providers.find((each) => each.name === name);
  const choose = (): void => {
    if (state.busy) return;
    setState({ busy: true });
    const spec = provider && id.trim() ? `${name}/${id.trim()}` : name;
    call('chooseModel', { spec, key: key.trim() }).then(onClose, (error) => setState({ problem: messageOf(error) }));
  };
  const changeProvider = (next: string): void => {
    setChosen(next);
    setId('');
    setKey('');
  };
  return (
    <Dialog title={t('Choose a model')} onCancel={onClose}>
      <form class="stack" onSubmit={submitted(choose)}>
        <div class="field plain">
          <label for={`${field}-provider`}>{t('Provider')}</label>
          <select id={`${field}-provider`} value={name} onChange={(event) => changeProvider(event.currentTarget.value)}>
            {[...providers, { name: 'local', label: t('The embedded model') }].map(({ name, label }) => (
              <option key={name} value={name}>
                {label}
              </option>
            ))}
          </select>
          {name === 'local' && (
            <p class="muted">{t('A small model that runs on this machine. It is downloaded once.')}</p>
          )}
        </div>
        {provider && (
          <div class="field plain">
            <label for={`${field}-id`}>{t('Model')}</label>
            <input
              id={`${field}-id`}
              value={id}
              placeholder={provider.defaultModel}
              spellcheck={false}
              onInput={(event) => setId(event.currentTarget.value)}
            />
          </div>
        )}
        {provider?.keyVariable && (
          <div class="field plain">
            <label for={`${field}-key`}>{t('API key')}</label>
            <input
              id={`${field}-key`}
              type="password"
              autocomplete="off"
              value={key}
              placeholder={t('Leave empty to use {variable}', { variable: provider.keyVariable })}
              onInput={(event) => setKey(event.currentTarget.value)}
            />
            <p class="muted">
              {t('It is saved on this machine, where only you can read it.')}{' '}
              <a href={provider.keyPage} target="_blank" rel="noreferrer">
                {t('Get a key')}
              </a>
            </p>
          </div>
        )}
        <Download />
        {state.problem && <p class="callout error prose">{state.problem}</p>}
        <footer>
          <button type="button" onClick={onClose}>
            {t('Close')}
          </button>
          <button type="submit" class="primary" aria-disabled={state.busy}>
            {t('Use this model')}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

export function NoModel({ problem, onChoose }: { problem?: string; onChoose(): void }): JSX.Element {
  const variables = useProviders().flatMap(({ keyVariable }) => keyVariable ?? []);
  return (
    <Empty icon="spark" title={t('Chat needs a model')}>
      {problem && <p class="callout error prose">{problem}</p>}
      <p>
        {t(
          'Paste an API key, start Ollama, or fetch a small model that runs here. Servers and Trace work without one.',
        )}
      </p>
      <div class="row">
        <button type="button" class="primary" onClick={onChoose}>
          {t('Choose a model')}
        </button>
        <button type="button" onClick={() => act('prepareChat', {})}>
          {t('Look again')}
        </button>
      </div>
      <p class="small">{t('A key can also be set in the environment or in .env:')}</p>
      <div class="row tight">
        {variables.map((variable) => (
          <code key={variable} class="badge">
            {variable}
          </code>
        ))}
      </div>
    </Empty>
  );
}
