export interface Clock {
  /** Epoch ms. */
  now(): number;
  /**
   * Resolves once the wall clock shows `time`, also when the machine slept in between, or as soon as `signal` aborts.
   * Keeps the process alive meanwhile. Never rejects.
   */
  sleepUntil(time: number, signal?: AbortSignal): Promise<void>;
}
