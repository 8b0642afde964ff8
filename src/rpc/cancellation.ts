type Listener = (reason: unknown) => void;

/** An `AbortController` costs more than a whole call, so this makes one only if `signal` is read. */
export class Cancellation {
  cancelled = false;
  reason: unknown;
  #controller: AbortController | undefined;
  #listeners: Listener[] | undefined;

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.cancelled) this.#controller.abort(this.reason);
    return this.#controller.signal;
  }

  /** Runs at once if already cancelled. */
  onCancel(listener: Listener): void {
    if (this.cancelled) listener(this.reason);
    else if (this.#listeners) this.#listeners.push(listener);
    else this.#listeners = [listener];
  }

  cancel(reason: unknown = new DOMException('The request was cancelled', 'AbortError')): void {
    if (this.cancelled) return;
    this.cancelled = true;
    this.reason = reason;
    this.#controller?.abort(reason);
    for (const listener of this.#listeners ?? []) listener(reason);
    this.#listeners = undefined;
  }
}
