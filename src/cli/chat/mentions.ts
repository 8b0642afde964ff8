// `@uri` in a message attaches that resource.
import { toPart } from '../../agent/messages.js';
import type { Hub } from '../../hub/hub.js';
import type { HubResourceTemplate } from '../../hub/types.js';
import type { Part } from '../../models/types.js';
import type { Face } from './face.js';

/** Not after a letter, which would be an email address; Chinese puts no space before it. */
export const MENTION_START = String.raw`(?<![\w.@])@`;
const MENTIONS = new RegExp(String.raw`${MENTION_START}([a-zA-Z][\w+.-]*:[^\s，。；：！？、）]+)`, 'gu');

export const templatePrefix = ({ uriTemplate }: HubResourceTemplate): string => uriTemplate.replace(/\{.*/s, '');

/** The URI that a word names, or nothing if no server has its scheme, as with a pasted `@click:close`. */
function uriIn(hub: Hub, word: string): string | undefined {
  const listed = hub.resources.map(({ uri }) => uri);
  // A listed URI may have punctuation or Chinese straight after it.
  const whole = listed.filter((uri) => word.startsWith(uri) && !/^[\w/%-]|^[.?#]\w/.test(word.slice(uri.length)));
  if (whole.length > 0) return whole.reduce((longest, uri) => (uri.length > longest.length ? uri : longest));
  const scheme = word.slice(0, word.indexOf(':') + 1);
  const served = [...listed, ...hub.resourceTemplates.map(templatePrefix)].some((uri) => uri.startsWith(scheme));
  return served ? word.replace(/[.,;:!?)'"]+$/, '') : undefined;
}

/** Reads each resource that the text mentions. A failure is thrown, so that no question goes without its resource. */
export async function readMentions(hub: Hub, text: string, face: Face, signal: AbortSignal): Promise<Part[]> {
  const words = [...text.matchAll(MENTIONS)].map(([, word = '']) => word);
  const read = async (uri: string): Promise<Part[]> => {
    const { contents } = await hub.readResource({ uri }, { signal });
    return contents.map((resource): Part => {
      const part = toPart({ type: 'resource', resource });
      return part.type === 'text'
        ? { ...part, text: `<resource uri="${resource.uri}">\n${part.text}\n</resource>` }
        : part;
    });
  };
  const uris = [...new Set(words.flatMap((word) => uriIn(hub, word) ?? []))];
  if (uris.length === 0) return [];
  const parts = await face.during('Reading resources', Promise.all(uris.map(read)));
  face.tell(`Attached ${uris.join(', ')}\n`);
  return parts.flat();
}
