import type { Command } from 'commander';

export function defineUiCommand(_program: Command): void {}
