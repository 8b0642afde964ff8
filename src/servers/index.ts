import type { Service } from '../rpc/service.js';

export interface BundledServer {
  description: string;
  /** What only reads, and so runs without approval. */
  allowTools: string[];
  load(): Promise<Service>;
}

export const bundledServers: Record<string, BundledServer> = {
  weather: {
    description: 'Forecasts worldwide, and weather alerts for the US',
    allowTools: ['get_alerts', 'get_forecast'],
    load: async () => (await import('./weather/server.js')).createWeather(),
  },
  calculator: {
    description: 'Arithmetic in exact decimals',
    allowTools: ['add', 'calculate'],
    load: async () => (await import('./calculator/server.js')).createCalculator(),
  },
  crm: {
    description: "Customers' names and phone numbers, saved on this computer",
    allowTools: ['get_customer', 'list_customers'],
    load: async () => (await import('./crm/server.js')).createCrm(),
  },
  users: {
    description: 'A sample database of three users',
    allowTools: ['query_user', 'resources/read'],
    load: async () => (await import('./users.js')).createUsers(),
  },
  greeter: {
    description: 'Greetings, as a resource template and a prompt',
    allowTools: ['resources/read'],
    load: async () => (await import('./greeter.js')).createGreeter(),
  },
};
