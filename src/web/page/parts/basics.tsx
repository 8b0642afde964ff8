import type { ComponentChildren, JSX } from 'preact';
import { useErrorBoundary, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../platform/errors.js';
import { report } from '../api.js';
import { t } from '../words.js';
import { Icon, type IconName } from './icon.js';

type Children = { children?: ComponentChildren };

export const submitted =
  (handle: () => void) =>
  (event: Event): void => {
    event.preventDefault();
    handle();
  };

/** Enter adds a line to a text area, so Ctrl-Enter sends its form. */
export function submitOnControlEnter(event: JSX.TargetedKeyboardEvent<HTMLFormElement>): void {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}

/** Arrow keys choose among the buttons of a list, of which only the chosen one is a stop for Tab. */
export function moveWithArrows(event: JSX.TargetedKeyboardEvent<HTMLElement>): void {
  const buttons = [...event.currentTarget.querySelectorAll('button')];
  const at = buttons.indexOf(event.target as HTMLButtonElement);
  const places = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0 };
  const next = event.key === 'End' ? buttons.at(-1) : buttons[places[event.key as keyof typeof places]];
  if (!next || event.altKey) return;
  event.preventDefault();
  next.focus();
  if (next.role === 'tab' || !isNarrow()) next.click();
}

/** Whether a list and its details take turns, rather than stand side by side. */
export const isNarrow = (): boolean => matchMedia('(max-width: 760px)').matches;

export function saveFile(name: string, content: BlobPart[]): void {
  // Never a type that a browser would show, since that could run as this page.
  const href = URL.createObjectURL(new Blob(content, { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function IconButton(props: { icon: IconName; label: string; class?: string; onClick(): void }): JSX.Element {
  const { icon, label, onClick } = props;
  return (
    <button
      type="button"
      class={`quiet square ${props.class ?? ''}`}
      aria-label={label}
      title={label}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

export function CopyButton({ text }: { text: string }): JSX.Element {
  const [copied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  const label = t(copied ? 'Copied' : 'Copy');
  return (
    <IconButton class="copy" icon={copied ? 'check' : 'copy'} label={label} onClick={() => copy().catch(report)} />
  );
}

interface TabsProps<Id> {
  label: string;
  class: 'tabs' | 'switch';
  tabs: { id: Id; label: string; count?: number }[];
  current: Id;
  onChoose(id: NoInfer<Id>): void;
}

export function Tabs<Id extends string>({ tabs, current, onChoose, ...props }: TabsProps<Id>): JSX.Element {
  return (
    <div class={props.class} role="tablist" aria-label={props.label} onKeyDown={moveWithArrows}>
      {tabs.map(({ id, label, count }) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === current}
          tabIndex={id === current ? 0 : -1}
          onClick={() => onChoose(id)}
        >
          {label}
          {count ? <span class="count">{count}</span> : null}
        </button>
      ))}
    </div>
  );
}

export function Empty({ icon, title, children }: Children & { icon: IconName; title: string }): JSX.Element {
  return (
    <div class="empty">
      <span class="emblem">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      {children && <div class="stack">{children}</div>}
    </div>
  );
}

export function Fold({ title, children }: Children & { title: string }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="next" />
        {title}
      </summary>
      {open && children}
    </details>
  );
}

export function Dialog({ title, onCancel, children }: Children & { title: string; onCancel(): void }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // It may open in the middle of typing, and the next key must not answer it.
    element?.focus();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} tabIndex={-1} aria-labelledby={heading} onCancel={onCancel}>
      <div class="stack">
        <h2 id={heading}>{title}</h2>
        {children}
      </div>
    </dialog>
  );
}

/** Whatever a server sends that cannot be drawn costs only its own place on the page. */
export function Boundary({ children }: Children): JSX.Element {
  const [error, reset] = useErrorBoundary();
  if (!error) return <>{children}</>;
  return (
    <p class="callout error">
      {t('This could not be shown: {reason}', { reason: messageOf(error) })}{' '}
      <button type="button" onClick={reset}>
        {t('Try again')}
      </button>
    </p>
  );
}
