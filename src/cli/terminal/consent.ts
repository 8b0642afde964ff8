// Everything that a server or model may do only if the user agrees.
import type { Approval, ApprovalRequest } from '../../agent/events.js';
import type { InputContext } from '../../client/options.js';
import { isLoopback } from '../../platform/http.js';
import { contentText } from '../../protocol/content.js';
import type {
  ContentBlock,
  CreateMessageRequestParams,
  ElicitRequestParams,
  ElicitResult,
} from '../../protocol/types.js';
import { openInBrowser } from '../browser.js';
import { terminalJson } from '../output.js';
import { callName } from './describe.js';
import type { Dialog } from './dialog.js';
import { fillForm } from './form.js';
import type { Choice } from './menu.js';
import { bold, clean, dim, oneLine, yellow } from './style.js';
import type { Terminal } from './terminal.js';
import { hang, truncate, wrapExactly, wrapUnder } from './wrap.js';

const OUTCOMES = { accept: 'Sent.', decline: 'Declined.', cancel: 'Cancelled.' };
const yesOrNo = (yes: string): Choice<boolean>[] => [
  { value: true, label: yes, key: 'y' },
  { value: false, label: 'No', key: 'n' },
];

/** JSON in which characters that take no room are spelled out too, so that nothing is approved unseen. */
function exactJson(value: unknown): string {
  const spelled = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return terminalJson(value, 2).replace(/[\p{DI}\p{Zl}\p{Zp}]/gu, (hidden) => hidden.split('').map(spelled).join(''));
}

export function approveCall(terminal: Terminal, request: ApprovalRequest): Promise<Approval> {
  const { call, description, changes, signal } = request;
  return terminal.dialog(signal, async (dialog) => {
    const { width } = terminal;
    const details = [
      ...(description ? [dim(truncate(oneLine(description), width))] : []),
      ...(changes ? dialog.lines('You always allowed this tool, but it has changed since:', yellow) : []),
      ...(changes ?? []).flatMap((change) => wrapUnder('  - ', yellow(clean(change)), width)),
      ...hang('  ', wrapExactly(exactJson(call.arguments), width - 2)),
    ];
    const answer = await dialog.choose<Approval>({ question: `Allow ${oneLine(callName(call))}?`, details }, [
      { value: 'once', label: 'Yes, once', key: 'y' },
      {
        value: 'always',
        label: 'Always',
        hint: 'with any arguments, until the tool changes or you revoke it',
        key: 'a',
      },
      { value: 'deny', label: 'No', key: 'n' },
    ]);
    return answer ?? 'deny';
  });
}

export function approveSampling(
  terminal: Terminal,
  request: CreateMessageRequestParams,
  { server, signal }: InputContext,
): Promise<boolean> {
  return terminal.dialog(signal, async (dialog) => {
    const said = request.messages.map(({ role, content }) => {
      const blocks = [content].flat() as ContentBlock[];
      return [
        role,
        blocks
          .map((block) => ('toolUseId' in block || 'input' in block ? exactJson(block) : contentText(block)))
          .join('\n'),
      ];
    });
    const details = [...(request.systemPrompt ? [['system', request.systemPrompt]] : []), ...said].flatMap(
      ([role, text]) => wrapUnder('  ', dim(`${oneLine(String(role))}: `) + clean(String(text)), terminal.width),
    );
    const question = `${server} asks to use your model, for up to ${request.maxTokens} tokens. Allow it?`;
    return (await dialog.choose({ question, details }, yesOrNo('Yes, and send it the reply'))) === true;
  });
}

/** Shows the whole URL, and opens it only if the user agrees. */
async function offerPage(dialog: Dialog, address: string): Promise<ElicitResult['action']> {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') {
    dialog.say(`Not opened, since it is not a web page: ${address}`, yellow);
    return 'decline';
  }
  // Left for the terminal to wrap, so that it can be copied whole.
  dialog.screen.print([url.href.replace(url.host, bold)]);
  if (url.hostname.includes('xn--')) dialog.say('This name has foreign letters, and may imitate another site.', yellow);
  if (url.protocol === 'http:' && !isLoopback(url.hostname)) dialog.say('This page is not encrypted.', yellow);
  const answer = await dialog.choose({ question: `Open this page on ${url.host}?` }, [
    { value: 'open', label: 'Yes, in my browser', key: 'y' },
    { value: 'self', label: 'I will open it myself', key: 'm' },
    { value: 'no', label: 'No', key: 'n' },
  ]);
  if (answer === 'open' && !(await openInBrowser(url))) {
    dialog.say('No browser could be started. Open the address yourself.', yellow);
  }
  return answer === undefined ? 'cancel' : answer === 'no' ? 'decline' : 'accept';
}

export function elicit(
  terminal: Terminal,
  request: ElicitRequestParams,
  { server, signal }: InputContext,
): Promise<ElicitResult> {
  return terminal.dialog(signal, async (dialog) => {
    dialog.screen.print(
      wrapUnder(yellow('? '), `${bold(`${oneLine(server)} asks:`)} ${clean(request.message ?? '')}`, terminal.width),
    );
    const result =
      request.mode === 'url'
        ? { action: await offerPage(dialog, request.url) }
        : await fillForm(dialog, server, request.requestedSchema ?? {});
    dialog.say(`  ${OUTCOMES[result.action]}`, dim);
    return result;
  });
}

export function signIn(terminal: Terminal, url: URL, { server, signal }: InputContext): Promise<void> {
  return terminal.dialog(signal, async (dialog) => {
    dialog.screen.print(wrapUnder(yellow('? '), bold(`${oneLine(server)} needs you to sign in.`), terminal.width));
    if ((await offerPage(dialog, url.href)) !== 'accept') {
      throw new Error(`You did not sign in to ${server}. To do so later, run: tooldock login ${server}`);
    }
    dialog.say('  Waiting for you to finish in the browser.', dim);
  });
}
