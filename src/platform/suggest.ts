import { distance } from 'fastest-levenshtein';

/** " Did you mean "x"?" for the nearest candidate, or nothing if none is near. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const typed = word.slice(0, 200).toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const lower = candidate.toLowerCase();
    const apart = Math.min(distance(typed, lower), typed.length > 2 && lower.includes(typed) ? 2 : Infinity);
    if (apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best === undefined ? '' : ` Did you mean "${best}"?`;
}
