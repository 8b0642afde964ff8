import { expect, test } from 'vitest';
import { startWeatherMock } from '../support/weather-mock.js';
import { useBundled } from './helpers.js';

async function weather(override?, env = {}) {
  const mock = await startWeatherMock(override);
  const call = await useBundled('weather', { ...mock.env, ...env });
  return { ...mock, forecast: (args) => call('get_forecast', args), alerts: (args) => call('get_alerts', args) };
}

test.each(['Hawaii', 'hawaiʻi', 'Hawaii, USA', '夏威夷', '美国夏威夷州'])(
  '%s is the state, not a village abroad',
  async (place) => {
    const text = await (await weather()).forecast({ place });
    expect(text).toContain('Honolulu, Hawaii, United States (21.3069,-157.8583)');
    expect(text).toContain(
      'Today, 2027-01-02: Mostly Sunny, 81°F (27°C), wind 12 mph ENE, 20% chance of precipitation\nTonight: Clear\n',
    );
  },
);

test.each([
  ['北京', '北京市, 中国 (39.9075,116.3972)'],
  ['杭州市', '杭州, 浙江, 中国'],
  ['浙江省杭州市', '杭州, 浙江, 中国'],
  ['杭州，浙江', '杭州, 浙江, 中国'],
  ['北京, 重庆', '北京, 重庆市, 中国'],
  ['Paris', 'Paris, Île-de-France, France'],
  ['中国北京', '北京市, 中国'],
  ['浙江杭州', '杭州, 浙江, 中国'],
  ['中国浙江杭州', '杭州, 浙江, 中国'],
  ['杭州, China', '杭州, 浙江, 中国'],
  ['Paris, 法国', 'Paris, Île-de-France, France'],
  ['Paris TX', 'Paris, Texas'],
  ['Paris United States', 'Paris, Texas'],
  ['Paris, TX', 'Paris, Texas'],
  ['Paris, texas, US', 'Paris, Texas'],
])('%s is %s', async (place, label) => {
  expect(await (await weather()).forecast({ place })).toContain(`Forecast for ${label}`);
});

test('outside the US it asks Open-Meteo alone, and credits it', async () => {
  const { forecast, requests } = await weather();
  const text = await forecast({ place: 'Paris', days: 2 });
  expect(text).toContain(
    'Now: clear, 0°C (32°F), humidity 40%, wind 9.5 km/h\n2027-01-02: light snow, low -6.5°C (20°F), high 2°C (36°F)\n',
  );
  expect(text).toMatch(/https:\/\/open-meteo.com\/.*CC BY 4.0.*non-commercial/);
  expect(text).toContain('Other places of this name: Paris, Texas');
  expect(requests.map(({ pathname }) => pathname)).toEqual(['/v1/search', '/v1/forecast']);
  expect(requests[1].search).toMatch(/forecast_days=2&timezone=auto/);
});

test.each([
  [{ place: 'Atlantis&count=1' }, /No place "Atlantis&count=1"/],
  [{ place: 'Paris, Japan' }, /Elsewhere there are: Paris, Île-de-France/],
  [{ place: 'Paris Japan' }, /Elsewhere there are: Paris, Île-de-France/],
  [{ place: ' , ' }, /blank/],
  [{ latitude: 10 }, /both latitude and longitude/],
  [{ latitude: 91, longitude: 0 }, /latitude: 91 is greater than 90/],
])('%j is refused', async (args, message) => {
  await expect((await weather()).forecast(args)).rejects.toThrow(message);
});

test('a point just over the border goes to Open-Meteo', async () => {
  const text = await (await weather()).forecast({ latitude: 43.65, longitude: -79.38 });
  expect(text).toMatch(/^Forecast for 43.65,-79.38\nNow: clear/);
});

test('a failing National Weather Service is tried twice, then replaced', async () => {
  const broken = ({ pathname }) => (pathname.startsWith('/gridpoints') ? [503, { detail: 'Grid expired' }] : undefined);
  const { forecast, requests } = await weather(broken);
  expect(await forecast({ latitude: 21.3, longitude: -157.8 })).toMatch(/503: Grid expired\n.*Open-Meteo instead/);
  expect(requests.filter(broken)).toHaveLength(2);
});

test('a country is known with or without its article', async () => {
  const results = [{ name: 'Delft', country: 'The Netherlands', country_code: 'NL', latitude: 52, longitude: 4.4 }];
  const { forecast } = await weather(({ pathname }) => (pathname === '/v1/search' ? [200, { results }] : undefined));
  for (const place of ['Delft, Netherlands', 'Delft, the Netherlands']) {
    expect(await forecast({ place })).toContain('Forecast for Delft');
  }
});

test('days are counted by date, and a temperature says if it is the high or the low', async () => {
  const periods = ['02T03', '02T06', '02T18', '03T06'].map((start) => ({
    startTime: `2027-01-${start}:00:00-10:00`,
    isDaytime: start.endsWith('06'),
    temperature: 68,
  }));
  const { forecast } = await weather(({ pathname }) =>
    pathname.startsWith('/gridpoints') ? [200, { properties: { periods } }] : undefined,
  );
  const text = await forecast({ latitude: 21.3, longitude: -157.8, days: 1 });
  expect(text.match(/\d\d: \w+/g)).toEqual(['02: low', '02: high', '02: low']);
});

test('a cancelled alert is left out, and one to come says when', async () => {
  const features = [
    { properties: { event: 'Tornado Warning', messageType: 'Cancel' } },
    { properties: { event: 'Flood Watch', messageType: 'Update', onset: '2027-01-04T06:00:00-10:00' } },
  ];
  const text = await (await weather(() => [200, { features }])).alerts({ state: 'HI' });
  expect(text).toMatch(/: 1, .*Flood Watch.*from 2027-01-04/s);
});

test('a link to another server is not followed', async () => {
  const other = await startWeatherMock();
  const link = { properties: { forecast: `${other.env.NWS_BASE_URL}/gridpoints/HFO/154,145/forecast` } };
  const { forecast } = await weather(({ pathname }) => (pathname.startsWith('/points') ? [200, link] : undefined));
  expect(await forecast({ latitude: 21.3, longitude: -157.8 })).toContain('Mostly Sunny');
  expect(other.requests).toEqual([]);
});

test('a commercial key goes to Open-Meteo only, and into no message', async () => {
  const { forecast, requests } = await weather(() => [400, '<html>'], { OPEN_METEO_API_KEY: 'hush' });
  const message = await forecast({ latitude: 21.3, longitude: -157.8 }).catch(String);
  expect(message).toMatch(/National Weather Service answered 400.*\nOpen-Meteo answered 400/);
  expect(message).not.toContain('hush');
  expect(requests.map(({ searchParams }) => searchParams.get('apikey'))).toEqual([null, 'hush']);
});

test('a silent service ends with the name of the setting', async () => {
  const { alerts } = await weather(() => 'hang', { WEATHER_TIMEOUT: '50' });
  await expect(alerts({ state: 'HI' })).rejects.toThrow('WEATHER_TIMEOUT');
});

test.each([{ state: 'hi' }, { state: 'Hawaii' }, { state: '夏威夷' }, { latitude: 21.30694, longitude: -157.85833 }])(
  'alerts for %j come most severe first, without drills',
  async (args) => {
    const text = await (await weather()).alerts(args);
    expect(text).toMatch(/: 2, .*Flash Flood Warning.*higher ground.*High Surf Advisory/s);
    expect(text).not.toMatch(/Test Message|null|undefined/);
  },
);

test('"no alerts" is said only when it is known', async () => {
  const { alerts } = await weather(({ search }) => (search === '?area=TX' ? [200, {}] : undefined));
  expect(await alerts({ state: 'CA' })).toContain('No active weather alerts for California');
  await expect(alerts({ state: 'TX' })).rejects.toThrow('no list of alerts');
  expect(await alerts({ state: 'Washington, D.C.' })).toContain('for District of Columbia');
  expect(await alerts({ latitude: 33.66, longitude: -95.55 })).toContain('No active weather alerts');
  await expect(alerts({ latitude: 43.65, longitude: -79.38 })).rejects.toThrow('US only');
  await expect(alerts({ state: '浙江' })).rejects.toThrow('US only');
  await expect(alerts({ latitude: 30, longitude: 120 })).rejects.toThrow('US only');
});
