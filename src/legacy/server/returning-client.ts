// Finds the session of an HTTP+SSE client that reconnects without Last-Event-ID, as the official SDK does.
// Until it is given a new endpoint it posts to its old one, so its answer to a ping names the session.
import type { SharedState } from '../../platform/shared-state.js';
import { atMost } from '../../platform/timers.js';
import type { RpcMessage } from '../../protocol/types.js';
import type { HttpReply } from '../../rpc/http-reply.js';
import { FORMAT, orUnavailable } from './replicas.js';

const PATIENCE = 2000;
const PING_ID = /^returning:[\da-f-]{36}$/;

const channelOf = (pingId: string): string => `${FORMAT}:${pingId}`;

/**
 * A new client must get its endpoint first. Some name a version from the start, but the SDK does only once it has
 * agreed on one, and its EventSource shows by the way it asks past caches.
 */
const isReturning = ({ header }: HttpReply): boolean =>
  header('mcp-protocol-version') !== undefined && header('pragma') === 'no-cache';

/** The id of the session that this stream's client had before, if it had one. May open the stream. */
export async function earlierSession(shared: SharedState, reply: HttpReply): Promise<string | undefined> {
  // The endpoint event carries the session's id as its own.
  let sessionId = reply.header('last-event-id');
  if (sessionId || !isReturning(reply)) return sessionId;

  const id = `returning:${crypto.randomUUID()}`;
  let onNamed: () => void;
  const named = new Promise<void>((resolve) => {
    onNamed = resolve;
  });
  const hear = (text: string): void => {
    sessionId ??= text;
    onNamed();
  };
  const stop = await orUnavailable(shared.subscribe(channelOf(id), hear));
  reply.send({ jsonrpc: '2.0', id, method: 'ping' });
  await atMost(PATIENCE, named);
  stop();
  return sessionId;
}

/** If `message` answers such a ping, tells the replica that sent it which session it was posted to. */
export function reportReturn(
  shared: SharedState,
  sessionId: string,
  message: RpcMessage,
): Promise<unknown> | undefined {
  const { id, method } = message;
  if (method !== undefined || typeof id !== 'string' || !PING_ID.test(id)) return undefined;
  return orUnavailable(shared.publish(channelOf(id), sessionId));
}
