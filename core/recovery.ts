// The door to finding saved sessions, and what they left undone.
export { type Findings, type Inspection, inspectionOf } from "./recovery/analysis/findings.ts";
export { caveatsOf, tally } from "./recovery/messages/notices.ts";
export { gatherEvidence } from "./recovery/report/evidence.ts";
export { printable } from "./recovery/report/markdown.ts";
export { renderReport } from "./recovery/report/render.ts";
export { findSession, isPath, newestSession, savedSessions } from "./recovery/saved/find.ts";
export { examineSaved, inspect } from "./recovery/saved/inspect.ts";
export { restartPrompt } from "./recovery/saved/restart-prompt.ts";

export { readActiveBranch } from "./session/active-branch.ts";
