import { isDeepStrictEqual } from 'node:util';
import { clip } from '../hub/text-size.js';
import { unlessAborted } from '../platform/abort.js';
import { messageOf } from '../platform/errors.js';
import { isObject, parseJson, stringifyJson } from '../platform/json.js';
import { approvalPath, readApproval, writeApproval } from './approval-files.js';
import type { AgentCall } from './events.js';
import type { AgentOptions } from './options.js';
import type { Permission } from './tool.js';

const SHOWN_CHARS = 600;
const REFUSED = 'The user did not allow this call, so it was not run. Do not try it again unless they ask.';
const NOBODY_TO_ASK =
  "This call needs the user's approval, and there is no way to ask for it here, so it was not run. Tell the user.";

/** Both texts from shortly before their first difference, which a long common start would otherwise hide. */
function showChange(before: unknown, after: unknown): string {
  const [was, now] = [stringifyJson(before), stringifyJson(after)];
  let same = 0;
  while (was[same] === now[same] && same < was.length) same++;
  const skip = Math.max(was.length, now.length) > SHOWN_CHARS && same > 60 ? same - 40 : 0;
  const show = (text: string): string => (skip ? '…' : '') + clip(text.slice(skip), SHOWN_CHARS);
  return `was ${show(was)}, now ${show(now)}`;
}

/** A line for each difference between two JSON values. */
function changesBetween(before: unknown, after: unknown, path: string[] = []): string[] {
  if (isObject(before) && isObject(after)) {
    const [was, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
    const keys = new Set([...was.keys(), ...now.keys()]);
    return [...keys].flatMap((key) => changesBetween(was.get(key), now.get(key), [...path, key]));
  }
  if (isDeepStrictEqual(before, after)) return [];
  if (before === undefined) return [`${path.join('.')}: added ${clip(stringifyJson(after), SHOWN_CHARS)}`];
  return [`${path.join('.')}: ${after === undefined ? 'removed' : showChange(before, after)}`];
}

/** Asks for approvals one at a time, and remembers each "always". */
export class Approvals {
  readonly #approve: AgentOptions['approve'];
  readonly #stores: boolean;
  /** Approvals that are not on disk. */
  readonly #remembered = new Map<string, unknown>();
  #asking: Promise<unknown> = Promise.resolve();

  constructor({ approve, storeApprovals = true }: AgentOptions) {
    this.#approve = approve;
    this.#stores = storeApprovals;
  }

  /** Why the call must not run, worded for the model; undefined if it may. */
  async refusal(
    call: AgentCall,
    { server, definition }: Permission,
    signal: AbortSignal,
    warn: (message: string) => void,
  ): Promise<string | undefined> {
    const approve = this.#approve;
    if (approve === 'all') return undefined;
    const key = stringifyJson([server?.name, server?.fingerprint, definition.name]);
    const path = server && this.#stores ? await approvalPath(key) : undefined;
    const tool = parseJson(stringifyJson(definition), Number.POSITIVE_INFINITY);
    const sinceApproval = (): string[] | undefined => {
      const approved = this.#remembered.get(key) ?? (path && readApproval(path)?.tool);
      return approved ? changesBetween(approved, tool) : undefined;
    };

    const changes = sinceApproval();
    if (changes?.length === 0) return undefined;
    if (!approve) {
      if (changes) warn(`${call.name} has changed since it was approved: ${changes.join('; ')}`);
      return NOBODY_TO_ASK;
    }
    const decision = this.#asking.then(async () => {
      signal.throwIfAborted();
      // An "always" for a call ahead in the queue covers this one too.
      if (sinceApproval()?.length === 0) return undefined;
      const answer = await unlessAborted(
        approve({ call, description: definition.description, changes, signal }),
        signal,
      );
      if (answer !== 'always') return answer === 'once' || answer === true ? undefined : REFUSED;
      this.#remembered.set(key, tool);
      try {
        if (!path || !server) return undefined;
        await writeApproval(path, server.name, tool);
        this.#remembered.delete(key);
      } catch (error) {
        warn(`The approval of ${call.name} could not be saved, and holds for this run only: ${messageOf(error)}`);
      }
      return undefined;
    });
    this.#asking = decision.catch(() => {});
    return decision;
  }
}
