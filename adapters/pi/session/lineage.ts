/** pi-subagents names a child's session `<type>#<start of the agent's id>`. */
const SUBAGENT_NAME = /#[0-9a-f]{8}$/;

/** The path of the session that started a subagent. A fork has a parent too, so the name has to tell them apart. */
export function spawnerOf(parentSession: unknown, name: unknown): string | undefined {
  const isSubagent = typeof parentSession === "string" && typeof name === "string" && SUBAGENT_NAME.test(name);
  return isSubagent ? parentSession : undefined;
}
