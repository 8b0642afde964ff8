import { mayBeCovered, nwsAlerts, nwsForecast, pointText } from './nws.js';
import { openMeteoForecast } from './open-meteo.js';
import { findPlace, type Point } from './places.js';
import { ServiceError } from './services.js';
import { findState } from './us-states.js';

const PLACE_SOURCE = 'Place names from GeoNames, through Open-Meteo.com (https://open-meteo.com/), CC BY 4.0.';

function pointOf({ latitude, longitude }: Partial<Point>): Point | undefined {
  return latitude === undefined || longitude === undefined ? undefined : { latitude, longitude };
}

async function forecastAt(point: Point, days: number, signal: AbortSignal): Promise<string> {
  let trouble = '';
  try {
    const official = mayBeCovered(point) && (await nwsForecast(point, days, signal));
    if (official) return official;
  } catch (error) {
    if (!(error instanceof ServiceError)) throw error;
    trouble = `${error.message}\n`;
  }
  try {
    return `${trouble && `${trouble}This forecast comes from Open-Meteo instead.\n`}${await openMeteoForecast(point, days, signal)}`;
  } catch (error) {
    throw error instanceof ServiceError ? new ServiceError(trouble + error.message) : error;
  }
}

export async function forecastReport(
  { place, days, ...coordinates }: Partial<Point> & { place?: string; days: number },
  signal: AbortSignal,
): Promise<string> {
  const point = pointOf(coordinates);
  // A model that names a place and also sends 0, 0 has only filled in the blanks.
  if (point && !(place && point.latitude === 0 && point.longitude === 0)) {
    return `Forecast for ${pointText(point)}\n${await forecastAt(point, days, signal)}`;
  }
  if (!place) throw new Error('Give a place, or both latitude and longitude.');
  const found = await findPlace(place, signal);
  const lines = [
    `Forecast for ${found.label} (${pointText(found)})`,
    await forecastAt(found, days, signal),
    PLACE_SOURCE,
  ];
  if (found.others.length > 0) lines.push(`Other places of this name: ${found.others.join('; ')}.`);
  return lines.join('\n');
}

export function alertsReport(
  { state, ...coordinates }: Partial<Point> & { state?: string },
  signal: AbortSignal,
): Promise<string> {
  const point = pointOf(coordinates);
  if (point && mayBeCovered(point)) return nwsAlerts({ point: pointText(point) }, pointText(point), signal);
  const area = findState(state ?? '');
  if (area) return nwsAlerts({ area: area.code }, area.name, signal);
  if (!state && !point) throw new Error('Give a US state, or both latitude and longitude.');
  const what = state
    ? `"${state}" is not a US state or territory, such as CA or Hawaii`
    : 'That point is outside the US';
  throw new Error(`${what}. Alerts cover the US only; get_forecast works worldwide.`);
}
