// What every library's server offers: the same tool, checked by the same schema.
import { z } from 'zod';

export const info = { name: 'bench', version: '1.0.0' };
export const description = 'Add two numbers';
export const inputSchema = z.object({ a: z.number(), b: z.number() });
export const add = ({ a, b }) => ({ content: [{ type: 'text', text: String(a + b) }] });
/** With a port as its argument a server speaks HTTP, and without one stdio. */
export const port = process.argv[2] && Number(process.argv[2]);
