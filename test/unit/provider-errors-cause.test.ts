import { describe, expect, test } from "vitest";
import { classifyProviderError } from "../../core/reading/errors/index.ts";

const classify = (message: string, more = {}) => classifyProviderError({ message, now: 0, ...more });
const enveloped = (message: string) =>
  `400 ${JSON.stringify({ type: "error", error: { type: "invalid_request_error", message, code: 400 }, request_id: "req_77" })}`;

const REJECTIONS = {
  image: [
    "The image could not be decoded",
    "messages.4.content.1.image.source: the image is larger than 5 MB: 7000000 bytes > 5242880 bytes",
    "Input image exceeds the maximum size of 8000 pixels",
    "The input image is too large, and needs 40000 tokens, more than the max allowed",
    "Invalid 'input[3].content[0].image_url': string too long",
    "messages[9]: unknown variant `image_url`, expected `text`",
    "For model tiny-9, image input is not supported",
    "No endpoints found that support image input",
    "tiny-9 is not a multimodal model",
    "At most 0 image(s) may be provided",
    "The image limit is 5 MB",
    "图片格式错误",
  ],
  thinking: [
    "messages.3.content.0: the `signature` of this `thinking` block is wrong",
    "messages.7.content.0.thinking.signature: Field required",
    "A function call is missing its thought_signature",
    "The encrypted content abc could not be read",
    "Item 'rs_01' of type 'reasoning' came without the item that follows it",
    "`reasoning_content` has to be sent back",
    "thinking blocks must not be empty",
  ],
  call: [
    "Invalid 'input[2].name': empty string",
    "Invalid 'messages[2].tool_calls[0].function.name': empty string",
    "messages.5.content.1.tool_use.input: should be a dictionary",
    "contents[3].parts[0].function_response.name: cannot be empty",
    "The value at messages.1.content.0.toolUse.name is not allowed",
    'The "function.arguments" parameter has to be JSON',
    "Function name was  but must be a-z",
    "Unterminated string starting at: line 1 column 9 (char 8)",
    "Expecting ',' delimiter: line 1 column 30 (char 29)",
  ],
  "empty-block": [
    "messages: text blocks must be non-empty",
    "The text field at messages.3.content.0 is blank",
    "The message at position 4 with role 'assistant' must not be empty",
    "contents.parts must not be empty",
    "An assistant message needs content or tool_calls",
  ],
  content: [
    "Output blocked by content filtering policy",
    "The prompt triggered our content management policy",
    "Your prompt was flagged as possibly breaking the rules",
    "This appears to violate our Usage Policy",
    "This image was rejected by our safety system",
    "The input may contain unsafe or sensitive content",
    "Content Exists Risk",
    "输入可能包含敏感内容",
  ],
  sample: ["The model produced an invalid tool call", "Stopped: repetition detected", "tool_use_failed"],
  request: [
    "Unsupported parameter: 'verbosity'",
    "temperature must be 1 when thinking is on",
    "thinking.budget_tokens: should be at least 1024",
    "tiny-9 does not support tools",
    "tools.2.custom.name: should match the pattern",
    "Invalid schema for function 'read_image': 'text' must not be empty",
    "The model tiny-vision does not exist",
    "max_tokens: 90000 > 8192, the most that this model writes",
    "Unknown field safety_settings was rejected",
    "repetition_penalty must be positive",
  ],
};

describe.each(Object.entries(REJECTIONS))("a rejection has the cause %s", (cause, sentences) => {
  test.each(sentences)("in %s", (sentence) => {
    for (const message of [`400 ${sentence}`, enveloped(sentence)]) {
      expect(classify(message)).toMatchObject({
        kind: "other",
        cause,
        curable: false,
        status: 400,
        gist: expect.any(String),
      });
    }
  });
});

test.each([
  "This deployment cannot take that much",
  "Request contains an invalid argument",
  "Invalid API parameter, see the documentation",
  "This endpoint does not support requests this long",
  "The body is not valid JSON: Expecting value: line 1 column 70",
  "The content filter timed out, so the request was rejected",
  "Bad value. {'content_filter_results': {'hate': {'filtered': False}}}",
  "Bad value. {'input': 'My post was blocked by the content policy, see the image'}",
])("%s has no known cause", (sentence) => {
  expect(classify(`400 ${sentence}`).cause).toBeUndefined();
  expect(classify(enveloped(sentence)).cause).toBeUndefined();
});

test.each([
  ["The request has 31 images, exceeding the maximum of 30", 30],
  ["Too many images in request. Max is 10.", 10],
  ["Too many images: 11 images were sent, but the model takes a maximum of 8 images", 8],
  ["too many images and documents: 120 + 0 > 100", 100],
  ["At most 4 image(s) may be provided in one prompt", 4],
  ["This model supports only one image", 1],
  ["Exceeded the maximum number of images (50) in a request", 50],
  ["The number of images is over the limit", undefined],
  ["An image exceeds the max size for many-image requests: 2000 pixels", undefined],
  ["图片数量超过上限 6", 6],
])("%s is about the count of images, with a maximum of %s", (sentence, maxImages) => {
  for (const message of [`413 ${sentence}`, enveloped(sentence)]) {
    const fault = classify(message);
    expect([fault.kind, fault.cause, fault.maxImages]).toEqual(["other", "image-count", maxImages]);
    expect(fault.windowTokens).toBeUndefined();
  }
});

test.each([
  "413 status code (no body)",
  "413 <html><title>413 Request Entity Too Large</title></html>",
  "413 Maximum request body size 1048576 exceeded, actual size 1056562",
  "413 Request too large, limit 23000. Send fewer images",
  "400 The payload size exceeds the limit: 20971520 bytes",
  "400 Over the limit on max bytes to request body : 6291456",
  "400 The request is 12 MB, and the limit is 10 MB",
  "400 Total image size of 31.5 MB exceeds 30 MB",
])("%s is an overflow in bytes, and teaches no window", (message) => {
  expect(classify(message)).toEqual({
    kind: "overflow",
    cause: "bytes",
    curable: false,
    status: expect.any(Number),
    gist: expect.any(String),
  });
});

test.each([
  "413 Prompt too long: 9100 tokens > 8192 maximum",
  "400 The prompt is longer than the maximum model length of 8192. Image tokens depend on the number of images, and their shape",
])("%s is an overflow in tokens", (message) => {
  const { kind, cause, windowTokens } = classify(message);
  expect([kind, cause, windowTokens]).toEqual(["overflow", undefined, 8192]);
});

test.each([
  ["Provider finish_reason: content_filter", undefined, "content"],
  ["Provider stopped with: PROHIBITED_CONTENT", undefined, "content"],
  ["Provider finish_reason: error (native_finish_reason: SAFETY)", undefined, "content"],
  ["We cannot help with getting round a rate limit.", "refusal", "content"],
  ["It ended", "incomplete.content_filter", "content"],
  ["Provider stopped with: MALFORMED_FUNCTION_CALL", undefined, "sample"],
  ["Provider stopped with: RECITATION", undefined, "sample"],
  ["Provider finish_reason: repetition", undefined, "sample"],
  ["Provider stopped with: OTHER", "OTHER", undefined],
])("%s with the stop reason %s has the cause %s", (message, stopReason, cause) => {
  expect(classify(message, { stopReason }).cause).toBe(cause);
});

test.each([
  ["401 The access token has expired", "sample"],
  ["401 Wrong API key", undefined],
  ["401 The API key has expired", undefined],
  ["401 The refresh token has expired", undefined],
  ["The login token expired and could not be refreshed", undefined],
])("%s is an auth fault with the cause %s", (message, expected) => {
  const { kind, cause } = classify(message);
  expect([kind, cause]).toEqual(["auth", expected]);
});

test("refused content is never curable, whatever the status", () => {
  expect(classify("500 The output was blocked by the safety filter")).toMatchObject({
    cause: "content",
    curable: false,
  });
  expect(classify("403 Blocked by a guardrail")).toMatchObject({ kind: "other", cause: "content" });
});

test("a server error stays curable when it names a cause", () => {
  expect(classify("500 Failed to load the image")).toMatchObject({ kind: "other", cause: "image", curable: true });
});

test.each([
  "The stream ended before the tool call's arguments were complete",
  "Timed out reading the body after the deadline was exceeded",
  "500 Out of memory: 900 MiB exceeds what is free",
  "500 The moderation service is unavailable, so the request was blocked",
  '502 <html><img src="logo.png">Bad gateway</html>',
  "429 Too many images per minute",
])("%s is worth waiting for, and is no rejection", (message) => {
  const { curable, cause } = classify(message);
  expect([curable, cause]).toEqual([true, undefined]);
});
