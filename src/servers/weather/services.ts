// Reaching the three weather services.
import { messageOf } from '../../platform/errors.js';
import { httpRequest, readBody, shownUrl } from '../../platform/http.js';
import { isObject } from '../../platform/json.js';
import { VERSION } from '../../platform/version.js';

const DEFAULT_TIMEOUT = 15_000;
const MAX_RESPONSE_BYTES = 32 * 2 ** 20;
const RETRY_DELAY = 300;

const SERVICES = {
  nws: { label: 'The National Weather Service', variable: 'NWS_BASE_URL', host: 'api.weather.gov' },
  forecast: { label: 'Open-Meteo', variable: 'OPEN_METEO_BASE_URL', host: 'api.open-meteo.com' },
  geocoding: {
    label: "Open-Meteo's place search",
    variable: 'OPEN_METEO_GEOCODING_URL',
    host: 'geocoding-api.open-meteo.com',
  },
};

export class ServiceError extends Error {
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

function urlOf(service: keyof typeof SERVICES, path: string, query: Record<string, string>): URL {
  const { variable, host } = SERVICES[service];
  const key = service === 'nws' ? undefined : process.env.OPEN_METEO_API_KEY;
  const base = process.env[variable] || `https://${key ? 'customer-' : ''}${host}`;
  if (!/^https?:\/\//i.test(base) || !URL.canParse(base)) throw new Error(`${variable} must be an http or https URL.`);
  const url = new URL(
    base.replace(/(\/v1)?\/*$/, (_all, version = '') => (path.startsWith('/v1/') ? '' : version)) + path,
  );
  url.search = String(new URLSearchParams({ ...query, ...(key && { apikey: key }) }));
  return url;
}

async function getOnce(label: string, url: URL, signal: AbortSignal): Promise<object> {
  const timeout = Number(process.env.WEATHER_TIMEOUT) || DEFAULT_TIMEOUT;
  const deadline = AbortSignal.timeout(timeout);
  let status: number | undefined;
  let body: unknown;
  try {
    const headers = { accept: 'application/geo+json, application/json', 'user-agent': `tooldock-weather/${VERSION}` };
    const response = await httpRequest(url, { headers, signal: AbortSignal.any([signal, deadline]) });
    status = response.statusCode;
    body = JSON.parse(String(await readBody(response, MAX_RESPONSE_BYTES)));
  } catch (error) {
    signal.throwIfAborted();
    if (deadline.aborted)
      throw new ServiceError(`${label} did not answer in ${timeout} ms (setting: WEATHER_TIMEOUT).`);
    if (!(error instanceof SyntaxError)) throw new ServiceError(`${label} is not available. ${messageOf(error)}`);
  }
  if (!isObject(body)) throw new ServiceError(`${label} answered ${status} with no data at ${shownUrl(url)}.`, status);
  if (status === 200) return body;
  throw new ServiceError(
    `${label} answered ${status}: ${body.detail ?? body.reason ?? body.title ?? 'no reason given'}`,
    status,
  );
}

/** Tries twice if the service itself fails, as the National Weather Service often does for a moment. */
export async function getJson<Body>(
  service: keyof typeof SERVICES,
  path: string,
  query: Record<string, string>,
  signal: AbortSignal,
): Promise<Body> {
  const attempt = (): Promise<Body> =>
    getOnce(SERVICES[service].label, urlOf(service, path, query), signal) as Promise<Body>;
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof ServiceError) || (error.status ?? 0) < 500) throw error;
    await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY));
    return attempt();
  }
}
