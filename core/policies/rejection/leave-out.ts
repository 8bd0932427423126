import { lessonDraft } from "../../journal/lessons.ts";
import type { Message } from "../../session/context.ts";
import { imagesOf, isCallWithoutThinking, isStrayNote, restrict } from "../../session/restrict.ts";
import { fingerprintOf, restrictionDraft, type Restrictions } from "../../session/restrictions.ts";
import { count } from "../../text/wording.ts";
import { type Repair, unprovenFrom } from "./repairs.ts";

/* Repairs that leave the session as it is, and only restrict the requests to one model. */

/** A model that has rejected this many images one by one, and taken none, takes no images at all. */
const MOST_REFUSED_IMAGES = 3;

/** A request that was rejected. */
export interface RejectedRequest {
  model: string;
  /** Before the restrictions. */
  context: Message[];
  restrictions: Restrictions;
}

export function withoutImagesOf(suspects: readonly Message[], request: RejectedRequest): Repair | undefined {
  const { refusedImages = [] } = request.restrictions;
  const sent = sentImages(request);
  const suspected = new Set(suspects.flatMap(imagesOf));
  const refused = sent.filter((image) => suspected.has(image));
  if (refused.length === 0) return undefined;
  if (refusedImages.length >= MOST_REFUSED_IMAGES && refused.length === sent.length) return withoutAnyImages(request);
  const what = `with a note in place of ${count(refused.length, "image")}`;
  return restriction(what, request, { refusedImages: [...refusedImages, ...refused.map(fingerprintOf)] });
}

export function withoutAnyImages(request: RejectedRequest): Repair | undefined {
  return sentImages(request).length > 0 ? restriction("without images", request, { maxImages: 0 }) : undefined;
}

/** Down to the limit that the provider has stated, or else to a share of the images that were sent. */
export function withFewerImages(request: RejectedRequest, share: number, stated?: number): Repair | undefined {
  const sent = sentImages(request).length;
  const maxImages = stated !== undefined && stated < sent ? stated : Math.floor(sent * share);
  return maxImages > 0 ? restriction(`with at most ${count(maxImages, "image")}`, request, { maxImages }) : undefined;
}

/** Nothing is gained where the images are a small part of the request. */
export function withFewerImageBytes(request: RejectedRequest, share: number): Repair | undefined {
  const sent = sentImages(request).reduce((total, { data }) => total + data.length, 0);
  const text = request.context.reduce((total, message) => total + message.text.length, 0);
  const maxImageBytes = Math.floor(sent * share);
  if (sent <= text / 4 || maxImageBytes < 1) return undefined;
  return restriction("without the oldest images", request, { maxImageBytes });
}

/**
 * For a request that holds a new message of ours. If it passes without, such messages are from then on joined to the
 * message before them, so that the model still reads them. If one is rejected even there, they are no longer sent.
 */
export function withoutOwnNotes(request: RejectedRequest): Repair | undefined {
  const { context, restrictions } = request;
  if (restrictions.ownNotes === "dropped") return undefined;
  const lastReply = unprovenFrom(context);
  // The note that taught us to join them went out for the first time one request later.
  const newFrom = restrictions.ownNotes ? unprovenFrom(context.slice(0, lastReply)) : lastReply;
  if (!context.some((_, index) => index >= newFrom && isStrayNote(context, index))) return undefined;
  const learnt: Restrictions = { ownNotes: restrictions.ownNotes ? "dropped" : "joined" };
  return restriction("without pi-stamina's own message", request, { ownNotes: "dropped" }, learnt);
}

export function withoutOwnTools(request: RejectedRequest): Repair | undefined {
  if (request.restrictions.noOwnTools) return undefined;
  return restriction("without pi-stamina's own tools", request, { noOwnTools: true });
}

export function withThinkingOnEveryCall(request: RejectedRequest, isNamed: boolean): Repair | undefined {
  // Another model's thinking is in the context, but hosts do not send it. So the provider's word is enough.
  const mayHelp = isNamed || request.context.some(isCallWithoutThinking);
  if (!mayHelp || request.restrictions.thinkingOnEveryCall) return undefined;
  return restriction("with empty thinking beside calls that have none", request, { thinkingOnEveryCall: true });
}

/** The restrictions in a few words each, to follow "requests go". */
export function describeRestrictions(restrictions: Restrictions): string[] {
  const { maxImages, maxImageBytes, refusedImages, ownNotes, noOwnTools, thinkingOnEveryCall } = restrictions;
  return [
    maxImages === 0 && "without images",
    maxImages && `with at most ${count(maxImages, "image")}`,
    maxImageBytes && `with at most ${Math.ceil(maxImageBytes / 1000)} kB of images`,
    refusedImages?.length && `without ${count(refusedImages.length, "rejected image")}`,
    ownNotes === "joined" && "with pi-stamina's warnings inside the message before them",
    ownNotes === "dropped" && "without pi-stamina's warnings",
    noOwnTools && "without pi-stamina's own tools",
    thinkingOnEveryCall && "with empty thinking beside calls that have none",
  ].filter((words) => typeof words === "string");
}

function sentImages({ context, restrictions }: RejectedRequest): ReturnType<typeof imagesOf> {
  return restrict(context, restrictions).flatMap(imagesOf);
}

function restriction(what: string, { model }: RejectedRequest, tried: Restrictions, learnt = tried): Repair {
  return { what, drafts: [restrictionDraft(tried), lessonDraft({ model, ...learnt })] };
}
