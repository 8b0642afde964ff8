import { getJson } from './services.js';
import { findState, folded, type UsState } from './us-states.js';

export interface Point {
  latitude: number;
  longitude: number;
}

interface Match extends Point {
  name: string;
  admin1?: string;
  admin2?: string;
  country?: string;
  country_code?: string;
  population?: number;
}

export interface Place extends Point {
  label: string;
  /** Other places of this name, so that a wrong pick can be noticed. */
  others: string[];
}

const CHINESE = /\p{Script=Han}/u;
const CHINESE_SUFFIX = /(?<=..)(省|市|县|区|州)$/;
/** Alone, these more often mean a city or a country than the state. */
const NOT_ONLY_STATES = /^(newyork|纽约|washington|华盛顿|georgia|[a-z]{2})$/;
const COUNTRY_CODES: Record<string, string> = { usa: 'us', america: 'us', unitedstatesofamerica: 'us', uk: 'gb' };

const COUNTRY_NAMES = ['en', 'zh'].map((language) => new Intl.DisplayNames(language, { type: 'region' }));
const MAX_READINGS = 4;

const labelOf = ({ name, admin1, country }: Match): string =>
  [...new Set([name, admin1, country])].filter(Boolean).join(', ');

async function search(name: string, signal: AbortSignal): Promise<Match[]> {
  const language = CHINESE.test(name) ? 'zh' : 'en';
  const ask = async (spelling: string): Promise<Match[]> => {
    const query = { name: spelling, count: '100', language };
    const { results = [] } = await getJson<{ results?: Match[] }>('geocoding', '/v1/search', query, signal);
    return results.filter(({ latitude, longitude }) => Number.isFinite(latitude) && Number.isFinite(longitude));
  };
  if (language === 'en') return ask(name);
  // The index has some cities only with 市 and others only without: 北京 alone finds two villages.
  const found = await Promise.all([name, /..市$/.test(name) ? name.slice(0, -1) : `${name}市`].map(ask));
  return found.flat().sort((a, b) => (b.population ?? 0) - (a.population ?? 0));
}

function isInState({ name, admin1, country_code }: Match, { code }: UsState): boolean {
  if (country_code === 'US') return findState(admin1 ?? name)?.code === code;
  return country_code === code && /^(PR|VI|GU|AS|MP)$/.test(code);
}

function isIn(match: Match, region: string): boolean {
  const plain = (text = ''): string => folded(text.replace(/^the /i, '')).replace(CHINESE_SUFFIX, '');
  const state = findState(region);
  const wanted = COUNTRY_CODES[plain(region)] ?? plain(region);
  const { admin1, admin2, country, country_code: code = '' } = match;
  const countries = /^[A-Z]{2}$/.test(code) ? COUNTRY_NAMES.map((names) => names.of(code)) : [];
  const own = [admin1, admin2, country, code, ...countries].map(plain);
  return own.includes(wanted) || (state !== undefined && isInState(match, state));
}

/** The search knows towns better than states, and has villages called Hawaii in other countries. */
async function searchState(state: UsState, signal: AbortSignal): Promise<Match[]> {
  const within = async (name: string): Promise<Match[]> =>
    (await search(name, signal)).filter((match) => isInState(match, state));
  const itself = (await within(state.name)).filter(({ name }) => folded(name) === folded(state.name));
  return (itself.length > 0 ? itself : await within(state.capital)).slice(0, 1);
}

/** Ways to read text without commas as a town and its regions: "Austin TX", "浙江省杭州市西湖区", "中国北京". */
function readingsOf(text: string): string[][] {
  if (!CHINESE.test(text)) {
    const words = text.split(/\s+/);
    return words
      .slice(1)
      .map((_word, index) => [words.slice(0, -index - 1).join(' '), words.slice(-index - 1).join(' ')]);
  }
  const marked = text.split(/\s+|(?<=^中国|..省|..自治区|..市)(?=..)/).reverse();
  const [last = '', ...outer] = marked;
  // Most provinces and countries have two or three characters.
  const cuts = [2, 3].filter((at) => last.length >= at + 2).map((at) => [last.slice(at), last.slice(0, at), ...outer]);
  return outer.length > 0 ? [marked, ...cuts] : cuts;
}

/** The matches that lie in every region, and all matches. */
async function lookUp([name = '', ...regions]: string[], signal: AbortSignal): Promise<[Match[], Match[]]> {
  const inRegions = (matches: Match[]): Match[] =>
    matches.filter((match) => regions.every((region) => isIn(match, region)));
  const state = NOT_ONLY_STATES.test(folded(name)) ? undefined : findState(name);
  let all = state ? inRegions(await searchState(state, signal)) : [];
  if (all.length === 0 && (!state || regions.length > 0)) all = await search(name, signal);
  return [inRegions(all), all];
}

/** Finds "Paris", "Paris, Texas", "杭州" or "浙江省杭州市". Throws rather than settle for a place in another region. */
export async function findPlace(text: string, signal: AbortSignal): Promise<Place> {
  const [name, ...regions] = text
    .normalize('NFKC')
    .split(',')
    .map((part) => part.trim())
    .filter(Boolean);
  if (!name) throw new Error('The place is blank.');

  let elsewhere = '';
  for (const reading of [[name], ...readingsOf(name)].slice(0, MAX_READINGS)) {
    const [[best, ...rest], all] = await lookUp([...reading, ...regions], signal);
    if (best) {
      const namesakes = rest.filter((match) => folded(match.name) === folded(best.name)).map(labelOf);
      const others = [...new Set(namesakes)].filter((label) => label !== labelOf(best)).slice(0, 3);
      return { latitude: best.latitude, longitude: best.longitude, label: labelOf(best), others };
    }
    if (all.length > 0) elsewhere ||= ` Elsewhere there are: ${all.slice(0, 5).map(labelOf).join('; ')}.`;
  }
  throw new Error(
    `No place "${text}" was found.${elsewhere} Try its English name, a larger town nearby, or coordinates.`,
  );
}
