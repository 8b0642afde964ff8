// Where a server lives. Config files produce these, and the client connects to them.

export interface ProcessTarget {
  command: string;
  args?: string[];
  /** Added to a minimal environment that holds no secrets. */
  env?: Record<string, string>;
  /** Pass this process's whole environment instead of the minimal one. */
  inheritEnv?: boolean;
  cwd?: string;
}

export interface OAuthSettings {
  clientId?: string;
  clientSecret?: string;
  /** The URL of a client ID metadata document. */
  clientMetadataUrl?: string;
  scopes?: string[];
  callbackPort?: number;
  /** `client_credentials` signs in with no person present. */
  grant?: 'authorization_code' | 'client_credentials';
  /** A PEM key for `private_key_jwt`, in place of `clientSecret`. */
  privateKey?: string;
  signingAlgorithm?: string;
}

export interface UrlTarget {
  url: string;
  headers?: Record<string, string>;
  /** Detected when left out. */
  transport?: 'http' | 'sse';
  /** `false` never signs in. */
  oauth?: OAuthSettings | false;
}

/** Times are in milliseconds. */
export interface ConnectionLimits {
  /** For the server's start. Default 120 s. */
  startTimeout?: number;
  /** For a call without progress. Default 5 min. */
  timeout?: number;
  /** For a call in all. Default 1 h. */
  maxTotalTimeout?: number;
  /** For one message from the server. Default 64 MiB. */
  maxMessageBytes?: number;
  /** Nesting of one message. Default 128. */
  maxDepth?: number;
  /** Pages of one list. Default 1,000. */
  maxListPages?: number;
  /** Items of one list. Default 50,000. */
  maxListItems?: number;
}

/** How a hub treats one server. Tool patterns are names, with `*` for any run of characters. */
export interface ServerSettings extends ConnectionLimits {
  description?: string;
  includeTools?: string[];
  /** Wins over `includeTools`. */
  excludeTools?: string[];
  /** Tools that run without approval. */
  allowTools?: string[];
  /** Always wait for this server, and fail if it cannot start. */
  required?: boolean;
  /** Stop the server after this many idle milliseconds. Off by default, since servers hold state. */
  idleTimeout?: number;
  /** The server is safe to copy: a gateway may run up to this many of its processes at once. */
  maxProcesses?: number;
  /** A gateway gives each token a process of its own. */
  processPerToken?: boolean;
}

export type ServerConfig = (ProcessTarget | UrlTarget) & ServerSettings;
