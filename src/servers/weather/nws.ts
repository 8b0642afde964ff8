// The US National Weather Service. Any field may be null.
import type { Point } from './places.js';
import { getJson, ServiceError } from './services.js';

type Fields<Name extends string> = Partial<Record<Name, string | null>>;
type Alert = Fields<
  'event' | 'headline' | 'severity' | 'areaDesc' | 'description' | 'instruction' | 'ends' | 'expires'
>;

interface Period
  extends Fields<'name' | 'startTime' | 'temperatureUnit' | 'windSpeed' | 'windDirection' | 'shortForecast'> {
  temperature?: number | null;
  probabilityOfPrecipitation?: { value?: number | null } | null;
}

const SOURCE = 'Source: US National Weather Service (https://www.weather.gov/).';
const SEVERITIES: unknown[] = ['Minor', 'Moderate', 'Severe', 'Extreme'];
const ALERTS_IN_FULL = 10;
/** South, north, west, east. They reach over the borders; the service has the last word. */
const COVERAGE = [
  [24, 50, -125, -66],
  [51, 72, -180, -129],
  [51, 54, 172, 180],
  [18, 29, -179, -154],
  [17, 19, -68, -64],
  [13, 21, 144, 147],
  [-15, -11, -172, -168],
] as const;

export const mayBeCovered = ({ latitude, longitude }: Point): boolean =>
  COVERAGE.some(
    ([south, north, west, east]) => latitude >= south && latitude <= north && longitude >= west && longitude <= east,
  );

/** The service redirects a point of more than four decimals. */
export const pointText = ({ latitude, longitude }: Point): string => `${+latitude.toFixed(4)},${+longitude.toFixed(4)}`;

function temperatureText(degrees: number, unit: unknown): string {
  const [fahrenheit, celsius] = unit === 'C' ? [degrees * 1.8 + 32, degrees] : [degrees, (degrees - 32) / 1.8];
  return `${Math.round(fahrenheit)}°F (${Math.round(celsius)}°C)`;
}

function periodText(period: Period): string {
  const { name, startTime, temperature, windSpeed, windDirection } = period;
  const chance = period.probabilityOfPrecipitation?.value;
  const facts = [
    period.shortForecast,
    typeof temperature === 'number' && temperatureText(temperature, period.temperatureUnit),
    windSpeed && `wind ${windSpeed} ${windDirection ?? ''}`.trim(),
    typeof chance === 'number' && `${chance}% chance of precipitation`,
  ];
  return `${[name, startTime?.slice(0, 10)].filter(Boolean).join(', ')}: ${facts.filter(Boolean).join(', ')}`;
}

/** Undefined if the service has no forecast for the point. */
export async function nwsForecast(point: Point, days: number, signal: AbortSignal): Promise<string | undefined> {
  try {
    const cell = await getJson<{ properties?: Fields<'forecast'> }>('nws', `/points/${pointText(point)}`, {}, signal);
    // Only the link's path is followed, so that no answer can send us to another host.
    const link = URL.parse(cell.properties?.forecast ?? '');
    if (!link) return undefined;
    const path = link.pathname.replace(/^.*(?=\/gridpoints\/)/, '');
    const forecast = await getJson<{ properties?: { periods?: Period[] } }>('nws', path, {}, signal);
    const periods = forecast.properties?.periods ?? [];
    return periods.length > 0 ? [...periods.slice(0, days * 2).map(periodText), SOURCE].join('\n') : undefined;
  } catch (error) {
    if (error instanceof ServiceError && error.status === 404) return undefined;
    throw error;
  }
}

function alertText(alert: Alert, index: number): string {
  const until = alert.ends ?? alert.expires;
  const summary = `${alert.event ?? 'Alert'} (severity: ${alert.severity ?? 'Unknown'})${until ? `, until ${until}` : ''}`;
  const details = index < ALERTS_IN_FULL ? [alert.headline, alert.description, alert.instruction] : [];
  return [summary, alert.areaDesc && `Area: ${alert.areaDesc}`, ...details].filter(Boolean).join('\n');
}

export async function nwsAlerts(
  query: { area: string } | { point: string },
  where: string,
  signal: AbortSignal,
): Promise<string> {
  const { features } = await getJson<{ features?: { properties?: Alert & { status?: string } }[] }>(
    'nws',
    '/alerts/active',
    query,
    signal,
  );
  // An answer that we cannot read must not pass for "no alerts".
  if (!Array.isArray(features)) throw new ServiceError('The National Weather Service sent no list of alerts.');
  const alerts = features
    .map(({ properties }) => properties ?? {})
    .filter(({ status }) => (status ?? 'Actual') === 'Actual')
    .sort((a, b) => SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity));
  const heading =
    alerts.length === 0
      ? `No active weather alerts for ${where}.`
      : `Active weather alerts for ${where}: ${alerts.length}, the most severe first.`;
  return [heading, ...alerts.map(alertText), SOURCE].join('\n\n');
}
