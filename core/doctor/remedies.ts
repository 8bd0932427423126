import type { ProviderErrorKind, ProviderFault } from "../reading/errors/index.ts";
import type { ExchangeResult, HostRemedies } from "./examinee.ts";
import type { DoctorFinding } from "./findings.ts";

const ACCOUNT_FAULTS: readonly ProviderErrorKind[] = ["auth", "billing", "usage-limit", "rate-limit"];

/** Whether any request would meet this fault, so that there is no use in sending more. */
export function isAccountFault({ kind }: ProviderFault): boolean {
  return ACCOUNT_FAULTS.includes(kind);
}

/** The finding for a failure that none of our messages caused. */
export function providerFailure(result: ExchangeResult, remedies: HostRemedies): DoctorFinding {
  const failed = (text: string, fix: string): DoctorFinding => ({ check: "provider", status: "failed", text, fix });
  switch (result.kind) {
    case "failed":
      return failed(`A request failed: ${result.fault.gist}`, remedyFor(result.fault, remedies));
    case "empty":
      // Some local servers answer a request that is too large for them in this way.
      return result.afterResult
        ? failed("The reply to a tool's result of about 5,000 tokens was empty", remedies.window)
        : failed("The model's reply was empty", `${remedies.connection}, or ${remedies.anotherModel}`);
    case "silent":
      return failed("The model sent nothing in time", `${remedies.connection}, or raise watchdog.streamSilenceSeconds`);
    case "too-long":
      return failed("The model's reply did not end within the doctor's tokens", remedies.thinking);
    default:
      return failed("The request was never sent, or something aborted it", remedies.extensions);
  }
}

function remedyFor({ kind }: ProviderFault, remedies: HostRemedies): string {
  switch (kind) {
    case "auth":
      return remedies.credentials;
    case "billing":
      return `add credit to the account, or ${remedies.anotherModel}`;
    case "usage-limit":
    case "rate-limit":
    case "overloaded":
      return `try again later, or ${remedies.anotherModel}. In a run, waits.fallbackModels carries on meanwhile`;
    case "overflow":
      return remedies.window;
    case "other":
      return `${remedies.connection}, or ${remedies.anotherModel}`;
  }
}
