import type { Command } from 'commander';

export function defineChatCommands(_program: Command): void {}
