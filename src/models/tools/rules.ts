/** The ways in which a tool's definition can displease a provider. */
export type FaultKind =
  | 'name'
  | 'root-type'
  | 'root-combinator'
  | 'no-items'
  | 'key'
  | 'malformed'
  | 'old-dialect'
  | 'lookaround'
  | 'reference';

export interface Fault {
  kind: FaultKind;
  /** What is wrong, and where. */
  problem: string;
}

/** What one provider accepts as a tool. */
export interface ToolRules {
  maxTools?: number;
  /** The faults for which it refuses the whole request. */
  refuses: FaultKind[];
  /** The names it accepts, if more than letters, digits, `_` and `-` up to 64. */
  toolName?: RegExp;
  /** The property keys it accepts, if not all. */
  propertyKey?: RegExp;
  /** Each required key must be among the properties. */
  declareRequired?: boolean;
  /** Schema keywords that it refuses or ignores. */
  unsupported?: string[];
  /** The only schema keywords that it reads. */
  only?: string[];
}
