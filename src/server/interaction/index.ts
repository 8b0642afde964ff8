// Questions and tasks. A server loads this when a handler first uses either.
import type { SharedState } from '../../platform/shared-state.js';
import type { Call } from '../call.js';
import type { McpServerOptions } from '../options.js';
import { Interaction, type Memory } from './interaction.js';
import { RequestStates } from './request-state.js';
import { Tasks } from './tasks.js';

export class Interactions {
  readonly options: McpServerOptions;
  readonly states: RequestStates;
  readonly tasks: Tasks;

  constructor(options: McpServerOptions & { shared: SharedState; namespace: string }) {
    this.options = options;
    this.states = new RequestStates(options);
    this.tasks = new Tasks(options);
  }

  async open(call: Call): Promise<Interaction> {
    const { request, exchange } = call;
    const token = request.params.requestState;
    const memory = token == null ? undefined : await this.states.open<Memory>(token, request, exchange.identity);
    return new Interaction(call, this, memory);
  }
}
