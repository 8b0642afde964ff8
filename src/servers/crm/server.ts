import { homePath } from '../../platform/home.js';
import { VERSION } from '../../platform/version.js';
import { McpServer } from '../../server/index.js';
import type { Customer, Customers } from './customers.js';

const DEFAULT_PAGE = 50;
const MAX_SHOWN = 20;

const nameField = { type: 'string', minLength: 1, maxLength: 200 } as const;
const phoneField = { type: 'string', minLength: 1, maxLength: 50 } as const;
const idField = { type: 'integer', minimum: 0, maximum: Number.MAX_SAFE_INTEGER } as const;

const show = ({ id, name, phone }: Customer): string => `${name} (id ${id}, phone ${phone})`;

function showAll(customers: Customer[]): string {
  const more = customers.length > MAX_SHOWN ? `; and ${customers.length - MAX_SHOWN} more` : '';
  return customers.slice(0, MAX_SHOWN).map(show).join('; ') + more;
}

function cleaned(field: string, text: string): string {
  const trimmed = text.trim();
  const isBlank = /^[\s\p{Default_Ignorable_Code_Point}]*$/u.test(trimmed);
  if (isBlank || /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]/u.test(trimmed)) {
    throw new Error(`The ${field} must be one line of text, and not blank.`);
  }
  return trimmed;
}

export function createCrm(): McpServer {
  const server = new McpServer({ name: 'crm', version: VERSION });
  let opened: Customers | undefined;
  async function open(): Promise<Customers> {
    const { Customers } = await import('./customers.js');
    opened ??= new Customers(homePath('data', 'crm.db'));
    return opened;
  }

  server.registerTool(
    'add_customer',
    {
      title: 'Add a customer',
      description: 'Save a new customer with a name and a phone number. Two customers may have the same name.',
      inputSchema: {
        type: 'object',
        properties: {
          name: { ...nameField, description: "The customer's full name." },
          phone: { ...phoneField, description: "The customer's phone number, as text." },
        },
        required: ['name', 'phone'],
        additionalProperties: false,
      },
      annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false },
    },
    async ({ name, phone }) => {
      if (!/\d/.test(phone.normalize('NFKC'))) throw new Error('The phone number has no digit. Ask the user for it.');
      const { customer, added, namesakes } = (await open()).add(cleaned('name', name), cleaned('phone', phone));
      if (!added) return `${show(customer)} is already a customer; nothing was added.`;
      return `Added ${show(customer)}.${namesakes.length > 0 ? ` Others with this name: ${showAll(namesakes)}.` : ''}`;
    },
  );

  server.registerTool(
    'get_customer',
    {
      title: 'Look up a customer',
      description: "Look up a customer's phone number and id by name. Returns every customer who has that name.",
      inputSchema: {
        type: 'object',
        properties: { name: { ...nameField, description: "One customer's full name." } },
        required: ['name'],
        additionalProperties: false,
      },
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    async (args) => {
      const name = cleaned('name', args.name);
      const store = await open();
      const customers = store.named(name);
      let text = showAll(customers);
      if (customers.length > 1) text = `${customers.length} different customers are named ${name}: ${text}`;
      if (customers.length === 0) {
        const similar = store.containing(name, 5);
        text = `No customer is named ${name}.${similar.length > 0 ? ` Names that contain it: ${showAll(similar)}` : ''}`;
      }
      return { content: [{ type: 'text', text }], structuredContent: { customers } };
    },
  );

  server.registerTool(
    'delete_customer',
    {
      title: 'Delete a customer',
      description:
        'Permanently delete one customer, by name or by id. If several customers fit, nothing is deleted and they are listed.',
      inputSchema: {
        type: 'object',
        properties: {
          name: { ...nameField, description: "The customer's full name." },
          id: { ...idField, description: "The customer's id, if a lookup gave it. Never guess it." },
          phone: { ...phoneField, description: "The customer's phone number, to choose among those with one name." },
        },
        additionalProperties: false,
      },
      annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: false },
    },
    async ({ name, id, phone }) => {
      if (name === undefined && id === undefined) throw new Error("Give the customer's name or id.");
      const matches = (await open()).deleteOne({ id, phone, name: name && cleaned('name', name) });
      if (matches.length === 1) return `Deleted ${showAll(matches)}.`;
      if (matches.length === 0)
        throw new Error(`No customer fits ${JSON.stringify({ name, id, phone })}; nothing was deleted.`);
      throw new Error(
        `${matches.length} customers are named ${name}, so nothing was deleted: ${showAll(matches)}. ` +
          'Ask the user which one is meant, then call again with that id.',
      );
    },
  );

  server.registerTool(
    'list_customers',
    {
      title: 'List customers',
      description: 'List customers with their ids and phone numbers, oldest first, one page at a time, with the total.',
      inputSchema: {
        type: 'object',
        properties: {
          limit: {
            type: 'integer',
            minimum: 1,
            maximum: 1000,
            description: `How many to return. Default ${DEFAULT_PAGE}.`,
          },
          after: { ...idField, description: 'For the next page: the value of nextAfter in the last result.' },
        },
        additionalProperties: false,
      },
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    async ({ limit = DEFAULT_PAGE, after = 0 }) => {
      const store = await open();
      const found = store.after(after, limit + 1);
      const customers = found.slice(0, limit);
      return { total: store.count(), customers, ...(found.length > limit && { nextAfter: customers.at(-1)?.id }) };
    },
  );

  return server;
}
