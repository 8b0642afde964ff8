import { fixture } from '../support/command.js';

export const cellar = {
  command: process.execPath,
  args: [fixture('cellar.mjs')],
  env: { CELLAR_PASSWORD: 'postgres', CELLAR_TOKEN: 'tk-cellar-81f3' },
};
