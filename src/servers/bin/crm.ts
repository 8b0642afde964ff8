import { createCrm } from '../crm/server.js';

await createCrm().serve();
