export type Figure = { figure: string; baseline: string; ratio: number; wanted: string; holds: boolean };

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;

/** The medians of two trials that take turns, so that a busy machine slows both. */
export async function inTurns(rounds: number, ours: () => Promise<number>, baseline: () => Promise<number>) {
  const samples: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    samples[0].push(await ours());
    samples[1].push(await baseline());
  }
  return samples.map(median) as [number, number];
}

export function atMost(
  limit: number,
  figure: string,
  baseline: string,
  [ours, theirs]: [number, number],
  unit = "ms",
): Figure {
  const shown = (value: number) => `${value < 100 ? value.toFixed(1) : Math.round(value).toLocaleString("en")} ${unit}`;
  const ratio = ours / theirs;
  return {
    figure: `${figure}: ${shown(ours)}`,
    baseline: `${baseline}: ${shown(theirs)}`,
    ratio,
    wanted: limit < Infinity ? `at most ${limit}` : "no target",
    holds: ratio <= limit,
  };
}
