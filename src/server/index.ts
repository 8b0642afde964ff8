export { ErrorCode, McpError } from '../protocol/errors.js';
