import type { Command } from 'commander';

export function defineConfigCommands(_program: Command): void {}
