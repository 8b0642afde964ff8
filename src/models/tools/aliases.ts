const PORTABLE_NAME = /^[A-Za-z_][\w-]{0,63}$/;
const PORTABLE_CALL_ID = /^[\w-]{1,40}$/;
const HASH_LENGTH = 8;

function digest(text: string, length: number): string {
  // As UTF-16, since UTF-8 would make all lone surrogates alike.
  return process.getBuiltinModule('node:crypto').hash('sha256', Buffer.from(text, 'utf16le')).slice(0, length);
}

/** Up to 64 letters, digits and `_`: what can be read of the text, and a hash of the whole. */
export function aliasFor(text: string, isTaken: (alias: string) => boolean = () => false): string {
  const readable = text.replace(/[^A-Za-z0-9]+/g, '_').replace(/^_|_$/g, '');
  // The start names the server and the end the tool, so a long name loses its middle.
  const short = readable.length > 54 ? `${readable.slice(0, 18)}_${readable.slice(-35)}` : readable;
  const stem = /^[A-Za-z]/.test(short) ? short : `n${short}`;
  for (let attempt = 0; ; attempt++) {
    const alias = `${stem}_${digest(`${attempt}:${text}`, HASH_LENGTH)}`;
    if (!isTaken(alias)) return alias;
  }
}

export const isPortableName = (name: string): boolean => PORTABLE_NAME.test(name);

/** A call id that every provider accepts. */
export const portableCallId = (id: string): string => (PORTABLE_CALL_ID.test(id) ? id : `call_${digest(id, 24)}`);
