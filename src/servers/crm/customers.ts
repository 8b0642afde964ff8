import { dirname } from 'node:path';
import Database from 'libsql';
import { messageOf } from '../../platform/errors.js';
import { makePrivateFolder } from '../../platform/files.js';

export interface Customer {
  id: number;
  name: string;
  phone: string;
}

const FORMAT = 1;
/** How long to wait for another process to finish its write. */
const BUSY_TIMEOUT = 30_000;
/** AUTOINCREMENT never gives a deleted customer's id to another. With `totals`, a page need not count every row. */
const TABLES = `
  CREATE TABLE customers (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, name_key TEXT NOT NULL, phone TEXT NOT NULL
  );
  CREATE INDEX customers_by_name ON customers (name_key);
  CREATE TABLE totals (customers INTEGER NOT NULL);
  INSERT INTO totals VALUES (0);
  CREATE TRIGGER count_added AFTER INSERT ON customers BEGIN UPDATE totals SET customers = customers + 1; END;
  CREATE TRIGGER count_deleted AFTER DELETE ON customers BEGIN UPDATE totals SET customers = customers - 1; END;
  PRAGMA user_version = ${FORMAT};`;

/** Names that a reader would take for the same are the same, so that a delete sees every one of them. */
const nameKey = (name: string): string =>
  name
    .normalize('NFKC')
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/[‘’ʼ`]/g, "'")
    .replace(/[•・‧]/g, '·')
    .replace(/\p{Dash}/gu, '-')
    .replace(/\s+/g, ' ')
    .replace(/(?<=[\p{Script=Han}·]) (?=[\p{Script=Han}·])/gu, '')
    .trim()
    .toLowerCase();
const phoneKey = (phone: string): string =>
  phone.normalize('NFKC').replace(/[\s().\p{Dash}\p{Default_Ignorable_Code_Point}]/gu, '');

/** The customers in one SQLite file, which several processes may use at once. */
export class Customers {
  readonly #database: Database.Database;

  constructor(path: string) {
    try {
      makePrivateFolder(dirname(path));
      this.#database = new Database(path, { timeout: BUSY_TIMEOUT });
      if (this.#format() === 0) this.#transaction(() => this.#format() === 0 && this.#database.exec(TABLES));
      if (this.#format() !== FORMAT) throw new Error('A newer tooldock wrote it; upgrade to use it.');
    } catch (cause) {
      throw new Error(`Cannot use the customer database ${path}: ${messageOf(cause)}`, { cause });
    }
  }

  /** The same name with the same phone number is the same customer. */
  add(name: string, phone: string): { customer: Customer; added: boolean; namesakes: Customer[] } {
    return this.#transaction(() => {
      const namesakes = this.named(name);
      const same = namesakes.find((customer) => phoneKey(customer.phone) === phoneKey(phone));
      if (same) return { customer: same, added: false, namesakes };
      const { lastInsertRowid } = this.#database
        .prepare('INSERT INTO customers (name, name_key, phone) VALUES (?, ?, ?)')
        .run(name, nameKey(name), phone);
      return { customer: { id: Number(lastInsertRowid), name, phone }, added: true, namesakes };
    });
  }

  named(name: string): Customer[] {
    return this.#select('name_key = ? ORDER BY id', nameKey(name));
  }

  containing(part: string, limit: number): Customer[] {
    return this.#select('instr(name_key, ?) > 0 ORDER BY id LIMIT ?', nameKey(part), limit);
  }

  after(id: number, limit: number): Customer[] {
    return this.#select('id > ? ORDER BY id LIMIT ?', id, limit);
  }

  count(): number {
    return this.#number('SELECT customers FROM totals');
  }

  /** Returns the customers who fit every given detail, and deletes only if that is exactly one. */
  deleteOne({ id, name, phone }: Partial<Customer>): Customer[] {
    return this.#transaction(() => {
      const candidates = name === undefined ? this.#select('id = ?', id ?? 0) : this.named(name);
      const matches = candidates.filter(
        (customer) =>
          (id ?? customer.id) === customer.id && phoneKey(phone ?? customer.phone) === phoneKey(customer.phone),
      );
      if (matches.length === 1) this.#database.prepare('DELETE FROM customers WHERE id = ?').run(matches[0]?.id);
      return matches;
    });
  }

  #select(condition: string, ...values: (string | number)[]): Customer[] {
    return this.#database.prepare(`SELECT id, name, phone FROM customers WHERE ${condition}`).all(values) as Customer[];
  }

  #number(query: string): number {
    return Number(this.#database.prepare(query).raw().all().flat()[0]);
  }

  #format(): number {
    return this.#number('PRAGMA user_version');
  }

  /** Takes the write lock first, so that nobody changes what `work` has read. */
  #transaction<T>(work: () => T): T {
    return this.#database.transaction(work).immediate();
  }
}
