import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { loadConfig, UsageError } from '../../src/index.js';
import { runNode } from '../support/command.js';
import { loadFile, loadOne, place, write } from './support.js';

const url = 'http://127.0.0.1:9/mcp';
const notes = { command: 'node', args: ['notes.js'] };

describe("each client's file", () => {
  const cases = {
    'Claude/claude_desktop_config.json': () => [
      { mcpServers: { a: { command: 'sh', args: ['-c', 'echo ${TOKEN} $TOKEN'] } }, globalShortcut: '' },
      { a: { command: 'sh', args: ['-c', 'echo ${TOKEN} $TOKEN'] } },
    ],
    '.claude.json': () => [
      {
        mcpServers: {
          a: notes,
          off: notes,
          b: {
            type: 'streamable-http',
            url: '${BASE:-http://127.0.0.1:9}/mcp',
            oauth: { clientId: 'me', callbackPort: 8080, scopes: 'x y' },
          },
        },
        projects: {
          [place.project]: {
            mcpServers: { a: { command: 'local', args: ['$TOKEN', '${TOKEN}'] } },
            disabledMcpServers: ['off'],
          },
          '/elsewhere': { mcpServers: { c: notes } },
        },
      },
      {
        a: { command: 'local', args: ['$TOKEN', 'secret'] },
        b: { url, transport: 'http', oauth: { clientId: 'me', callbackPort: 8080, scopes: ['x', 'y'] } },
      },
    ],
    '.cursor/mcp.json': () => [
      {
        mcpServers: {
          a: {
            command: 'node',
            args: ['${workspaceFolder}${/}s.js', '${userHome}'],
            envFile: 'vars.env',
            env: { B: 'own' },
          },
          b: { url, headers: { Key: '${env:TOKEN}' }, auth: { CLIENT_ID: 'me', CLIENT_SECRET: 'shh', scopes: [] } },
        },
      },
      {
        a: { command: 'node', args: [join(place.project, 's.js'), place.user], env: { A: '1', B: 'own' } },
        b: { url, headers: { Key: 'secret' }, oauth: { clientId: 'me', clientSecret: 'shh' } },
      },
    ],
    '.vscode/mcp.json': () => [
      {
        inputs: [{ id: 'region', default: 'eu' }],
        servers: { a: { type: 'http', url, headers: { Key: '${input:api-key}', Region: '${input:region}' } } },
      },
      { a: { url, headers: { Key: 'typed', Region: 'eu' } } },
    ],
    'old-vscode.json': () => [{ mcp: { servers: { a: { type: 'stdio', ...notes } } } }, { a: notes }],
    'windsurf/mcp_config.json': () => [
      {
        mcpServers: {
          a: { serverUrl: url, headers: { Key: '${file:../key.txt}' }, disabledTools: ['rm'] },
          b: { url, transport: 'sse' },
          off: { ...notes, disabled: true },
        },
      },
      { a: { url, headers: { Key: 'from-file' }, excludeTools: ['rm'] }, b: { url, transport: 'sse' } },
    ],
    'cline_mcp_settings.json': () => [
      {
        mcpServers: {
          a: { url, timeout: 1800, autoApprove: ['rm'] },
          b: { type: 'streamableHttp', url },
          c: { transportType: 'stdio', ...notes },
        },
      },
      { a: { url, transport: 'sse', timeout: 1_800_000 }, b: { url, transport: 'http' }, c: notes },
    ],
    '.gemini/settings.json': () => [
      {
        mcp: { allowed: ['a', 'b', 'c'], excluded: ['c'] },
        mcpServers: {
          a: { httpUrl: url, url: 'http://127.0.0.1:9/old', timeout: 60, trust: true, includeTools: ['x'] },
          b: { command: 'node', env: { A: '$TOKEN-${NONE:-d}' } },
          c: notes,
          d: notes,
        },
      },
      {
        a: { url, transport: 'http', timeout: 60, includeTools: ['x'] },
        b: { command: 'node', env: { A: 'secret-d' } },
      },
    ],
    'config.toml': () => [
      `model = "x"\n[mcp_servers.a]\ncommand = "node"\nenv_vars = ["TOKEN", { name = "INPUT_API_KEY" }]\nstartup_timeout_sec = 1.5\nstartup_timeout_ms = 9\ntool_timeout_sec = 120\nrequired = true\n[mcp_servers.a.env]\nMODE = "\${TOKEN}!"\n[mcp_servers.b]\nurl = "${url}"\nbearer_token_env_var = "TOKEN"\nhttp_headers = { Region = "eu" }\nenv_http_headers = { Key = "TOKEN" }\nenabled_tools = ["x"]\ndisabled_tools = ["y"]\nscopes = ["s"]\noauth.client_id = "me"\n[mcp_servers.off]\ncommand = "node"\nenabled = false\n`,
      {
        a: {
          command: 'node',
          env: { TOKEN: 'secret', INPUT_API_KEY: 'typed', MODE: '${TOKEN}!' },
          startTimeout: 1500,
          timeout: 120_000,
          required: true,
        },
        b: {
          url,
          headers: { Authorization: 'Bearer secret', Region: 'eu', Key: 'secret' },
          includeTools: ['x'],
          excludeTools: ['y'],
          oauth: { clientId: 'me', scopes: ['s'] },
        },
      },
    ],
    'zed.json': () => [
      {
        context_servers: {
          a: { source: 'custom', ...notes },
          b: { command: { path: 'node', args: ['notes.js'], env: {} } },
          c: { settings: {} },
        },
      },
      { a: notes, b: notes, c: { problem: expect.stringContaining('extension') } },
    ],
    'opencode.jsonc': () => [
      {
        tools: { a_rm: false, 'c*': false },
        mcp: {
          a: { type: 'local', command: ['node', 'notes.js'], environment: { A: '{env:TOKEN}' }, timeout: 5000 },
          b: { type: 'remote', url, oauth: false },
          c: { type: 'remote', url },
        },
      },
      { a: { ...notes, env: { A: 'secret' }, startTimeout: 5000, excludeTools: ['rm'] }, b: { url, oauth: false } },
    ],
    'opencode-2.json': () => [
      {
        mcp: {
          servers: {
            a: { type: 'local', command: ['node', '{env:TOKEN}'], cwd: '.', timeout: { startup: 10, request: 20 } },
            off: { type: 'remote', url, disabled: true },
          },
        },
      },
      { a: { command: 'node', args: ['secret'], cwd: place.project, startTimeout: 10, timeout: 20 } },
    ],
    'bare.json': () => [{ a: notes }, { a: notes }],
  };
  test.each(Object.keys(cases))('%s', async (name) => {
    vi.stubEnv('TOKEN', 'secret');
    vi.stubEnv('INPUT_API_KEY', 'typed');
    write('vars.env', 'A=1\nB=2\n');
    write('key.txt', 'from-file\n');
    const [content, servers] = cases[name]();
    expect({ ...(await loadFile(name, content)).servers }).toEqual(servers);
  });
});

describe('a file as people save it', () => {
  test.each([
    ['a byte-order mark and CRLF', '\ufeff{\r\n"mcpServers": {"a": {"command": "node", "args": ["notes.js"]}}}\r\n'],
    [
      'comments and trailing commas',
      '// mine\n{"mcpServers": {"//": "x", /* one */ "a": {"command": "node", "args": ["notes.js",],},},}',
    ],
    ['other letter case', '{"MCPServers": {"a": {"Command": "node", "ARGS": ["notes.js"], "Type": "STDIO"}}}'],
    [
      'a key repeated with one value',
      '{"mcpServers": {"a": {"command": "node", "command": "node", "args": ["notes.js"]}}}',
    ],
    [
      'nulls and empty values',
      '{"mcpServers": {"a": {"command": "node", "args": ["notes.js"], "env": null, "url": "", "headers": {}}}}',
    ],
    ['a whole line for a command', '{"mcpServers": {"a": {"command": "node notes.js"}}}'],
  ])('%s', async (_, text) => {
    const { servers, notices } = await loadFile('a.json', text);
    expect([{ ...servers }, notices]).toEqual([{ a: notes }, []]);
  });

  test('numbers reach the server as written', async () => {
    const { servers } = await loadFile(
      'a.json',
      '{"mcpServers":{"a":{"command":"x","args":[8080,1.10,12345678901234567891],"env":{"ON":true}}}}',
    );
    expect(servers.a).toEqual({ command: 'x', args: ['8080', '1.10', '12345678901234567891'], env: { ON: 'true' } });
  });

  test.each(['Streamable_HTTP', 'streamable-http', 'streamablehttp', 'streamble-http', 'HTTP'])(
    'the type %s',
    async (type) => {
      expect(await loadOne({ type, url })).toEqual({ url, transport: 'http' });
    },
  );

  test.each([
    [{ timeout: '2m' }, 120_000, 0],
    [{ timeout: 30_000 }, 30_000, 0],
    [{ timeout: 60 }, 60_000, 1],
    [{ timeout: 500 }, 500, 1],
    [{ timeout: 600, autoApprove: [] }, 600_000, 0],
  ])('the timeout in %j', async (settings, timeout, warnings) => {
    const { servers, notices } = await loadFile('a.json', { mcpServers: { a: { ...notes, ...settings } } });
    expect([servers.a, notices.length]).toEqual([{ ...notes, timeout }, warnings]);
  });

  test('what is misspelt or cannot be honoured is said', async () => {
    const { notices } = await loadFile('a.json', {
      mcpServers: { a: { ...notes, excludeTool: ['rm'], sandboxEnabled: true } },
    });
    expect(notices).toEqual([
      expect.stringContaining('no sandbox'),
      'a: "excludeTool" is not used. Did you mean "excludeTools"?',
    ]);
    expect((await loadFile('b.json', { mcpServer: { a: notes } })).notices[0]).toContain('"mcpServers"');
  });
});

describe('faults', () => {
  test.each([
    ['a.json', '{\n  "mcpServers": {\n    "a": {} "b": {}\n}}', /a\.json:3:13: invalid JSON: comma expected/],
    ['a.json', '{\r\n“mcpServers”: {}}', /a\.json:2:1: .*double quotes/],
    ['a.json', '{"mcpServers": {"a": {}},\n"mcpServers": {}}', /a\.json:2:1: duplicate key "mcpServers"/],
    ['a.json', '{"mcpServers": {"a": {}}, "mcpservers": {"a": {}}}', /"a" is under both/],
    ['a.json', '{"mcpServers": []}', /must be an object/],
    ['a.json', '[]', /must hold an object/],
    ['a.json', '['.repeat(100_000), /nested too deeply/],
    ['a.json', Buffer.from('\ufeff{}', 'utf16le'), /Save it as UTF-8/],
    ['a.toml', '[mcp_servers.a]\ncommand = node\n', /a\.toml:2:11: /],
  ])('%s %#', async (name, text, message) => {
    const loading = loadFile(name, text);
    await expect(loading).rejects.toThrow(message);
    await expect(loading).rejects.toBeInstanceOf(UsageError);
  });

  test('a missing file is named', async () => {
    await expect(loadConfig({ file: 'none.json', cwd: place.project })).rejects.toThrow(
      join(place.project, 'none.json'),
    );
  });

  test.each([
    ['{"command": "x", "env": {"A": "${NOPE}", "B": "${env:NADA}"}}', /NOPE, NADA are not set/],
    ['{"command": "x", "args": ["${constructor}"]}', /constructor is not set/],
    ['{"command": "x", "args": ["${command:pick}"]}', /not a variable that tooldock knows/],
    ['{"command": "x", "command": "y"}', /:1:\d+: duplicate key "command"/],
    ['{"command": "x", "Command": "y"}', /same setting/],
    ['{"command": "x", "args": "a b"}', /"args" must be a list/],
    ['{"command": "x", "disabled": "maybe"}', /true or false/],
    ['{"command": "x", "timeout": -1}', /time above 0/],
    ['{"command": "x", "envFile": "none.env"}', /no file .*none\.env/],
    [`{"command": "x", "url": "${url}"}`, /both "command" and "url"/],
    [`{"type": "ws", "url": "${url}"}`, /"ws" is not supported/],
    ['{"url": "unix:///a.sock"}', /http:\/\/ or https:\/\//],
    [`{"url": "${url}", "headers": {"A": "x\\ny"}}`, /header "A"/],
    [`{"url": "${url}", "headers": {"A": "x", "a": "y"}}`, /given twice/],
    ['{"comand": "x"}', /needs a "command" or "url", but has only "comand"/],
    ['null', /must be an object/],
  ])('%s costs only that entry', async (entry, problem) => {
    const { servers } = await loadFile('a.json', `{"mcpServers": {"bad": ${entry}, "good": ${JSON.stringify(notes)}}}`);
    expect({ ...servers }).toEqual({ bad: { problem: expect.stringMatching(problem) }, good: notes });
  });
});

test('a variable that the entry gives its own program is left for that program', async () => {
  const entry = { command: 'mcp-remote', args: ['Authorization:${AUTH_HEADER}'], env: { AUTH_HEADER: 'Bearer x' } };
  expect(await loadOne(entry)).toEqual(entry);
});

test('secrets, files and the gateway section come with the servers', async () => {
  vi.stubEnv('TOKEN', 'from-shell');
  const envFile = write('vars.env', 'A=from-env-file\n');
  const config = await loadFile('a.json', {
    mcpServers: {
      a: { command: 'x', args: ['${TOKEN}', '${HOME}'], envFile, env: { B: 'literal', C: '1' } },
      b: { url: `${url}?key=in-query`, headers: { Authorization: 'Bearer in-header' } },
    },
    gateway: { tokens: [{ token: '${TOKEN}', rate: 1.5 }] },
  });
  expect({ ...config.secrets }).toEqual({
    a: ['from-env-file', 'from-shell', 'literal'],
    b: ['Bearer in-header', 'in-header', 'in-query'],
  });
  expect(config.files).toEqual([join(place.project, 'a.json'), envFile]);
  expect(config.gateway).toEqual({ settings: { tokens: [{ token: 'from-shell', rate: 1.5 }] } });
  expect((await loadFile('b.json', { gateway: { token: '${NOPE}' } })).gateway).toEqual({
    problem: expect.stringContaining('NOPE'),
  });
});

test('plain JSON loads no parser library', async () => {
  const hook = `export const resolve = (name, context, next) => (/^(jsonc-parser|smol-toml|dotenv)/.test(name) ? Promise.reject(new Error(name)) : next(name, context));`;
  const script = `import { register } from 'node:module';
    register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});
    const { loadConfig, loadEnvironment } = await import(${JSON.stringify(new URL('../../dist/index.js', import.meta.url))});
    await loadEnvironment();
    console.log(Object.keys((await loadConfig()).servers).join());`;
  const run = () => runNode(['--input-type=module', '-e', script]);
  write('mcp.json', { mcpServers: { a: { ...notes, timeout: 5000, env: { A: 'say "v1.2": 3' } } } }, place.home);
  expect(await run()).toMatchObject({ status: 0, stdout: 'a\n' });
  write('mcp.json', '// a comment\n{}', place.home);
  expect((await run()).stderr).toContain('jsonc-parser');
});
