/** One check of a port's contract. Hand `name` and `run` to any test runner; `run` rejects when the adapter fails. */
export interface ContractCase {
  name: string;
  run(): Promise<void>;
}

/** Makes each check run on a subject of its own. */
export function casesOf<Subject>(
  make: () => Subject | Promise<Subject>,
  checks: Record<string, (subject: Subject) => void | Promise<void>>,
): ContractCase[] {
  return Object.entries(checks).map(([name, check]) => ({ name, run: async () => check(await make()) }));
}
