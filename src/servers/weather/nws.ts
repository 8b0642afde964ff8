// The US National Weather Service. Any field may be null.
import type { Point } from './places.js';
import { getJson, ServiceError } from './services.js';

type Fields<Name extends string> = Partial<Record<Name, string | null>>;
type Alert = Fields<
  | 'event'
  | 'headline'
  | 'severity'
  | 'areaDesc'
  | 'description'
  | 'instruction'
  | 'onset'
  | 'ends'
  | 'expires'
  | 'status'
  | 'messageType'
>;

interface Period
  extends Fields<'name' | 'startTime' | 'temperatureUnit' | 'windSpeed' | 'windDirection' | 'shortForecast'> {
  isDaytime?: boolean | null;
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

const dateOf = ({ startTime }: Period): string | undefined => startTime?.slice(0, 10);

function periodText(period: Period): string {
  const { name, isDaytime, temperature, windSpeed, windDirection } = period;
  const extreme = typeof isDaytime === 'boolean' ? (isDaytime ? 'high ' : 'low ') : '';
  const chance = period.probabilityOfPrecipitation?.value;
  const facts = [
    period.shortForecast,
    typeof temperature === 'number' && extreme + temperatureText(temperature, period.temperatureUnit),
    windSpeed && `wind ${windSpeed} ${windDirection ?? ''}`.trim(),
    typeof chance === 'number' && `${chance}% chance of precipitation`,
  ];
  return `${[name, dateOf(period)].filter(Boolean).join(', ')}: ${facts.filter(Boolean).join(', ')}`;
}

/** Undefined where the service answers 404, which is how it says that a place is not its own. */
async function getIfCovered<Properties>(path: string, signal: AbortSignal): Promise<Properties | undefined> {
  try {
    return (await getJson<{ properties?: Properties }>('nws', path, {}, signal)).properties;
  } catch (error) {
    if (error instanceof ServiceError && error.status === 404) return undefined;
    throw error;
  }
}

/** Undefined if the service has no forecast for the point. */
export async function nwsForecast(point: Point, days: number, signal: AbortSignal): Promise<string | undefined> {
  const cell = await getIfCovered<Fields<'forecast'>>(`/points/${pointText(point)}`, signal);
  // Only the link's path is followed, so that no answer can send us to another host.
  const path = URL.parse(cell?.forecast ?? '')?.pathname.replace(/^.*(?=\/gridpoints\/)/, '');
  if (!path) return undefined;
  const periods = (await getIfCovered<{ periods?: Period[] }>(path, signal))?.periods ?? [];
  // A day has one period left in the evening, and three before dawn.
  const firstUnwanted = [...new Set(periods.map(dateOf).filter(Boolean))][days];
  const end = firstUnwanted && periods.findIndex((period) => dateOf(period) === firstUnwanted);
  return periods.length > 0 ? [...periods.slice(0, end || undefined).map(periodText), SOURCE].join('\n') : undefined;
}

function alertText(alert: Alert, index: number): string {
  const until = alert.ends ?? alert.expires;
  const summary = [
    `${alert.event ?? 'Alert'} (severity: ${alert.severity ?? 'Unknown'})`,
    alert.onset && `from ${alert.onset}`,
    until && `until ${until}`,
  ];
  const details = index < ALERTS_IN_FULL ? [alert.headline, alert.description, alert.instruction] : [];
  return [summary.filter(Boolean).join(', '), alert.areaDesc && `Area: ${alert.areaDesc}`, ...details]
    .filter(Boolean)
    .join('\n');
}

export async function nwsAlerts(
  query: { area: string } | { point: string },
  where: string,
  signal: AbortSignal,
): Promise<string> {
  const { features } = await getJson<{ features?: { properties?: Alert }[] }>('nws', '/alerts/active', query, signal);
  // An answer that we cannot read must not pass for "no alerts".
  if (!Array.isArray(features)) throw new ServiceError('The National Weather Service sent no list of alerts.');
  const alerts = features
    .map(({ properties }) => properties ?? {})
    .filter(({ status, messageType }) => (status ?? 'Actual') === 'Actual' && messageType !== 'Cancel')
    .sort((a, b) => SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity));
  // Nor must silence about a place across the border.
  if (alerts.length === 0 && 'point' in query && !(await getIfCovered(`/points/${query.point}`, signal))) {
    throw new Error(`The National Weather Service does not cover ${where}. Alerts cover the US only.`);
  }
  const heading =
    alerts.length === 0
      ? `No active weather alerts for ${where}.`
      : `Active weather alerts for ${where}: ${alerts.length}, the most severe first.`;
  return [heading, ...alerts.map(alertText), SOURCE].join('\n\n');
}
