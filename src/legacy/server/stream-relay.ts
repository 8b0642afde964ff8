// A request's stream stays with the replica that runs the request. When the client resumes it at another, that one
// has the events sent over.
import { parseJson, stringifyJson } from '../../platform/json.js';
import type { SharedState } from '../../platform/shared-state.js';
import type { HttpReply } from '../../rpc/http-reply.js';
import type { EventId, EventSink, EventStore } from './event-store.js';
import { FORMAT, orUnavailable } from './replicas.js';

const PROBE_INTERVAL = 2000;
/** No frame is one of these words. */
const END = 'end';
const LOST = 'lost';

interface Plea {
  session: string;
  stream: string;
  position: number;
  channel: string;
}

const replicaChannel = (replica: string): string => `${FORMAT}:replica:${replica}`;

/** Serves other replicas' pleas for this one's streams. Resolves to a function that stops. */
export function offerStreams(shared: SharedState, replica: string, events: EventStore): Promise<() => void> {
  return shared.subscribe(replicaChannel(replica), (text) => {
    if (text === '') return;
    const plea = parseJson(text) as Plea;
    const stream = events.find(plea.session, plea.stream);
    const detach = (): void => {
      if (stream?.sink === sink) stream.sink = undefined;
    };
    const push = (frame: string): void => {
      shared.publish(plea.channel, frame).then((heard) => heard || detach(), detach);
    };
    const sink: EventSink = { push, endStream: () => push(END) };
    if (stream) stream.resume(sink, plea.position);
    else push(LOST);
  });
}

/** Feeds `reply` from the replica that has the stream. `onLost` runs if that replica, or the stream, is gone. */
export async function borrowStream(
  shared: SharedState,
  session: string,
  { replica, stream, position }: EventId,
  reply: HttpReply,
  onLost: () => void,
): Promise<void> {
  const channel = `${FORMAT}:relay:${crypto.randomUUID()}`;
  const stop = await orUnavailable(
    shared.subscribe(channel, (frame) => {
      if (frame === LOST) return onLost();
      if (frame !== END) reply.openStream();
      if (frame !== END) reply.push(frame);
      else if (reply.state === 'waiting') reply.respond(204);
      else reply.endStream();
    }),
  );
  const ask = async (text: string): Promise<void> => {
    if (!(await orUnavailable(shared.publish(replicaChannel(replica), text)))) onLost();
  };
  // Without the store, events are being missed: the client must come back for them.
  const probe = setInterval(() => ask('').catch(() => reply.drop()), PROBE_INTERVAL).unref();
  reply.onSlow = () => reply.openStream();
  reply.hold(() => {
    clearInterval(probe);
    stop();
  });
  await ask(stringifyJson({ session, stream, position, channel } satisfies Plea));
}
