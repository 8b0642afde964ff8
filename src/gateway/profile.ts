// A handshake-era server learns once what its client can answer. Callers with one profile can share such a process.
import type { ClientCapabilities } from '../protocol/types.js';

/** A set of the bits below. 0 is a caller that cannot answer. */
export type Profile = number;

const FORM = 1;
const LINK = 2;
const SAMPLING = 4;
const SAMPLING_TOOLS = 8;
const SAMPLING_CONTEXT = 16;
export const ROOTS = 32;
export const EVERY_QUESTION: Profile = 63;

export function profileOf({ elicitation, sampling, roots }: ClientCapabilities): Profile {
  return (
    (elicitation && (elicitation.form || !elicitation.url) ? FORM : 0) |
    (elicitation?.url ? LINK : 0) |
    (sampling ? SAMPLING : 0) |
    (sampling?.tools ? SAMPLING_TOOLS : 0) |
    (sampling?.context ? SAMPLING_CONTEXT : 0) |
    (roots ? ROOTS : 0)
  );
}

export function capabilitiesFor(profile: Profile): ClientCapabilities {
  const part = (bits: number, name: string, value: object = {}): object => (profile & bits ? { [name]: value } : {});
  return {
    ...part(FORM | LINK, 'elicitation', { ...part(FORM, 'form'), ...part(LINK, 'url') }),
    ...part(SAMPLING, 'sampling', { ...part(SAMPLING_TOOLS, 'tools'), ...part(SAMPLING_CONTEXT, 'context') }),
    ...part(ROOTS, 'roots', { listChanged: true }),
  };
}
