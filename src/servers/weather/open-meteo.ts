import type { Point } from './places.js';
import { getJson, ServiceError } from './services.js';

const CURRENT = ['weather_code', 'temperature_2m', 'relative_humidity_2m', 'wind_speed_10m'] as const;
const DAILY = ['weather_code', 'temperature_2m_min', 'temperature_2m_max', 'precipitation_probability_max'] as const;

type Reading = number | null | undefined;
interface Forecast {
  timezone?: string;
  current?: Partial<Record<(typeof CURRENT)[number], Reading>>;
  daily?: Partial<Record<(typeof DAILY)[number], Reading[]>> & { time?: string[] };
}

/** WMO weather codes. */
const CONDITIONS: Record<number, string> = {
  0: 'clear',
  1: 'mainly clear',
  2: 'partly cloudy',
  3: 'overcast',
  45: 'fog',
  48: 'freezing fog',
  51: 'light drizzle',
  53: 'drizzle',
  55: 'dense drizzle',
  56: 'light freezing drizzle',
  57: 'freezing drizzle',
  61: 'light rain',
  63: 'rain',
  65: 'heavy rain',
  66: 'light freezing rain',
  67: 'heavy freezing rain',
  71: 'light snow',
  73: 'snow',
  75: 'heavy snow',
  77: 'snow grains',
  80: 'light showers',
  81: 'showers',
  82: 'violent showers',
  85: 'light snow showers',
  86: 'heavy snow showers',
  95: 'thunderstorm',
  96: 'thunderstorm with hail',
  99: 'thunderstorm with heavy hail',
};

const celsius = (degrees: number): string => `${degrees}°C (${Math.round(degrees * 1.8 + 32)}°F)`;

/** Leaves out the readings that are missing. */
function describe(code: Reading, ...readings: [Reading, (value: number) => string][]): string {
  const facts = readings.map(([value, show]) => typeof value === 'number' && show(value));
  return [CONDITIONS[code ?? -1], ...facts].filter(Boolean).join(', ');
}

export async function openMeteoForecast(
  { latitude, longitude }: Point,
  days: number,
  signal: AbortSignal,
): Promise<string> {
  const query = {
    latitude: latitude.toFixed(4),
    longitude: longitude.toFixed(4),
    current: CURRENT.join(),
    daily: DAILY.join(),
    forecast_days: String(days),
    timezone: 'auto',
  };
  const { current, daily = {}, timezone } = await getJson<Forecast>('forecast', '/v1/forecast', query, signal);
  const lines = (daily.time ?? []).map((date, day) => {
    const facts = describe(
      daily.weather_code?.[day],
      [daily.temperature_2m_min?.[day], (low) => `low ${celsius(low)}`],
      [daily.temperature_2m_max?.[day], (high) => `high ${celsius(high)}`],
      [daily.precipitation_probability_max?.[day], (chance) => `${chance}% chance of precipitation`],
    );
    return `${date}: ${facts}`;
  });
  if (current) {
    const facts = describe(
      current.weather_code,
      [current.temperature_2m, celsius],
      [current.relative_humidity_2m, (share) => `humidity ${share}%`],
      [current.wind_speed_10m, (speed) => `wind ${speed} km/h`],
    );
    lines.unshift(`Now: ${facts}`);
  }
  if (lines.length === 0) throw new ServiceError('Open-Meteo sent no forecast for this point.');
  if (timezone) lines.push(`Dates are local (${timezone}).`);
  const terms = process.env.OPEN_METEO_API_KEY ? '' : '; the free service is for non-commercial use';
  return [...lines, `Weather data by Open-Meteo.com (https://open-meteo.com/), CC BY 4.0${terms}.`].join('\n');
}
