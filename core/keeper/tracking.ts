export type { TrackedEvent, TrackingConfig } from "../../ports/tracker.ts";
