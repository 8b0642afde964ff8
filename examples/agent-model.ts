// A model of your own: this one tries a second provider when the first cannot be reached.
import { Agent, type Model, ModelError, resolveModel } from 'tooldock';

const [first, second] = await Promise.all([resolveModel('deepseek'), resolveModel('qwen')]);

const model: Model = {
  id: 'mine/fallback',
  async *stream(request) {
    try {
      yield* first.stream(request);
    } catch (error) {
      if (!(error instanceof ModelError) || error.kind !== 'unavailable') throw error;
      yield { type: 'retry', attempt: 1, delay: 0, reason: error.message };
      yield* second.stream(request);
    }
  },
};

console.log((await new Agent({ model }).ask('Hello')).text);
