// Runs the calls of one round in parallel. Each gets exactly one result, whatever happens.
import { coerceArguments } from '../hub/arguments.js';
import { clip } from '../hub/text-size.js';
import type { ToolCall } from '../models/types.js';
import { LocalError, messageOf } from '../platform/errors.js';
import { type JsonObject, stringifyJson } from '../platform/json.js';
import type { CallToolResult, Progress } from '../protocol/types.js';
import { toToolResult } from '../schema/index.js';
import type { Approvals } from './approvals.js';
import type { Conversation } from './conversation.js';
import type { AgentCall, AgentEvent, CallOutcome } from './events.js';
import { textPart } from './messages.js';
import type { AgentOptions, Limits } from './options.js';
import type { Repeats } from './repeats.js';
import { charsThatFit, errorResult, page, type ResultRoom, readResult } from './results.js';
import type { AgentTool, Runner } from './tool.js';
import type { Toolset } from './toolset.js';

/** The most of a context window that one round's results may take. */
const WINDOW_SHARE = 0.35;
const SCHEMA_CHARS = 2000;
const NOT_RUN = 'Cancelled by the user before it ran.';
const CUT_SHORT = 'Cancelled by the user while it ran. It may or may not have taken effect.';

export interface RoundSetting {
  options: AgentOptions;
  limits: Limits;
  approvals: Approvals;
  conversation: Conversation;
  toolset: Toolset;
  repeats: Repeats;
  contextWindow?: number;
  signal: AbortSignal;
}

interface Job {
  /** As the model made it. */
  readonly made: ToolCall;
  /** As people see it. */
  call: AgentCall;
  /** What to run, or why there is nothing to run. */
  target: { tool: AgentTool; args: JsonObject } | { problem: string };
  /** When the tool itself began. */
  started?: number;
  finished?: true;
}

function describeCall(id: string, tool: AgentTool, args: JsonObject): AgentCall {
  const { name } = tool.definition;
  return { id, name, tool: name, ...tool.destination?.(args), arguments: args };
}

function failureText(error: unknown): string {
  const unsure = error instanceof LocalError && error.outcomeUnknown;
  return messageOf(error) + (unsure ? '\nThe call may have taken effect: check before you repeat it.' : '');
}

export class Calls {
  readonly #setting: RoundSetting;
  readonly #room: ResultRoom;
  readonly #jobs: Job[];
  #events: AgentEvent<never>[] = [];
  #unfinished: number;
  #wake: (() => void) | undefined;

  /** From here on an abort gives every call its result, whether or not anyone reads the events. */
  constructor(calls: ToolCall[], setting: RoundSetting) {
    const { limits, contextWindow, signal } = setting;
    this.#setting = setting;
    const maxTokens = contextWindow && (contextWindow * WINDOW_SHARE) / calls.length;
    this.#room = { maxChars: limits.maxResultChars, maxTokens };
    this.#jobs = calls.map((call) => this.#plan(call, calls.length));
    this.#unfinished = calls.length;
    signal.addEventListener('abort', this.#abort);
  }

  async *run(): AsyncGenerator<AgentEvent<never>> {
    for (const { call } of this.#jobs) yield { type: 'call', call };
    for (const job of this.#jobs) {
      if (job.finished) continue;
      this.#perform(job).catch((error) => this.#finish(job, 'error', errorResult(failureText(error))));
    }
    while (this.#unfinished > 0 || this.#events.length > 0) {
      if (this.#events.length === 0) {
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
      }
      for (const event of this.#events.splice(0)) yield event;
    }
    this.#setting.signal.removeEventListener('abort', this.#abort);
  }

  readonly #abort = (): void => {
    for (const job of this.#jobs) {
      this.#finish(job, 'aborted', errorResult(job.started === undefined ? NOT_RUN : CUT_SHORT));
    }
  };

  #emit(event: AgentEvent<never>): void {
    this.#events.push(event);
    this.#wake?.();
  }

  #plan(made: ToolCall, callsInRound: number): Job {
    const { toolset } = this.#setting;
    const { id, name } = made;
    try {
      if (made.problem) throw new Error(made.problem);
      if (name === toolset.answerName && callsInRound > 1) {
        throw new Error('Give the final answer by itself, after you have seen the results of the other calls.');
      }
      const target = toolset.resolve(made);
      const call = describeCall(id, target.tool, coerceArguments(target.tool.definition.inputSchema, target.args));
      return { made, call, target };
    } catch (error) {
      return { made, call: { id, name, tool: name, arguments: made.arguments }, target: { problem: messageOf(error) } };
    }
  }

  /** Makes `job.call` hold exactly what will be sent. The copy keeps hooks and tools from changing the history. */
  async #check(job: Job, tool: AgentTool, given: JsonObject): Promise<{ runner: Runner; value: JsonObject }> {
    const runner = await tool.prepare(given, this.#setting.signal);
    const { jsonSchema } = runner.schema;
    const args = coerceArguments(jsonSchema, structuredClone(given));
    job.call = describeCall(job.made.id, tool, args);
    const outcome = await runner.schema.validate(args);
    if ('value' in outcome) return { runner, value: outcome.value as JsonObject };
    const schema = clip(stringifyJson(jsonSchema), SCHEMA_CHARS);
    throw new Error(
      `Invalid arguments for ${job.call.name}: ${outcome.problem}\nIt was not run. Its schema: ${schema}`,
    );
  }

  async #perform(job: Job): Promise<void> {
    const { options, approvals, signal } = this.#setting;
    if ('problem' in job.target) throw new Error(job.target.problem);
    const { tool, args } = job.target;
    let { runner, value } = await this.#check(job, tool, args);

    if (options.beforeCall) {
      signal.throwIfAborted();
      const decision = (await options.beforeCall(job.call, { signal })) || {};
      if ('deny' in decision) return this.#finish(job, 'denied', errorResult(`The call was not run: ${decision.deny}`));
      if ('result' in decision) return this.#conclude(job, toToolResult(decision.result));
      // Checked again even without new arguments, since the hook may have changed them in place.
      const changed = 'arguments' in decision ? (decision.arguments as JsonObject) : job.call.arguments;
      ({ runner, value } = await this.#check(job, tool, changed));
    }
    if (runner.permission) {
      const warn = (message: string): void => this.#emit({ type: 'warning', message });
      const refusal = await approvals.refusal(job.call, runner.permission, signal, warn);
      if (refusal) return this.#finish(job, 'denied', errorResult(refusal));
    }

    signal.throwIfAborted();
    job.started = performance.now();
    this.#emit({ type: 'running', call: job.call });
    const progress = (update: Progress): void => {
      if (!job.finished) this.#emit({ type: 'progress', call: job.call, progress: update });
    };
    let result: CallToolResult;
    try {
      result = await runner.run(value, { signal, progress, room: this.#room });
    } catch (error) {
      result = errorResult(failureText(error));
    }
    if (!job.finished) await this.#conclude(job, result);
  }

  async #conclude(job: Job, original: CallToolResult): Promise<void> {
    const { afterCall } = this.#setting.options;
    const replacement = afterCall && (await afterCall(job.call, original));
    const result = replacement === undefined ? original : toToolResult(replacement);
    this.#finish(job, result.isError ? 'error' : 'ok', result);
  }

  #finish(job: Job, outcome: CallOutcome, result: CallToolResult): void {
    if (job.finished) return;
    const { options, limits, conversation, toolset, repeats } = this.#setting;
    const { made, call, target, started } = job;
    const { text: whole, images } = readResult(result, {
      maxImageBytes: limits.maxImageBytes,
      preferStructured: options.preferStructured,
    });
    const duration = started === undefined ? 0 : performance.now() - started;
    const fits = ('tool' in target && target.tool.pages) || whole.length <= charsThatFit(whole, this.#room);
    let text = fits ? whole : page(whole, 0, this.#room, { tool: toolset.pagingName, callId: made.id });
    const note = repeats.record(made, whole, images, outcome === 'ok' ? duration : undefined);
    if (note) text += `\n${note}`;

    job.finished = true;
    this.#unfinished--;
    const content = [textPart(text), ...images];
    conversation.add({
      message: { role: 'tool', callId: made.id, name: made.name, content, isError: outcome !== 'ok' },
      whole: fits ? undefined : whole,
    });
    this.#emit({ type: 'result', call, outcome, result, text, duration });
  }
}
