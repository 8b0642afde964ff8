import type { Command } from 'commander';

export function defineCheckCommand(_program: Command): void {}
