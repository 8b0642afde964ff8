import { HttpReply } from '../../rpc/http-reply.js';
import type { Upload } from './upload.js';

/** One HTTP request and its reply: all that differs between node:http and a fetch runtime. */
export abstract class IncomingCall extends HttpReply {
  abstract get secure(): boolean;
  /** Feeds the body to `upload`, and then either ends it or discards it. */
  abstract readBody(upload: Upload): void;
}
