// What servers return. Media comes only from the bytes in the message, so nothing is ever fetched.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { stringifyJson } from '../../../platform/json.js';
import { MASK } from '../../../platform/secrets.js';
import type {
  BlobResourceContents,
  CallToolResult,
  ContentBlock,
  Progress,
  TextResourceContents,
} from '../../../protocol/types.js';
import { report } from '../api.js';
import { size, t, text } from '../words.js';
import { Boundary, saveFile } from './basics.js';
import { Icon } from './icon.js';
import { Json, TextOrJson } from './json.js';

function isMasked(base64: string): boolean {
  try {
    return atob(base64).includes(MASK);
  } catch {
    return false;
  }
}

function Binary({ data, mimeType, name }: { data: string; mimeType: unknown; name?: string }): JSX.Element {
  const [, type = 'application/octet-stream', kind, subtype = 'bin'] =
    /^((\w+)\/(\w+)[\w.+-]*)/.exec(text(mimeType)) ?? [];
  const masked = useMemo(() => isMasked(data), [data]);
  if (masked) return <p class="callout warning">{t('This file holds a secret, so it is not shown.')}</p>;
  const source = `data:${type};base64,${data}`;
  const save = async (): Promise<void> =>
    saveFile(name || `${kind ?? 'data'}.${subtype}`, [Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))]);
  return (
    <figure>
      {kind === 'image' && <img src={source} alt={t('An image from the server')} />}
      {/* biome-ignore lint/a11y/useMediaCaption: the protocol carries no captions */}
      {kind === 'audio' && <audio src={source} controls />}
      <figcaption class="row muted">
        {type} · {size(Math.floor(data.length * 0.75))}
        <button type="button" class="quiet" onClick={() => save().catch(report)}>
          <Icon name="save" />
          {t('Save as a file')}
        </button>
      </figcaption>
    </figure>
  );
}

export function ResourceContent({ content }: { content: TextResourceContents | BlobResourceContents }): JSX.Element {
  const uri = text(content.uri);
  return (
    <div class="stack tight">
      <code class="muted">{uri}</code>
      {'text' in content ? (
        <TextOrJson text={text(content.text)} />
      ) : (
        <Binary data={text(content.blob)} mimeType={content.mimeType} name={uri.split('/').at(-1)} />
      )}
    </div>
  );
}

export function Block({ block }: { block: ContentBlock }): JSX.Element {
  switch (block.type) {
    case 'text':
      return <TextOrJson text={text(block.text)} />;
    case 'image':
    case 'audio':
      return <Binary data={text(block.data)} mimeType={block.mimeType} />;
    case 'resource':
      return <ResourceContent content={block.resource} />;
    case 'resource_link':
      return (
        <div class="block stack tight">
          <code>{text(block.uri)}</code>
          <span class="muted prose">{text(block.description ?? block.name)}</span>
        </div>
      );
    default:
      return <Json value={block} />;
  }
}

export function ToolResult({ result: { content, structuredContent } }: { result: CallToolResult }): JSX.Element {
  const structured = structuredContent === undefined ? undefined : stringifyJson(structuredContent);
  const repeatsText = content.some((block) => block.type === 'text' && block.text === structured);
  return (
    <Boundary>
      {content.map((block, index) => (
        <Block key={index} block={block} />
      ))}
      {structured && !repeatsText && (
        <div class="stack tight">
          <h4>{t('Structured content')}</h4>
          <Json value={structuredContent} />
        </div>
      )}
      {content.length === 0 && !structured && <p class="muted">{t('The result is empty.')}</p>}
    </Boundary>
  );
}

export function ProgressBar({ progress }: { progress: Progress | undefined }): JSX.Element {
  const [done, total] = [Number(progress?.progress), Number(progress?.total)];
  const known = total > 0 && done >= 0;
  const steps = known ? `${done} / ${total}` : text(progress?.progress);
  return (
    <div class="stack tight">
      {known ? <progress key="known" value={done} max={total} /> : <progress key="unknown" />}
      {progress && <span class="muted prose">{[steps, text(progress.message)].filter(Boolean).join(' · ')}</span>}
    </div>
  );
}
