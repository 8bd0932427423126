/** Where the user's files are. Absolute paths. */
export interface Places {
  home: string;
  /** The host's folder for the user's settings. */
  agentDir: string;
  tmpDir: string;
  env: Readonly<Record<string, string | undefined>>;
}
