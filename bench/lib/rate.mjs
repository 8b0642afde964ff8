const WARM_UP = 1000;
const MEASURED = 2000;

/** Calls a second, after a warm-up. `lanes` loops each wait for one call, whose answer is checked. */
export async function rateOf(lanes, add) {
  let calls = 0;
  async function runFor(milliseconds) {
    const started = performance.now();
    const before = calls;
    await Promise.all(
      Array.from({ length: lanes }, async (_, lane) => {
        while (performance.now() - started < milliseconds) {
          const a = calls++;
          const { content } = await add(a, lane);
          if (content[0].text !== String(a + lane)) throw new Error(`${a} + ${lane} gave ${JSON.stringify(content)}`);
        }
      }),
    );
    return ((calls - before) * 1000) / (performance.now() - started);
  }
  await runFor(WARM_UP);
  return runFor(MEASURED);
}
