import { VERSION } from '../../platform/version.js';
import { McpServer } from '../../server/index.js';

const DEFAULT_DAYS = 3;
const annotations = { readOnlyHint: true, openWorldHint: true };
const coordinates = {
  latitude: {
    type: 'number',
    minimum: -90,
    maximum: 90,
    description: 'Degrees north, negative for south. Give it with longitude.',
  },
  longitude: {
    type: 'number',
    minimum: -180,
    maximum: 180,
    description: 'Degrees east, negative for west. Give it with latitude.',
  },
} as const;

export function createWeather(): McpServer {
  const server = new McpServer({ name: 'weather', version: VERSION });

  server.registerTool(
    'get_alerts',
    {
      title: 'US weather alerts',
      description:
        'Get the active weather alerts (warnings, watches and advisories) for a US state, or for coordinates in the US.',
      inputSchema: {
        type: 'object',
        properties: {
          state: {
            type: 'string',
            maxLength: 100,
            description: 'A US state or territory, by code or name: "CA", "Hawaii".',
          },
          ...coordinates,
        },
      },
      annotations,
    },
    async (args, { signal }) => (await import('./reports.js')).alertsReport(args, signal),
  );

  server.registerTool(
    'get_forecast',
    {
      title: 'Weather forecast',
      description:
        'Get the weather for today and the next days anywhere in the world. Give either a place name or coordinates. ' +
        'Name the source of the data when you pass it on.',
      inputSchema: {
        type: 'object',
        properties: {
          place: {
            type: 'string',
            maxLength: 200,
            description:
              'A town or US state, with its region after a comma if needed: "Hawaii", "Paris, France", "杭州".',
          },
          ...coordinates,
          days: {
            type: 'integer',
            minimum: 1,
            maximum: 7,
            description: `How many days, from today. Default ${DEFAULT_DAYS}.`,
          },
        },
      },
      annotations,
    },
    async ({ days = DEFAULT_DAYS, ...where }, { signal }) =>
      (await import('./reports.js')).forecastReport({ ...where, days }, signal),
  );

  return server;
}
