import { createUsers } from '../users.js';

await createUsers().serve();
