import { VERSION } from '../platform/version.js';
import { McpServer, ResourceTemplate } from '../server/index.js';

const greetings = {
  en: (name: string): string => `Hello, ${name}!`,
  zh: (name: string): string => `你好，${name}！`,
  es: (name: string): string => `¡Hola, ${name}!`,
};

export function createGreeter(): McpServer {
  const server = new McpServer({ name: 'greeter', version: VERSION });

  server.registerResource(
    'greeting',
    new ResourceTemplate('greeting://{name}'),
    { title: 'Greeting', description: 'An English greeting for the person named in the URI.', mimeType: 'text/plain' },
    (_uri, { name }) => greetings.en(String(name)),
  );

  server.registerPrompt(
    'greet',
    {
      title: 'Greet someone',
      description: 'A greeting for a person, in English, Chinese or Spanish.',
      argsSchema: {
        type: 'object',
        properties: {
          name: { type: 'string', minLength: 1, description: 'The name of the person to greet.' },
          language: {
            enum: ['en', 'zh', 'es'],
            description: 'en (English, the default), zh (Chinese) or es (Spanish).',
          },
        },
        required: ['name'],
      },
    },
    ({ name, language = 'en' }) => greetings[language](name),
  );

  return server;
}
