import { HttpReply } from '../../rpc/http-reply.js';

export interface BodyListener {
  /** `body` is undefined if it is past the limit. */
  onBody(call: IncomingCall, body: Buffer | undefined): void;
}

/** One HTTP request and its reply: all that differs between node:http and a fetch runtime. */
export abstract class IncomingCall extends HttpReply {
  abstract get secure(): boolean;
  abstract readBody(maxBytes: number, listener: BodyListener): void;
}
