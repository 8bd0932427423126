// The door to the doctor's examination.
export { examine } from "./doctor/examine.ts";
export type { Examinee, ExchangeResult, HostRemedies, SampleExchange } from "./doctor/examinee.ts";
export { isAccountFault } from "./doctor/remedies.ts";
export { sampleLog } from "./doctor/samples.ts";

export { classifyProviderError } from "./reading/errors/index.ts";
