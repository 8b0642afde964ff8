// Makes a caller's request into a job for its server.
import type { Client } from '../client/client.js';
import { linkErrorOf, linksIn } from '../legacy/links.js';
import { isObject } from '../platform/json.js';
import { META_CLIENT_CAPABILITIES, TASKS_EXTENSION } from '../protocol/constants.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { InputRequest, Params, Result } from '../protocol/types.js';
import { capabilitiesOf, requireAnswerable } from '../server/requests.js';
import type { Job } from './job.js';
import type { ParkedCall } from './parked-call.js';
import type { Pool } from './pool.js';
import type { Visit } from './visit.js';

export function jobFor(visit: Visit, params: Params, party: object): Job {
  const { exchange, subject, request } = visit;
  const job: Job = {
    party,
    subject,
    profile: 0,
    kind: request.method === 'tools/call' ? `tool ${params.name}` : request.method,
    cancellation: exchange,
    send: (client) => client.send(request.method, params, job),
    onprogress: (progress) => visit.progress(progress),
    onNotification: (method, news) => visit.notify(method, news),
    onInput: (question) => {
      job.refused = question;
      throw new McpError(ErrorCode.MethodNotFound, `The caller cannot answer ${question.method}.`);
    },
    referee: undefined,
    links: undefined,
  };
  return job;
}

/**
 * An older server's outcome as this caller should get it. If the call failed after a question that the caller cannot
 * answer, that says which capability it lacks. A caller of the same era gets an error with links as it was sent.
 */
export async function outcomeFor({ request, exchange }: Visit, job: Job, call: Promise<Result>): Promise<Result> {
  const explain = (): void => {
    if (job.refused) requireAnswerable(request.params, { params: {}, ...job.refused } as InputRequest);
  };
  const result = await call.catch((error: unknown) => {
    if (error instanceof McpError) explain();
    throw error;
  });
  if (result.isError) explain();
  const withLinks = linkErrorOf(result);
  if (!withLinks) return result;
  for (const link of linksIn(withLinks) ?? []) job.links?.add(link, exchange.session);
  if (exchange.session) throw withLinks;
  return result;
}

export function runParked(parked: ParkedCall, pool: Pool, job: Job): Promise<Result> {
  const { visit } = parked;
  job.profile = visit.profile;
  job.cancellation = parked.cancellation;
  job.onprogress = (progress) => parked.visit.progress(progress);
  job.onNotification = (method, params) => parked.visit.notify(method, params);
  job.onInput = (question, signal) => {
    if (question.method === 'roots/list') job.gaveRoots = true;
    job.links?.add(question.params, visit.exchange.session);
    return parked.ask(question, signal).catch((error) => {
      if (error instanceof McpError && error.code === ErrorCode.MissingClientCapability) job.refused = question;
      throw error;
    });
  };
  return parked.begin(outcomeFor(visit, job, pool.run(job)));
}

export function needsTasks(error: unknown): boolean {
  if (!(error instanceof McpError) || error.code !== ErrorCode.MissingClientCapability) return false;
  const needed = isObject(error.data) && error.data.requiredCapabilities;
  return isObject(needed) && isObject(needed.extensions) && TASKS_EXTENSION in needed.extensions;
}

/** A handshake-era caller cannot take a task, so the gateway takes it, and hands on the questions and the result. */
export function followingTask(visit: Visit, params: Params, party: object): Job {
  const declared = capabilitiesOf(params);
  const capabilities = { ...declared, extensions: { ...declared.extensions, [TASKS_EXTENSION]: {} } };
  const sent = { ...params, _meta: { ...params._meta, [META_CLIENT_CAPABILITIES]: capabilities } };
  const job = jobFor(visit, sent, party);
  job.send = (client: Client) => client.request(visit.request.method, sent, job);
  return job;
}
