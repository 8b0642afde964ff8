export interface Finding {
  level: 'error' | 'warning';
  area: 'set-up' | 'protocol' | 'portability' | 'description';
  server?: string;
  tool?: string;
  problem: string;
  fix?: string;
}

/** What a rule finds, before it is known where and how gravely. */
export type Flaw = Pick<Finding, 'problem' | 'fix'>;
