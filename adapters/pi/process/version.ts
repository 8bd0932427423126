/** The release that added `appendUsage`, the newest of the hooks that we need. */
const OLDEST_PI = "1.8.0";

/** Why this Pi will not do, if it will not. */
export function versionProblem(version: string | undefined): string | undefined {
  if (version && version.localeCompare(OLDEST_PI, "en", { numeric: true }) >= 0) return undefined;
  return `pi-stamina needs Pi ${OLDEST_PI} or newer, and is switched off in this one (${version ?? "unknown"}). Update Pi.`;
}
