// What handlers written for the official SDK use, expressed with our own context.
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { isObject, type JsonObject } from '../platform/json.js';
import type {
  CreateMessageRequestParams,
  CreateMessageResult,
  ElicitRequestParams,
  ElicitResult,
  InputRequest,
  InputRequests,
  LoggingLevel,
  Params,
  RequestId,
  Result,
} from '../protocol/types.js';
import { compileSchema, type Schema } from '../schema/index.js';
import type { Call } from './call.js';
import type { Context } from './context.js';

interface Message {
  method: string;
  params?: JsonObject;
}

export interface AuthInfo {
  token: string;
  clientId: string;
  scopes: string[];
  extra?: JsonObject;
}

export interface SdkRequest {
  id: RequestId;
  method: string;
  _meta: Context['_meta'];
  signal: AbortSignal;
  inputResponses: JsonObject | undefined;
  /** What the handler returned as `requestState` in the last round, verified. */
  requestState(): string | undefined;
  notify(notification: Message): Promise<void>;
  send(request: Message): Promise<Result>;
  log(level: LoggingLevel, data: unknown, logger?: string): Promise<void>;
  elicitInput(params: ElicitRequestParams): Promise<ElicitResult>;
  requestSampling(params: CreateMessageRequestParams): Promise<CreateMessageResult>;
}

export abstract class SdkContext {
  readonly #call: Call;

  constructor(call: Call) {
    this.#call = call;
  }

  get authInfo(): AuthInfo | undefined {
    const { identity, header } = this.#call.exchange;
    if (!identity) return undefined;
    const { subject, scopes, claims } = identity;
    const token = header?.('authorization')?.replace(/^bearer +/i, '') ?? '';
    return { token, clientId: String(claims?.client_id ?? subject), scopes, extra: claims };
  }

  /** Headers can be read by name, but not listed. */
  get requestInfo(): { headers: Record<string, string | undefined> } | undefined {
    const { header } = this.#call.exchange;
    return header && { headers: new Proxy({}, { get: (_target, name) => header(String(name).toLowerCase()) }) };
  }

  get http(): { authInfo?: AuthInfo; req: { headers: Pick<Headers, 'get'> } } | undefined {
    const { header } = this.#call.exchange;
    return (
      header && { authInfo: this.authInfo, req: { headers: { get: (name) => header(name.toLowerCase()) ?? null } } }
    );
  }

  get sendNotification(): SdkRequest['notify'] {
    return async ({ method, params = {} }) => {
      const { log, notify } = this as unknown as Context;
      if (method === 'notifications/message') log(params.level as LoggingLevel, params.data, params.logger as string);
      else if (method !== 'notifications/progress' || params.progressToken != null) notify(method, params);
    };
  }

  get sendRequest(): (request: Message, resultSchema?: unknown) => Promise<Result> {
    return async ({ method, params = {} }) => {
      const interaction = await this.#call.interact();
      if (method === 'elicitation/create') return interaction.elicit(params);
      if (method === 'sampling/createMessage') return interaction.sample(params as CreateMessageRequestParams);
      if (method === 'roots/list') return { roots: await interaction.roots() };
      throw new TypeError(`A server can ask for elicitation, sampling and roots, but cannot send ${method}.`);
    };
  }

  get mcpReq(): SdkRequest {
    const context = this as unknown as Context;
    const { request, interaction } = this.#call;
    return {
      id: request.id,
      method: request.method,
      _meta: context._meta,
      get signal() {
        return context.signal;
      },
      inputResponses: request.params.inputResponses as JsonObject | undefined,
      requestState: () => interaction?.handlerState,
      notify: this.sendNotification,
      send: this.sendRequest,
      log: async (level, data, logger) => context.log(level, data, logger),
      elicitInput: context.elicit as SdkRequest['elicitInput'],
      requestSampling: context.sample,
    };
  }
}

/** Decides, as in the official SDK, whether a request needs scopes that the caller lacks. */
export type ScopeChallenge = (call: {
  request: { method: string; params: Params };
  authInfo?: AuthInfo;
}) => { scopes: readonly string[] } | undefined | Promise<{ scopes: readonly string[] } | undefined>;

/** Builds the result with which a handler asks by hand. `context.elicit` does the same in one line. */
export const inputRequired = Object.assign(
  (spec: { inputRequests?: InputRequests; requestState?: string }): Result => ({
    resultType: 'input_required',
    ...spec,
  }),
  {
    elicit: (form: { message: string; requestedSchema: Schema }): InputRequest => {
      const params = { mode: 'form', ...form, requestedSchema: compileSchema(form.requestedSchema).jsonSchema };
      return { method: 'elicitation/create', params } as InputRequest;
    },
    elicitUrl: (visit: { message: string; url: string }): InputRequest =>
      ({ method: 'elicitation/create', params: { ...visit, mode: 'url' } }) as InputRequest,
    createMessage: (params: CreateMessageRequestParams): InputRequest => ({ method: 'sampling/createMessage', params }),
    listRoots: (): InputRequest => ({ method: 'roots/list' }),
  },
);

/** The content of an accepted form among `inputResponses`, if it is there and fits the Standard Schema. */
export function acceptedContent<Content = JsonObject>(
  responses: JsonObject | undefined,
  key: string,
  schema?: StandardSchemaV1<unknown, Content>,
): Content | undefined {
  const response = responses?.[key];
  if (!isObject(response) || response.action !== 'accept' || !isObject(response.content)) return undefined;
  if (!schema) return response.content as Content;
  const verdict = schema['~standard'].validate(response.content);
  if (verdict instanceof Promise) throw new TypeError('acceptedContent needs a schema that validates synchronously.');
  return verdict.issues ? undefined : verdict.value;
}
