// Loaded into every contender that is timed as a whole process: keeps it on loopback, and prints its peak memory.
const { fetch } = globalThis;
globalThis.fetch = (target, init) => {
  const { hostname } = new URL(target.url ?? target);
  if (hostname === '127.0.0.1') return fetch(target, init);
  console.error(`A contender tried to reach ${hostname}`);
  process.exit(1);
};

process.on('exit', () => console.error(`peak memory: ${process.resourceUsage().maxRSS / 1024}`));
