export type ModelErrorKind =
  'auth' | 'quota' | 'rate-limit' | 'overflow' | 'bad-request' | 'unavailable' | 'bad-stream';

/** A model request failed for good. `overflow` means that the conversation no longer fits. */
export class ModelError extends Error {
  override name = 'ModelError';
  readonly kind: ModelErrorKind;
  readonly status: number | undefined;

  constructor(kind: ModelErrorKind, message: string, details: { status?: number; cause?: unknown } = {}) {
    super(message, 'cause' in details ? { cause: details.cause } : undefined);
    this.kind = kind;
    this.status = details.status;
  }
}
