// Reading a request, and refusing one.
import { isObject, type JsonObject } from '../platform/json.js';
import { META_CLIENT_CAPABILITIES, TASKS_EXTENSION } from '../protocol/constants.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { ClientCapabilities, InputRequest, Params } from '../protocol/types.js';

export const invalidParams = (reason: string, data?: unknown): McpError =>
  new McpError(ErrorCode.InvalidParams, reason, data);

/** A caller's word, cut to fit in a message. */
export const quoted = (word: string): string => JSON.stringify(word.length > 200 ? `${word.slice(0, 200)}…` : word);

export function stringParam(params: JsonObject, name: string): string {
  const value = params[name];
  if (typeof value !== 'string') throw invalidParams(`"${name}" must be a string.`);
  return value;
}

/** Absent and null both mean empty. */
export function objectParam(params: JsonObject, name: string): JsonObject {
  const value = params[name] ?? {};
  if (!isObject(value)) throw invalidParams(`"${name}" must be an object.`);
  return value;
}

export function capabilitiesOf(params: Params): ClientCapabilities {
  return params._meta?.[META_CLIENT_CAPABILITIES] ?? {};
}

function missingCapability(what: string, requiredCapabilities: ClientCapabilities): McpError {
  const reason = `This needs a client that supports ${what}.`;
  return new McpError(ErrorCode.MissingClientCapability, reason, { requiredCapabilities });
}

export function supportsTasks(params: Params): boolean {
  return Boolean(capabilitiesOf(params).extensions?.[TASKS_EXTENSION]);
}

export function requireTasks(params: Params): void {
  if (!supportsTasks(params)) throw missingCapability('tasks', { extensions: { [TASKS_EXTENSION]: {} } });
}

/** Throws unless the caller declared that it can answer this question. */
export function requireAnswerable(params: Params, question: InputRequest): void {
  const { elicitation, sampling, roots } = capabilitiesOf(params);
  if (question.method === 'roots/list') {
    if (!roots) throw missingCapability('roots', { roots: {} });
  } else if (question.method === 'sampling/createMessage') {
    if (!sampling) throw missingCapability('sampling', { sampling: {} });
    if ((question.params.tools || question.params.toolChoice) && !sampling.tools) {
      throw missingCapability('sampling with tools', { sampling: { tools: {} } });
    }
  } else if (question.params.mode === 'url') {
    if (!elicitation?.url) throw missingCapability('URL elicitation', { elicitation: { url: {} } });
  } else if (!elicitation || (elicitation.url && !elicitation.form)) {
    throw missingCapability('form elicitation', { elicitation: { form: {} } });
  }
}
