/** Rejects as soon as `signal` aborts, even if `work` takes no notice of it. */
export function abortable<T>(work: PromiseLike<T> | T, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort, { once: true });
    void Promise.resolve(work)
      .then(resolve, reject)
      .then(() => signal.removeEventListener("abort", abort));
  });
}
