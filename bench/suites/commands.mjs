import { startInstantModel } from '../lib/instant-model.mjs';
import { benchPath, cli, contender, writeConfig } from '../lib/processes.mjs';
import { timesLess } from '../lib/report.mjs';
import { wholeProcess } from '../lib/whole-process.mjs';

const PEERS = ['SDK v2 + openai', 'SDK v1 + openai', 'AI SDK', 'LangChain', 'bare loop'];

export default async function* races() {
  const server = { command: process.execPath, args: [contender('server-bare')], env: { TOOLS: '40' } };
  const config = writeConfig('commands', { bench: server });
  const model = await startInstantModel(25);
  const ask = ['ask', 'Add them up.', '--config', config, '--base-url', model.url, '--model', 'instant', '--yes'];
  const peer = (name) => wholeProcess([contender('ask'), name, model.url, JSON.stringify(server)], model.answer);
  yield {
    title: '`ask`, whole process: 40 tools, 25 rounds of 3 calls, instant model',
    unit: 'ms',
    contenders: {
      tooldock: wholeProcess([cli, ...ask], model.answer),
      ...Object.fromEntries(PEERS.map((name) => [name, peer(name)])),
    },
    goals: [
      timesLess('times the fastest peer', 2, 'value'),
      timesLess('times LangChain', 5, 'value', 'LangChain'),
      timesLess('times less memory than the leanest peer', 1.33, 'memory'),
    ],
  };

  const mcporter = benchPath('node_modules/mcporter/dist/cli.js');
  yield {
    title: '`call`, whole process',
    unit: 'ms',
    contenders: {
      tooldock: wholeProcess([cli, 'call', 'bench', 'add', 'a=20', 'b=22', '--config', config], '42\n'),
      mcporter: wholeProcess([mcporter, '--config', config, 'call', 'bench.add', 'a=20', 'b=22'], '42\n'),
    },
    goals: [timesLess('times mcporter', 3, 'value')],
  };
}
