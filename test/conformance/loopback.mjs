// Preloaded into the suite, whose mocks listen on every interface and which fetches a client's metadata URL.
import { Server, Socket } from 'node:net';

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1)$/i;

for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];

// Giving `listen` a host would make it asynchronous, and the suite reads its port at once.
const bind = Server.prototype._listen2;
Server.prototype._listen2 = function (address, port, family, ...rest) {
  if (LOOPBACK.test(address)) return bind.call(this, address, port, family, ...rest);
  return bind.call(this, '127.0.0.1', port, 4, ...rest);
};

const connect = Socket.prototype.connect;
Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = typeof first === 'object' ? first.host : second;
  if (typeof host !== 'string' || LOOPBACK.test(host)) return connect.apply(this, args);
  process.nextTick(() => this.destroy(new Error(`Refused to connect to ${host}: this run stays on loopback`)));
  return this;
};
