import { createCalculator } from '../calculator/server.js';

await createCalculator().serve();
