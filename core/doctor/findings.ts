// What passes between `pi-stamina doctor` and the host that it starts.
import * as v from "valibot";

/** Set in the host's environment, to "cost-budget" if the user has set `budget.maxCost` and else to "plain". */
export const DOCTOR_VARIABLE = "PI_STAMINA_DOCTOR";
export const DOCTOR_COMMAND = "stamina-doctor";
/** The one tool that the doctor adds. It returns a fixed text. */
export const SAMPLE_TOOL = "read_sample_log";
/** The type of the session record that carries a finding. */
export const FINDING = "stamina:finding";
/** No request is started that would take the whole examination past this. */
export const DOCTOR_TOKENS = 50_000;

export const FINDING_SCHEMA = v.object({
  /** "spent" is the last of every examination that came to its end. */
  check: v.picklist([
    "pi",
    "settings",
    "predecessors",
    "price",
    "plan",
    "provider",
    "warning",
    "nudge",
    "summary",
    "cache",
    "opinions",
    "spent",
  ]),
  status: v.picklist(["ok", "note", "skipped", "failed"]),
  text: v.string(),
  /** What to change. Every failure has one. */
  fix: v.optional(v.string()),
});

export type DoctorFinding = v.InferOutput<typeof FINDING_SCHEMA>;
