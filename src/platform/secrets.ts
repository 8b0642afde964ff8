const SECRET_NAME = /key|token|secret|pass|auth|credential|cookie|dsn|ur[il]$|(^|_)(pat|ak|sk)$/i;
/** Shorter values would match ordinary words. */
const SHORTEST_SECRET = 4;

/** The values whose names suggest a secret. */
export function secretValues(variables: Record<string, string> = {}): string[] {
  return Object.entries(variables).flatMap(([name, value]) => (SECRET_NAME.test(name) ? [value] : []));
}

export const MASK = '[secret]';

export function maskSecrets(text: string, secrets: readonly string[]): string {
  let masked = text;
  for (const secret of secrets) if (secret.length >= SHORTEST_SECRET) masked = masked.replaceAll(secret, MASK);
  return masked;
}
