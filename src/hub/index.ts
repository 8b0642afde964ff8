export { Hub } from './hub.js';
export { type SearchableTool, type SearchOptions, ToolIndex } from './search/tool-index.js';
export type * from './types.js';
