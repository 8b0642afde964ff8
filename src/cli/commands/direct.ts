import type { Command } from 'commander';

export function defineDirectCommands(_program: Command): void {}
