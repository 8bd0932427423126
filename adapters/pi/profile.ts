import type { HostProfile } from "../../ports/host-profile.ts";

/** Pi's commands and wording. Its extensions bring tools of any name, so `base` tells what those do. */
export function piProfile(base: HostProfile): HostProfile {
  return {
    useOf: (call) => (call.tool === "get_subagent_result" ? { kind: "poll" } : base.useOf(call)),
    volatileText: /pi-(?:bash|powershell|output)-[0-9a-f]+/g,
    commands: { compact: "/compact", recover: "/recover" },
  };
}
