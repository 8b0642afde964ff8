// Finds the server that a request is for, and what that server calls the thing asked for.
import type { Topic } from '../hub/lists.js';
import { CALL_TOOL, FIND_TOOLS, findTools, unwrapCall } from '../hub/search-tools.js';
import type { HubTool } from '../hub/types.js';
import { UsageError } from '../platform/errors.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { Params, Result } from '../protocol/types.js';
import { invalidParams, objectParam, quoted, stringParam } from '../server/requests.js';
import type { Calls, Destination, RoundState } from './calls.js';
import type { Fleet } from './fleet.js';
import type { Upstream } from './upstream.js';
import type { Address } from './uri-space.js';
import type { View } from './view.js';
import type { Visit } from './visit.js';

/** Any other method belongs to an extension. Of these, those that are not served above belong to an older revision. */
const STANDARD =
  /^(initialize$|ping$|(completion|elicitation|logging|notifications|prompts|resources|roots|sampling|server|subscriptions|tasks|tools)\/)/;

const textResult = (text: string): Result => ({ resultType: 'complete', content: [{ type: 'text', text }] });

export class Router {
  readonly #fleet: Fleet;
  readonly #calls: Calls;
  readonly #search: boolean;

  constructor(fleet: Fleet, calls: Calls, search: boolean) {
    this.#fleet = fleet;
    this.#calls = calls;
    this.#search = search;
  }

  route(visit: Visit, round?: RoundState): Promise<Result> {
    const { method, params } = visit.request;
    const held = round && this.#calls.heldDestination(visit, round);
    if (held) return this.#deliver(visit, held);
    switch (method) {
      case 'tools/call': {
        const name = stringParam(params, 'name');
        if (this.#search && (name === FIND_TOOLS.name || name === CALL_TOOL.name))
          return this.#searchTool(visit, name, round);
        const tool = this.findTool(name, visit);
        return tool ? this.#callTool(visit, tool, params, round) : this.#callUnlisted(visit, name, round);
      }
      case 'prompts/get':
        return this.#prompt(visit, stringParam(params, 'name'), (name) => ({ ...params, name }), round);
      case 'resources/read':
        return this.#read(visit, stringParam(params, 'uri'), round);
      case 'completion/complete':
        return this.#complete(visit, objectParam(params, 'ref'));
      default: {
        const open = !STANDARD.test(method) && this.#wideOpen(visit);
        if (open) return this.#send(visit, open.name, params);
        throw new McpError(ErrorCode.MethodNotFound, `There is no method ${quoted(method)}.`);
      }
    }
  }

  /** A hidden tool is one that does not exist. */
  findTool(name: string, caller: Pick<Visit, 'subject' | 'profile' | 'policy'>): HubTool | undefined {
    const tool = this.#fleet.viewFor(caller).catalog.tools.get(name);
    return tool && caller.policy.allowsTool(tool) ? tool : undefined;
  }

  /** The only server, if nothing of it is hidden from this caller. It may judge for itself what it has. */
  #wideOpen({ policy }: Visit): Upstream | undefined {
    const { only } = this.#fleet;
    const { includeTools, excludeTools } = only?.server.settings ?? {};
    return policy.restricted || includeTools || excludeTools ? undefined : only;
  }

  /** Looks in the lists as they were, and failing that, as they are now. */
  async #find<Found>(visit: Visit, topic: Topic, look: (view: View) => Found | undefined): Promise<Found | undefined> {
    return look(this.#fleet.viewFor(visit)) ?? look(await this.#fleet.currentView(visit, topic));
  }

  #send(visit: Visit, server: string, params: Params, round?: RoundState): Promise<Result> {
    const upstream = this.#fleet.get(server);
    if (!upstream) throw invalidParams(`The server ${server} has just been removed.`);
    return this.#deliver(visit, { upstream, params, round });
  }

  #deliver(visit: Visit, destination: Destination): Promise<Result> {
    const server = destination.upstream.name;
    visit.server = server;
    const sending = this.#calls.send(visit, destination);
    const reads = visit.request.method === 'resources/read';
    if (this.#fleet.only && !reads) return sending;
    return sending.then((result) => {
      this.#fleet.viewFor(visit).uris.translate(server, result);
      if (!reads || result.resultType !== 'complete') return result;
      // Behind a token, a shared cache would go round the allow-lists.
      const cacheScope = (!visit.exchange.identity && result.cacheScope) || 'private';
      return { ...result, ttlMs: result.ttlMs ?? 0, cacheScope };
    });
  }

  #callTool(visit: Visit, tool: HubTool, params: Params, round?: RoundState): Promise<Result> {
    const unchanged = params.name === tool.name && params.arguments;
    visit.target = tool.name;
    return this.#send(
      visit,
      tool.server,
      unchanged ? params : { ...params, name: tool.name, arguments: params.arguments ?? {} },
      round,
    );
  }

  async #callUnlisted(visit: Visit, name: string, round?: RoundState): Promise<Result> {
    const { params } = visit.request;
    const open = this.#wideOpen(visit);
    if (open) return this.#send(visit, open.name, params, round);
    const tool = await this.#find(visit, 'tools', () => this.findTool(name, visit));
    if (tool) return this.#callTool(visit, tool, params, round);
    throw invalidParams(`There is no tool ${quoted(name)}.`);
  }

  async #searchTool(visit: Visit, name: string, round?: RoundState): Promise<Result> {
    const { request, policy } = visit;
    const args = objectParam(request.params, 'arguments');
    try {
      if (name === FIND_TOOLS.name) {
        visit.target = name;
        const view = await this.#fleet.currentView(visit, 'tools');
        return textResult((await findTools(view, args, policy.allowsTool)).text);
      }
      const unwrap = async (view: View): Promise<ReturnType<typeof unwrapCall>> =>
        unwrapCall(view, args, policy.allowsTool);
      const { tool, arguments: inner } = await unwrap(this.#fleet.viewFor(visit)).catch(() =>
        this.#fleet.currentView(visit, 'tools').then(unwrap),
      );
      return this.#callTool(visit, tool, { ...request.params, arguments: inner }, round);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return { ...textResult(error.message), isError: true };
    }
  }

  async #prompt(visit: Visit, name: string, paramsFor: (name: string) => Params, round?: RoundState): Promise<Result> {
    const prompt = await this.#find(visit, 'prompts', ({ catalog }) => catalog.prompts.get(name));
    const server = prompt?.server ?? this.#fleet.only?.name;
    if (server === undefined || !visit.policy.allowsServer(server))
      throw invalidParams(`There is no prompt ${quoted(name)}.`);
    visit.target = prompt?.name;
    return this.#send(visit, server, paramsFor(prompt?.name ?? name), round);
  }

  async #address(visit: Visit, uri: string): Promise<Address> {
    const address = await this.#find(visit, 'resources', ({ uris }) => uris.resolve(uri));
    if (address && visit.policy.allowsServer(address.server)) return address;
    const { uris } = this.#fleet.viewFor(visit);
    const meanings = uris.meanings(uri, (server) => visit.policy.allowsServer(server));
    const hint = meanings.length > 0 ? ` Name its server: ${meanings.map(quoted).join(' or ')}.` : '';
    throw invalidParams(`There is no resource ${quoted(uri)}.${hint}`, { uri });
  }

  async #read(visit: Visit, wanted: string, round?: RoundState): Promise<Result> {
    const { server, uri } = await this.#address(visit, wanted);
    // Any other URI may hold a template's arguments.
    if (this.#fleet.viewFor(visit).uris.isListed(uri)) visit.target = uri;
    return this.#send(visit, server, { ...visit.request.params, uri }, round);
  }

  async #complete(visit: Visit, ref: Params): Promise<Result> {
    const { params } = visit.request;
    try {
      if (ref.type === 'ref/prompt') {
        return await this.#prompt(visit, stringParam(ref, 'name'), (name) => ({ ...params, ref: { ...ref, name } }));
      }
      const { server, uri } = await this.#address(visit, stringParam(ref, 'uri'));
      return await this.#send(visit, server, { ...params, ref: { ...ref, uri } });
    } catch (error) {
      // Among several servers, completion is declared for all of them.
      if (this.#fleet.only || !(error instanceof McpError) || error.code !== ErrorCode.MethodNotFound) throw error;
      return { resultType: 'complete', completion: { values: [] } };
    }
  }
}
