import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expandHome } from "../../core/index.ts";
import type { Places } from "../../ports/places.ts";

export function systemPlaces(env: Places["env"] = process.env): Places {
  const home = homedir();
  const configured = expandHome(env.PI_CODING_AGENT_DIR ?? "", home);
  return { home, agentDir: configured ? resolve(configured) : join(home, ".pi", "agent"), tmpDir: tmpdir(), env };
}
