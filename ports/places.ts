/** Where the user's files are. Absolute paths. */
export interface Places {
  home: string;
  /** The host's folder for the user's settings. */
  agentDir: string;
  tmpDir: string;
  env: Readonly<Record<string, string | undefined>>;
  /** Set when nobody named these places. Nothing is then read or written in them, or in the working folder. */
  offLimits?: boolean;
}
