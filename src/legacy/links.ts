// URL elicitation in the handshake era, where a call can fail with links, and a server says when one was visited.
import { isObject } from '../platform/json.js';
import type { McpError } from '../protocol/errors.js';
import type { Result } from '../protocol/types.js';

const LINKS_REQUIRED = -32042;
const ORIGINAL = Symbol('the error that asked for links');

export const LINK_VISITED = 'notifications/elicitation/complete';

type LinkQuestions = Result & { [ORIGINAL]?: McpError };

/** The links that this error asks the user to visit, if it is of that kind. */
export function linksIn({ code, data }: McpError): unknown[] | undefined {
  return code === LINKS_REQUIRED && isObject(data) && Array.isArray(data.elicitations) ? data.elicitations : undefined;
}

/** The 2026-07-28 form of an error with links. */
export function askForLinks(links: unknown[], error: McpError): Result {
  const requests = links.map((params, index) => [`url-${index}`, { method: 'elicitation/create', params }]);
  const result: LinkQuestions = { resultType: 'input_required', inputRequests: Object.fromEntries(requests) };
  result[ORIGINAL] = error;
  return result;
}

/** Undoes `askForLinks`, for a client of the same era. It sends the call again itself, once the links were visited. */
export const linkErrorOf = (result: LinkQuestions): McpError | undefined => result[ORIGINAL];
