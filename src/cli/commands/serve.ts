import type { Command } from 'commander';

export function defineServeCommand(_program: Command): void {}
