import type { Command } from 'commander';

export function defineLoginCommands(_program: Command): void {}
