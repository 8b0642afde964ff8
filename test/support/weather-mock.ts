import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

const place = (name, admin1, country, country_code, latitude, longitude, population?) => ({
  name,
  admin1,
  country,
  country_code,
  latitude,
  longitude,
  population,
});

/** By language and name. As in the real index, 北京 finds a village, and the capital needs its 市. */
const PLACES = {
  'en Hawaii': [place('Hawaii', 'Departamento de La Libertad', 'El Salvador', 'SV', 13.5, -89.3)],
  'en Honolulu': [place('Honolulu', 'Hawaii', 'United States', 'US', 21.30694, -157.85833, 350_000)],
  'en Paris': [
    place('Paris', 'Île-de-France', 'France', 'FR', 48.85341, 2.3488, 2_100_000),
    place('Paris', 'Texas', 'United States', 'US', 33.66094, -95.55551, 25_000),
  ],
  'zh 北京': [place('北京', '重庆市', '中国', 'CN', 30.72608, 108.67483)],
  'zh 北京市': [place('北京市', '北京市', '中国', 'CN', 39.9075, 116.39723, 19_000_000)],
  'zh 杭州': [place('杭州', '浙江', '中国', 'CN', 30.29365, 120.16142, 9_000_000)],
};

const PERIODS = [
  {
    name: 'Today',
    startTime: '2027-01-02T06:00:00-10:00',
    temperature: 81,
    temperatureUnit: 'F',
    windSpeed: '12 mph',
    windDirection: 'ENE',
    probabilityOfPrecipitation: { value: 20 },
    shortForecast: 'Mostly Sunny',
  },
  {
    name: 'Tonight',
    temperature: null,
    windSpeed: null,
    probabilityOfPrecipitation: { value: null },
    shortForecast: 'Clear',
  },
];

const ALERTS = [
  { event: 'High Surf Advisory', severity: 'Minor', status: 'Actual', areaDesc: 'Oahu North Shore', instruction: null },
  { event: 'Test Message', severity: 'Unknown', status: 'Test' },
  { event: 'Flash Flood Warning', severity: 'Severe', status: 'Actual', instruction: 'Move to higher ground.' },
];

const OPEN_METEO = {
  timezone: 'Asia/Shanghai',
  current: { weather_code: 0, temperature_2m: 0, relative_humidity_2m: 40, wind_speed_10m: 9.5 },
  daily: {
    time: ['2027-01-02'],
    weather_code: [71],
    temperature_2m_min: [-6.5],
    temperature_2m_max: [2],
    precipitation_probability_max: [null],
  },
};

function answer({ pathname, searchParams: query }, origin) {
  if (pathname === '/v1/search') return [200, { results: PLACES[`${query.get('language')} ${query.get('name')}`] }];
  if (pathname === '/v1/forecast') return [200, OPEN_METEO];
  if (pathname === '/gridpoints/HFO/154,145/forecast') return [200, { properties: { periods: PERIODS } }];
  if (pathname === '/alerts/active') {
    const inHawaii = query.get('area') === 'HI' || query.get('point')?.startsWith('21.');
    return [200, { features: inHawaii ? ALERTS.map((properties) => ({ properties })) : [] }];
  }
  if (/^\/points\/(21|33)(\.\d{1,4})?,-\d+(\.\d{1,4})?$/.test(pathname)) {
    return [200, { properties: { forecast: `${origin}/gridpoints/HFO/154,145/forecast` } }];
  }
  return [404, { title: 'Data Unavailable For Requested Point' }];
}

/**
 * The three weather services on one loopback port, until the test ends. `env` points the weather server at it.
 * `override(url)` may return `[status, body]`, or `'hang'`.
 */
export async function startWeatherMock(override = (_url) => undefined) {
  const requests = [];
  const server = createServer((request, response) => {
    const url = new URL(request.url, origin);
    requests.push(url);
    const reply = request.headers['user-agent'] ? (override(url) ?? answer(url, origin)) : [403, {}];
    if (reply !== 'hang')
      response.writeHead(reply[0]).end(typeof reply[1] === 'string' ? reply[1] : JSON.stringify(reply[1]));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  onTestFinished(() => void server.close().closeAllConnections());
  return {
    requests,
    env: { NWS_BASE_URL: origin, OPEN_METEO_BASE_URL: origin, OPEN_METEO_GEOCODING_URL: `${origin}/v1/` },
  };
}
