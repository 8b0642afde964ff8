import { createGreeter } from '../greeter.js';

await createGreeter().serve();
