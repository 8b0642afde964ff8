import { render } from 'preact';
import { connect } from './api.js';
import { App } from './app.js';

void connect();
render(<App />, document.body);
