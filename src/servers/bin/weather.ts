import { createWeather } from '../weather/server.js';

await createWeather().serve();
