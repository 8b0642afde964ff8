import type Database from 'libsql';
import { VERSION } from '../platform/version.js';
import { McpServer } from '../server/index.js';

const SAMPLE = `
  CREATE TABLE users (id TEXT PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL, age INTEGER NOT NULL);
  INSERT INTO users VALUES
    ('001', 'Alice', 'alice@example.com', 30),
    ('002', 'Bob', 'bob@example.com', 25),
    ('003', 'Charlie', 'charlie@example.com', 35);`;

const GUIDE = `# Looking up users

Call query_user with a userId to get that user's name, email and age.
An id is a string of three digits, and its leading zeros count: user 2 is "002".
The users are sample data, and cannot be changed.`;

async function openSample(): Promise<Database.Database> {
  const database = new (await import('libsql')).default(':memory:');
  database.exec(SAMPLE);
  return database;
}

export function createUsers(): McpServer {
  const server = new McpServer({ name: 'users', version: VERSION });
  let opening: Promise<Database.Database> | undefined;

  server.registerTool(
    'query_user',
    {
      title: 'Look up a user',
      description: "Look up one user by id. Returns the user's id, name, email and age.",
      inputSchema: {
        type: 'object',
        properties: {
          userId: { type: 'string', maxLength: 64, description: 'The id, with its leading zeros, such as "001".' },
        },
        required: ['userId'],
      },
      outputSchema: {
        type: 'object',
        properties: {
          id: { type: 'string' },
          name: { type: 'string' },
          email: { type: 'string' },
          age: { type: 'integer' },
        },
        required: ['id', 'name', 'email', 'age'],
      },
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    async ({ userId }) => {
      opening ??= openSample();
      const database = await opening;
      const [user] = database.prepare('SELECT id, name, email, age FROM users WHERE id = ?').all(userId.trim());
      if (user) return user;
      const ids = database.prepare('SELECT id FROM users ORDER BY id').raw().all().flat();
      throw new Error(`There is no user ${JSON.stringify(userId)}. The ids that exist are ${ids.join(', ')}.`);
    },
  );

  server.registerResource(
    'guide',
    'docs://guide',
    {
      title: 'Guide to the user database',
      description: 'How to look up a user.',
      mimeType: 'text/markdown',
      annotations: { audience: ['assistant'] },
    },
    () => GUIDE,
  );

  return server;
}
