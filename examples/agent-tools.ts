// Plain functions as tools, an approval, a hook and a typed answer.
import { Agent, defineTool } from 'tooldock';
import { z } from 'zod';

const stock = new Map([['tea', 3]]);

await using agent = new Agent({
  tools: {
    list_stock: () => Object.fromEntries(stock),
    reorder: defineTool({
      description: 'Order more of an item',
      inputSchema: { item: z.string(), count: z.number().int() },
      needsApproval: true,
      run: ({ item, count }) => stock.set(item, (stock.get(item) ?? 0) + count).get(item),
    }),
  },
  approve: ({ call }) => (Number(call.arguments.count) <= 10 ? 'once' : 'deny'),
  afterCall: (call) => console.error('ran', call.name),
});

const { output } = await agent.ask('Bring the tea up to 10.', { output: z.object({ ordered: z.number() }) });
console.log(`Ordered ${output?.ordered}; ${stock.get('tea')} in stock.`);
