import { expect, test } from 'vitest';
import { runCommand } from '../support/command.js';
import { configWith, showroom, startInspector } from '../support/inspector.js';
import { MOCK_KEY, startStrictModel } from '../support/strict-model.js';
import { button, expectText, field, openPage } from './page.js';

async function say(page, text) {
  await field(page, 'Message').fill(text);
  await button(page, 'Send').waitFor();
  await page.keyboard.press('Enter');
}

test('a call waits for approval, and the conversation is saved, traced and can be deleted', async () => {
  const order = { calls: [{ name: 'order', arguments: { id: 9007199254740993n, note: 'a\u200bb' } }] };
  await using model = await startStrictModel([order, 'Not ordered.', order, 'It is **ordered**.', 'Once more.']);
  await using ui = await startInspector(configWith({ showroom }), model.env);
  const page = await openPage(ui.url, '#chat');
  const [log, card] = [page.getByRole('log'), page.getByRole('region', { name: 'order' }).last()];

  await say(page, 'Order it');
  await expectText(card, '"id": 9007199254740993');
  await expectText(card, 'a\\u200bb');
  await button(card, 'Deny').click();
  await expectText(log, 'Not ordered.');
  await say(page, 'Do order it');
  await button(card, 'Allow once').waitFor();
  expect((await ui.rows({ words: 'tools/call' })).rows).toEqual([]);

  await page.reload();
  await button(card, 'Allow once').click();
  await expectText(log.locator('strong'), 'ordered');
  await card.getByRole('button', { name: 'Done' }).click();
  await expectText(card, 'Result\n{\n  "id": 9007199254740993');
  expect(model.requests[3].results[0].text).toContain('9007199254740993');

  await page.getByRole('link', { name: 'Trace' }).click();
  await page.getByRole('option', { name: 'model/answer' }).last().click();
  await button(page, 'Edit and resend').click();
  await field(page, 'Parameters').press('Control+Enter');
  await expectText(page.getByRole('region', { name: 'Result' }), 'Once more.');
  expect(model.refusals).toEqual([]);

  const saved = async () => (await runCommand(['conversations'], { env: { TOOLDOCK_HOME: ui.home } })).stdout;
  expect(await saved()).toContain('Order it');
  await page.getByRole('link', { name: 'Chat' }).click();
  await button(page, 'New conversation').click();
  await page.getByText('What would you like to know?').waitFor();
  await page.getByRole('button', { name: 'Order it' }).click();
  await expectText(log, 'Not ordered.');
  await button(page, 'Delete').click();
  await button(page.getByRole('dialog'), 'Delete').click();
  await page.getByRole('button', { name: 'Order it' }).waitFor({ state: 'detached' });
  expect(await saved()).not.toContain('Order it');
});

test('with no model, Chat says how to get one; then a reply streams, and can be stopped', async () => {
  await using model = await startStrictModel([
    { text: '从前有座山，', cut: 'hang' },
    '**注意：**山上有**“庙”**。`**代码：**` ***The end.***',
  ]);
  await using ui = await startInspector(['greeter'], { ...model.env, DEEPSEEK_API_KEY: undefined });
  const page = await openPage(ui.url, '#chat');
  await expectText(page.locator('main'), 'DEEPSEEK_API_KEY');
  await button(page, 'Choose a model').click();
  await field(page, 'API key').press('Enter');
  await expectText(page.getByRole('dialog'), 'DeepSeek needs a key');
  await field(page, 'API key').fill(MOCK_KEY);
  await button(page, 'Use this model').click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });

  await say(page, 'A story');
  await expectText(page.getByRole('log'), '从前有座山，');
  await page.keyboard.press('Escape');
  await model.requests[0].closed;
  await expectText(page.getByRole('log'), 'Stopped');
  await say(page, 'Go on');
  await expectText(page.getByRole('log'), '注意：山上有“庙”。**代码：** The end.');
  await expect.poll(() => page.locator('.markdown strong').allInnerTexts()).toEqual(['注意：', '“庙”', 'The end.']);
});
