import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { ReadJournal, ReportFailure, SettingsStore, Stamina } from "../../core/index.ts";
import type { Companion } from "../../ports/companion.ts";
import type { HostProfile } from "../../ports/host-profile.ts";
import type { Places } from "../../ports/places.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { PiHost } from "./host.ts";
import type { ProcessRole } from "./process/role.ts";
import type { HeldMessages } from "./telling/held-messages.ts";

/** Everything that belongs to the session which Pi has open. */
export interface Attached extends Stamina {
  session: SessionStore;
  host: PiHost;
  profile: HostProfile;
  companions: readonly Companion[];
  places: Places;
  journal: ReadJournal;
  settings: SettingsStore;
  role: ProcessRole;
  report: ReportFailure;
  held: HeldMessages;
  /** How many of our own handlers Pi is waiting for, as during a check, a wait or a side request. */
  handlersAtWork: number;
  /** Brings the footer up to date with `/stamina off` and the watchdog's switch. */
  showSwitches(): void;
  detach(): Promise<void>;
}

/** Makes a handler for Pi that does nothing while no session is open, and whose failure Pi never sees. */
export type Guard = <Event extends { type: string }, Result>(
  handle: (event: Event, attached: Attached, ctx: ExtensionContext) => Result | Promise<Result>,
) => (event: Event, ctx: ExtensionContext) => Promise<Result | undefined>;

/** A failure of ours is reported once, and Pi carries on as it would alone. */
export function guardWith(current: () => Attached | undefined): Guard {
  return (handle) => async (event, ctx) => {
    const attached = current();
    try {
      return attached && (await atWork(attached, () => handle(event, attached, ctx)));
    } catch (error) {
      attached?.report(`handle ${event.type}`, error);
      return undefined;
    }
  };
}

/** Does work of ours that may take long, and that must not pass for another extension's handler that hangs. */
export async function atWork<T>(attached: Attached, work: () => T | Promise<T>): Promise<T> {
  attached.handlersAtWork++;
  try {
    return await work();
  } finally {
    attached.handlersAtWork--;
  }
}
