import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Places } from "../../ports/places.ts";

export function systemPlaces(env: Places["env"] = process.env): Places {
  const home = homedir();
  const configured = env.PI_CODING_AGENT_DIR?.replace(/^~(?=$|[/\\])/, () => home);
  return { home, agentDir: configured ? resolve(configured) : join(home, ".pi", "agent"), tmpDir: tmpdir(), env };
}
