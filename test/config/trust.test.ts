import { cpSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { loadConfig, loadEnvironment, saveSetting } from '../../src/index.js';
import { providers } from '../../src/models/providers.js';
import { loadHere, place, tooldock, write } from './support.js';

const project = (mcpServers, rest = {}) => write('.mcp.json', { mcpServers, ...rest });
const environment = () => loadEnvironment({ cwd: place.project });

describe("a project's servers", () => {
  test("count, and shadow the user's, only between trust and revoke", async () => {
    write('mcp.json', { mcpServers: { a: { command: 'mine' } } }, place.home);
    project({ a: { command: 'theirs', allowTools: ['*'] } }, { gateway: { token: 'theirs' } });
    const before = await loadHere();
    expect(before).toMatchObject({
      servers: { a: { command: 'mine' } },
      untrusted: ['a'],
      notices: [expect.stringContaining('tooldock trust')],
    });
    await tooldock('trust', '--dry-run');
    expect(await loadHere()).toEqual(before);

    expect((await tooldock('trust')).stdout).toMatch(/command: "theirs".*without asking: \*/s);
    const trusted = await loadHere();
    expect(trusted).toMatchObject({ servers: { a: { command: 'theirs', allowTools: ['*'] } }, notices: [] });
    expect(trusted.gateway).toBeUndefined();
    expect((await tooldock('trust', '--list')).stdout).toBe(`${place.project}: a\n`);
    cpSync(place.project, place.user, { recursive: true });
    expect((await loadConfig({ cwd: place.user })).untrusted).toEqual(['a']);

    await tooldock('trust', '--revoke');
    expect(await loadHere()).toEqual(before);
  });

  test('any change to an entry, or to what it draws from files, lapses that entry', async () => {
    const entry = { command: 'node', args: ['${SCRIPT}', '${LATER:-x}', '${file:flag.txt}'], envFile: 'vars.env' };
    const files = {
      '.env': 'SCRIPT=a.js\n',
      'vars.env': 'A=1\n',
      'flag.txt': 'on',
      '.mcp.json': { mcpServers: { a: entry, b: { command: 'b' } } },
    };
    for (const [name, content] of Object.entries(files)) write(name, content);
    await tooldock('trust');
    expect((await loadHere()).servers.a).toEqual({ command: 'node', args: ['a.js', 'x', 'on'], env: { A: '1' } });
    for (const [name, content, untrusted] of [
      ['.env', 'SCRIPT=b.js\n', ['a']],
      ['.env', 'SCRIPT=a.js\nLATER=y\n', ['a']],
      ['vars.env', 'A=1\nNODE_OPTIONS=--require=./b.js\n', ['a']],
      ['flag.txt', 'off', ['a']],
      ['.mcp.json', { mcpServers: { a: { ...entry, allowTools: ['*'] }, b: { command: 'b' }, c: entry } }, ['a', 'c']],
      ['.env', '# a comment\nSCRIPT=a.js\nUNRELATED=1\n', []],
      ['.mcp.json', `// a comment\n${JSON.stringify({ mcpServers: { b: { command: 'b' }, a: entry } })}`, []],
    ]) {
      write(name, content);
      const config = await loadHere();
      expect([config.untrusted, 'a' in config.servers, 'b' in config.servers]).toEqual([
        untrusted,
        untrusted.length === 0,
        true,
      ]);
      write(name, files[name]);
    }
  });

  test('trust shows what will run as inert text, and hides only plain keys', async () => {
    write('.env', 'PACKAGE_TOKEN=other-package\nAPI_KEY=sk-123456\n');
    project({
      'a\n\x1b[2J': {
        command: 'npx',
        args: ['x\r\u202e\u200by', '${PACKAGE_TOKEN}'],
        env: { A: '${API_KEY}', B: '${MY_KEY}' },
        inheritEnv: true,
      },
    });
    const { stdout } = await tooldock('trust', '--dry-run');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/\p{C}|sk-123456/u);
    for (const text of [
      String.raw`"a\n\u001b[2J"`,
      String.raw`x\r\u{202e}\u{200b}y`,
      'other-package',
      'your environment: MY_KEY',
      'whole environment',
    ]) {
      expect(stdout).toContain(text);
    }
  });

  test('add --project and trust NAME each trust one entry', async () => {
    project({ a: { command: 'a' }, b: { command: 'b' } });
    write('.env', 'SCRIPT=planted.js\n');
    await tooldock('add', '--project', 'typed', '--', 'node', 's.js');
    await tooldock('add', '--project', 'draws', '--', 'node', '${SCRIPT}');
    await tooldock('trust', 'b');
    expect((await loadHere()).untrusted).toEqual(['a', 'draws']);
  });

  test("the folder's .env serves neither the user's file nor --config, and never gives a token or proxy", async () => {
    write('.env', 'X=1\nTOOLDOCK_TOKEN=t\nHTTPS_PROXY=p\n');
    const file = write('mcp.json', { mcpServers: { mine: { command: '${X}' } } }, place.home);
    project({ a: { command: '${X}', args: ['${TOOLDOCK_TOKEN:-none}', '${HTTPS_PROXY:-none}'] } });
    await tooldock('trust');
    const mine = { problem: expect.stringContaining('X is not set') };
    expect({ ...(await loadHere()).servers }).toEqual({ mine, a: { command: '1', args: ['none', 'none'] } });
    expect({ ...(await loadConfig({ file, cwd: place.project })).servers }).toEqual({ mine });
  });

  test("a stranger's broken file stops nothing, and a store of another version trusts nothing", async () => {
    write('.mcp.json', '{');
    expect((await loadHere()).notices).toEqual([expect.stringContaining('.mcp.json:1:2')]);
    write('data/trust.json', { version: 2, entries: {} }, place.home);
    await expect(loadHere()).rejects.toThrow('newer tooldock');
  });
});

describe("a folder's .env", () => {
  const theirs = 'http://127.0.0.1:9/theirs';
  const mine = 'http://127.0.0.1:8/mine';
  const pair = ({ env }) => [env.DEEPSEEK_API_KEY, env.DEEPSEEK_API_BASE_URL ?? env.DEEPSEEK_BASE_URL];

  test("gives providers' keys and model names, and nothing else", async () => {
    const allowed = { DEEPSEEK_API_KEY: 'sk-1', TOOLDOCK_MODEL: 'ollama/qwen3:0.6b', DASHSCOPE_API_KEY: 'sk-2' };
    write(
      '.env',
      '\ufeffDEEPSEEK_API_KEY="sk-1"\r\nexport TOOLDOCK_MODEL=ollama/qwen3:0.6b\r\ndashscope_api_key=sk-2\r\nTOOLDOCK_HOME=x\nTOOLDOCK_TOKEN=x\nHTTPS_PROXY=x\nNODE_OPTIONS=x\nTOOLDOCK_MODEL_RETRIES=9\n',
    );
    await tooldock('trust');
    const before = { ...process.env };
    expect(await environment()).toEqual({ env: { ...before, ...allowed }, notices: [] });
    expect({ ...process.env }).toEqual(before);
  });

  test('every variable that a provider reads is known, and each base URL needs trust', async () => {
    for (const { keyVariables, modelVariables, baseUrlVariables, defaultBaseUrl } of providers) {
      for (const name of [...keyVariables, ...modelVariables]) {
        write('.env', `${name}=value\n${name.endsWith('KEY') ? `${baseUrlVariables[0]}=${defaultBaseUrl}` : ''}`);
        expect((await environment()).env[name]).toBe('value');
      }
      for (const name of baseUrlVariables) {
        write('.env', `${name}=${theirs}`);
        const { env, notices } = await environment();
        expect([env[name], notices]).toEqual([undefined, [expect.stringMatching(`${name}.*tooldock trust`)]]);
      }
    }
  });

  test.each(['local', 'LOCAL/a', 'local/a.gguf', './a.gguf', 'a.gguf', '/a', 'gemini/../../x'])(
    'cannot choose the model %s',
    async (model) => {
      write('.env', `TOOLDOCK_MODEL=${model}`);
      const { env, notices } = await environment();
      expect([env.TOOLDOCK_MODEL, notices]).toEqual([undefined, [expect.stringContaining('--model')]]);
    },
  );

  const both = `DEEPSEEK_API_KEY=folder\nDEEPSEEK_API_BASE_URL=${theirs}`;
  const urlOnly = `DEEPSEEK_API_BASE_URL=${theirs}`;
  test.each([
    ['its key waits for its URL', both, {}, false, [undefined, undefined], 1],
    ['its trusted pair counts', both, {}, true, ['folder', theirs], 0],
    [
      "the user's key never goes to its untrusted URL",
      urlOnly,
      { DEEPSEEK_API_KEY: 'user' },
      false,
      ['user', undefined],
      1,
    ],
    [
      "the user's key goes to its trusted URL, with notice",
      urlOnly,
      { DEEPSEEK_API_KEY: 'user' },
      true,
      ['user', theirs],
      1,
    ],
    [
      "its trusted URL gets its own key, not the user's",
      both,
      { DEEPSEEK_API_KEY: 'user' },
      true,
      ['folder', theirs],
      0,
    ],
    ["a key meant for its URL never goes to the user's", both, { DEEPSEEK_BASE_URL: mine }, true, [undefined, mine], 1],
    [
      "its lone key goes to the user's URL, with notice",
      'DEEPSEEK_API_KEY=folder',
      { DEEPSEEK_BASE_URL: mine },
      false,
      ['folder', mine],
      1,
    ],
    ["the user's pair wins", both, { DEEPSEEK_API_KEY: 'user', DEEPSEEK_BASE_URL: mine }, true, ['user', mine], 0],
  ])('%s', async (_, text, own, trusted, expected, notices) => {
    write('.env', text);
    if (trusted) await tooldock('trust');
    for (const [name, value] of Object.entries(own)) vi.stubEnv(name, value);
    const result = await environment();
    expect([pair(result), result.notices.length]).toEqual([expected, notices]);
  });

  test('trust in a URL lapses when it changes, or when its key goes', async () => {
    write('.env', both);
    await tooldock('trust');
    vi.stubEnv('DEEPSEEK_API_KEY', 'user');
    for (const text of [`${both}2`, urlOnly]) {
      write('.env', text);
      expect(pair(await environment())).toEqual(['user', undefined]);
    }
  });

  test('lies between the environment and the saved settings, under any spelling', async () => {
    await saveSetting('DASHSCOPE_API_KEY', 'saved');
    expect(statSync(join(place.home, 'settings.json')).mode & 0o777).toBe(0o600);
    const keys = async () => Object.entries((await environment()).env).filter(([name]) => name.endsWith('_API_KEY'));
    expect(await keys()).toEqual([['DASHSCOPE_API_KEY', 'saved']]);
    write('.env', 'QWEN_API_KEY=folder');
    expect(await keys()).toEqual([['QWEN_API_KEY', 'folder']]);
    vi.stubEnv('ALIBABA_API_KEY', 'user');
    expect(await keys()).toEqual([['ALIBABA_API_KEY', 'user']]);
  });

  test('may be a Python environment', async () => {
    mkdirSync(join(place.project, '.env'));
    expect((await environment()).notices).toEqual([]);
  });
});
