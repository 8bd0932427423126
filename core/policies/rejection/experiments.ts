import type { Message } from "../../session/context.ts";
import type { Lesson } from "../../journal/failure-records.ts";
import type { ProviderFault, RejectionCause } from "../../reading/errors/index.ts";
import {
  imagesOf,
  type Repair,
  unprovenFrom,
  withFewerImages,
  withoutBrokenCalls,
  withoutEmptyBlocks,
  withoutImages,
  withoutThinking,
} from "./repairs.ts";

/** A repair to try, under a name that is used once in each run of failures. */
export interface Experiment extends Repair {
  rule: string;
  lesson?: Omit<Lesson, "model">;
}

type Plan = (context: readonly Message[], fault: ProviderFault) => (Repair & Pick<Experiment, "lesson">) | undefined;

const unproven = (context: readonly Message[]): readonly Message[] => context.slice(unprovenFrom(context));

function fewerImages(share: number): Plan {
  return (context, { maxImages }) => {
    const held = context.flatMap(imagesOf).length;
    const isStated = share === 0.5 && maxImages !== undefined && maxImages < held;
    const count = isStated ? maxImages : Math.floor(held * share);
    const repair = withFewerImages(context, { count, bytes: Infinity });
    return repair && { ...repair, lesson: count > 0 ? { maxImages: count } : undefined };
  };
}

function fewerBytes(share: number): Plan {
  return (context) => {
    const held = context.flatMap(imagesOf).reduce((total, { data }) => total + data.length, 0);
    const text = context.reduce((total, message) => total + message.text.length, 0);
    const bytes = Math.floor(held * share);
    const repair = held > text / 4 ? withFewerImages(context, { count: Infinity, bytes }) : undefined;
    return repair && { ...repair, lesson: bytes > 0 ? { maxImageBytes: bytes } : undefined };
  };
}

/** Each takes away more than the one before it. */
const PLANS = {
  "new-images": (context) => withoutImages(unproven(context)),
  "all-images": (context) => withoutImages(context),
  "fewer-images": fewerImages(0.5),
  "far-fewer-images": fewerImages(0.15),
  "fewer-bytes": fewerBytes(0.7),
  "far-fewer-bytes": fewerBytes(0.25),
  // A compaction unbinds the thinking that it kept, which is all that there is when the next request fails.
  "new-thinking": (context) => (isJustCompacted(context) ? undefined : withoutThinking(unproven(context))),
  "all-thinking": (context) => withoutThinking(context),
  "nameless-calls": (context) => withoutBrokenCalls(context, () => false),
  "new-failed-calls": (context) => withoutBrokenCalls(unproven(context), ({ isError }) => isError),
  "all-failed-calls": (context) => withoutBrokenCalls(context, ({ isError }) => isError),
  "empty-blocks": (context) => withoutEmptyBlocks(context, () => false),
  "new-blocks": (context) => {
    const suspects = new Set(unproven(context));
    return withoutEmptyBlocks(context, (message) => suspects.has(message));
  },
} satisfies Record<string, Plan>;

const BY_CAUSE: Partial<Record<RejectionCause, (keyof typeof PLANS)[]>> = {
  image: ["new-images", "all-images"],
  "image-count": ["fewer-images", "far-fewer-images", "all-images"],
  bytes: ["fewer-bytes", "far-fewer-bytes"],
  thinking: ["new-thinking", "all-thinking"],
  call: ["nameless-calls", "new-failed-calls", "all-failed-calls"],
  "empty-block": ["empty-blocks", "nameless-calls", "new-blocks"],
};

/** With no reason given, the likeliest culprits are tried: what is plainly broken, then what is new. */
const WITHOUT_CAUSE: (keyof typeof PLANS)[] = [
  "nameless-calls",
  "empty-blocks",
  "fewer-images",
  "new-images",
  "new-thinking",
  "all-images",
  "all-thinking",
];

export function hasRepairs({ cause }: ProviderFault): boolean {
  return cause !== undefined && cause in BY_CAUSE;
}

/** The mildest repair for this fault that has something to change and has not been tried. */
export function nextExperiment(
  context: readonly Message[],
  fault: ProviderFault,
  tried: readonly (string | undefined)[],
): Experiment | undefined {
  for (const rule of fault.cause ? (BY_CAUSE[fault.cause] ?? []) : WITHOUT_CAUSE) {
    const repair = tried.includes(rule) ? undefined : (PLANS[rule] as Plan)(context, fault);
    // With no reason given, a pass shows that the change helped, but not that a limit was the cause.
    if (repair) return { ...repair, rule, lesson: fault.cause ? repair.lesson : undefined };
  }
  return undefined;
}

function isJustCompacted(context: readonly Message[]): boolean {
  const [first] = context;
  return first?.kind === "summary" && first.at >= (context[unprovenFrom(context)]?.at ?? 0);
}
