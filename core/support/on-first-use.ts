let lastLoad: Promise<unknown> = Promise.resolve();

/**
 * Wraps an `import()` that may be asked for twice at once. Pi's module loader (jiti) does not wait for a module that
 * it is still loading: it hands the second caller a module whose constants do not exist yet. So each import runs once,
 * and imports take turns, as two may share a dependency. `load` must not wait for another of these.
 */
export function onFirstUse<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let loading: Promise<Module> | undefined;
  return () => {
    if (!loading) lastLoad = loading = lastLoad.then(load, load);
    return loading;
  };
}
