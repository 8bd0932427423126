/** A short run that ends in one question to the model, and the answer that the question should get. */
export type Case = {
  ask: "closing" | "verdict" | "loop";
  want: string;
  /** The language of the user and the agent. */
  language: string;
  prompt: string;
  /** The project's AGENTS.md. */
  rules?: string;
  /** The run is in a git repository, where it changes nothing. */
  inGit?: boolean;
  /** Each shell command with its output. An output that starts with "!" is that of a failure. */
  steps?: [command: string, output: string][];
  reply?: string;
};

export const times = (count: number, step: (n: number) => [string, string]) =>
  Array.from({ length: count }, (_, index) => step(index + 1));
