// Installs node-llama-cpp under the cache folder, with only the prebuilt binaries that this machine can use.
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { LocalError } from '../../platform/errors.js';
import { makePrivateFolder } from '../../platform/files.js';
import type { Runtime } from './llama-types.js';
import { localPath, makeOnce, type SetupOptions } from './setup.js';

const VERSION = '3.21.1';
/** Roughly what npm downloads. */
export const RUNTIME_BYTES = 50_000_000;

const MACHINE = `${process.platform}-${process.arch}`;
const BINARIES: Record<string, string> = {
  'linux-x64': 'linux-x64',
  'linux-arm64': 'linux-arm64',
  'linux-arm': 'linux-armv7l',
  'linux-riscv64': 'linux-riscv64',
  'darwin-arm64': 'mac-arm64-metal',
  'darwin-x64': 'mac-x64',
  'win32-x64': 'win-x64',
  'win32-arm64': 'win-arm64',
};
/** Vulkan serves every maker's cards, at a fraction of the size of the CUDA builds. */
const VULKAN_BINARIES: Record<string, string> = { 'linux-x64': 'linux-x64-vulkan', 'win32-x64': 'win-x64-vulkan' };

const runtimeFolder = (): string => localPath(`node-llama-cpp-${VERSION}-${MACHINE}`);
const finishedMark = (): string => join(runtimeFolder(), 'installed');

export const isRuntimeInstalled = (): boolean => existsSync(finishedMark());

async function npmInstall(packages: string[], signal: AbortSignal | undefined): Promise<void> {
  const { spawn } = (await import('cross-spawn')).default;
  const flags = ['--prefix=.', '--global=false', '--omit=optional', '--ignore-scripts', '--save-exact'];
  const quiet = ['--no-audit', '--no-fund', '--no-update-notifier', '--loglevel=error'];
  // npm gets the real environment: a project's .env must not choose where code comes from.
  const npm = spawn('npm', ['install', ...flags, ...quiet, ...packages.map((name) => `${name}@${VERSION}`)], {
    cwd: runtimeFolder(),
    stdio: ['ignore', 'ignore', 'pipe'],
    signal,
  });
  let problem = '';
  npm.stderr?.setEncoding('utf8').on('data', (text: string) => {
    problem += text;
  });
  npm.on('error', (error: NodeJS.ErrnoException) => {
    problem = error.code === 'ENOENT' ? 'npm is not on the PATH.' : error.message;
  });
  const status = await new Promise((resolve) => npm.on('close', resolve));
  signal?.throwIfAborted();
  if (status === 0) return;
  throw new LocalError(
    'start_failed',
    `Could not install node-llama-cpp, which runs the local model:\n${problem.trim()}`,
  );
}

function importRuntime(): Promise<Runtime> {
  const entry = createRequire(finishedMark()).resolve('node-llama-cpp');
  return import(pathToFileURL(entry).href);
}

async function install({ onDownload, signal }: SetupOptions): Promise<void> {
  const binary = BINARIES[MACHINE];
  if (!binary) throw new LocalError('unsupported', `The local model has no build for ${MACHINE}. Use Ollama instead.`);
  const what = 'llama.cpp runtime';
  onDownload?.({ what, received: 0, total: RUNTIME_BYTES });
  await rm(runtimeFolder(), { recursive: true, force: true });
  makePrivateFolder(runtimeFolder());
  await writeFile(join(runtimeFolder(), 'package.json'), '{ "private": true }\n');
  await npmInstall(['node-llama-cpp', `@node-llama-cpp/${binary}`], signal);
  const vulkan = VULKAN_BINARIES[MACHINE];
  if (vulkan && (await (await importRuntime()).getLlamaGpuTypes('supported')).includes('vulkan')) {
    await npmInstall([`@node-llama-cpp/${vulkan}`], signal);
  }
  await writeFile(finishedMark(), '');
  onDownload?.({ what, received: RUNTIME_BYTES, total: RUNTIME_BYTES });
}

export async function loadRuntime(options: SetupOptions): Promise<Runtime> {
  await makeOnce(runtimeFolder(), isRuntimeInstalled, () => install(options), options);
  return importRuntime();
}
