import { ModelError } from '../models/errors.js';
import type { Model, ModelEvent, ModelRequest } from '../models/types.js';
import { unlessAborted } from '../platform/abort.js';
import { messageOf } from '../platform/errors.js';
import type { ModelExchange } from './events.js';

export type Reply = Extract<ModelEvent, { type: 'finish' }>;

let lastId = 0;

/** The same model, telling `observe` of each request and how it ended. */
export function observed(
  model: Model,
  purpose: ModelExchange['purpose'],
  observe: ((exchange: ModelExchange) => void) | undefined,
): Model {
  if (!observe) return model;
  async function* stream({ signal, ...request }: ModelRequest): AsyncGenerator<ModelEvent> {
    const about = { id: ++lastId, model: model.id, purpose };
    const started = performance.now();
    let failure: string | undefined = 'The reply was not finished.';
    observe?.({ ...about, type: 'request', request });
    try {
      for await (const event of model.stream({ ...request, signal })) {
        if (event.type === 'finish') {
          failure = undefined;
          observe?.({ ...about, ...event, type: 'reply', duration: performance.now() - started });
        }
        yield event;
      }
    } catch (error) {
      failure = messageOf(error);
      throw error;
    } finally {
      if (failure) observe?.({ ...about, type: 'failure', error: failure, duration: performance.now() - started });
    }
  }
  return { id: model.id, contextWindow: model.contextWindow, stream };
}

/** Yields a model's events up to its reply, which it returns. An abort ends it even if the model takes no notice. */
export async function* streamReply(
  model: Model,
  request: ModelRequest,
): AsyncGenerator<Exclude<ModelEvent, Reply>, Reply> {
  const { signal } = request;
  signal?.throwIfAborted();
  const events = model.stream(request)[Symbol.asyncIterator]();
  try {
    while (true) {
      const next = await unlessAborted(events.next(), signal);
      if (next.done) throw new ModelError('bad-stream', `${model.id} ended its stream with no "finish" event.`);
      if (next.value.type === 'finish') return next.value;
      yield next.value;
    }
  } finally {
    // Not awaited: a stream that is stuck would never answer.
    events.return?.().catch(() => {});
  }
}

export async function wholeReply(model: Model, request: ModelRequest): Promise<Reply> {
  const events = streamReply(model, request);
  while (true) {
    const next = await events.next();
    if (next.done) return next.value;
  }
}
