// A scripted provider on loopback. Like a real one it enforces a context window, honours the output limit and rejects
// a history that breaks its API's rules.
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { anthropicMessages } from "./dialects/anthropic-messages.ts";
import { openAiCompletions } from "./dialects/openai-completions.ts";
import { openAiResponses } from "./dialects/openai-responses.ts";
import type { Api, Dialect, Exchange, Message, Reply, Request, StreamEvent } from "./wire.ts";

const DIALECTS = {
  "openai-completions": openAiCompletions,
  "anthropic-messages": anthropicMessages,
  "openai-responses": openAiResponses,
};

export type ProviderOptions = {
  respond: (request: Request) => Reply | Promise<Reply>;
  api?: Api;
  windowOf?: (model: string) => number;
  charsPerToken?: number;
  /** The reply to a request over the window. By default, the API's own. */
  overflow?: (limit: number, got: number) => Reply;
};

export type Provider = {
  baseUrl: string;
  port: number;
  log: Exchange[];
  /** What the script threw, if it did. */
  failures: unknown[];
  close(): void;
};

export async function startProvider(options: ProviderOptions): Promise<Provider> {
  const dialect = DIALECTS[options.api ?? "openai-completions"]();
  const log: Exchange[] = [];
  const failures: unknown[] = [];

  async function serve(incoming: http.IncomingMessage, response: http.ServerResponse) {
    const body = await json(incoming).catch(() => undefined);
    if (!body) return void response.destroy(); // The client died while sending.
    const exchange = receive(body, dialect, options.charsPerToken ?? 4);
    log.push(exchange);
    exchange.reply = await decide(exchange, dialect, options);
    if (exchange.reply.delayMs) await sleep(exchange.reply.delayMs, undefined, { ref: false });
    exchange.answeredAt = Date.now();
    send(response, exchange, dialect);
  }

  const server = http.createServer((incoming, response) => {
    serve(incoming, response).catch((error: unknown) => {
      failures.push(error);
      response.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const close = () => server.close().closeAllConnections();
  return { baseUrl: `http://127.0.0.1:${port}${dialect.basePath}`, port, log, failures, close };
}

function receive(body: any, dialect: Dialect, charsPerToken: number): Exchange {
  const at = Date.now();
  const { messages, tools, mayCallTools, maxTokens } = dialect.read(body);
  const size = (message: Message) => 16 + message.text.length + JSON.stringify(message.calls ?? "").length;
  const chars = messages.reduce((sum, message) => sum + size(message), JSON.stringify(body.tools ?? "").length);
  const isReview = messages.some(
    ({ role, text }) => role === "user" && text.startsWith('<side_request purpose="review"'),
  );
  const marked = /^<side_request purpose="(\w+)">/m.exec(messages.at(-1)?.text ?? "")?.[1];
  const purpose = marked ?? (isReview ? "review" : undefined);
  return {
    at,
    kind: (purpose as Exchange["kind"] | undefined) ?? (tools.length && mayCallTools ? "agent" : "summary"),
    model: body.model,
    messages,
    tools,
    tokens: Math.ceil(chars / charsPerToken),
    maxTokens,
    body,
    invalid: pairsUp(messages) ? dialect.complaint(body) : "Tool calls and tool results do not pair up.",
    reply: {},
  };
}

function pairsUp(messages: Message[]): boolean {
  const open = new Set<string | undefined>();
  for (const message of messages) {
    if (message.role === "tool" ? !open.delete(message.callId) : open.size > 0) return false;
    for (const call of message.calls ?? []) open.add(call.id);
  }
  return open.size === 0;
}

async function decide(request: Exchange, dialect: Dialect, options: ProviderOptions): Promise<Reply> {
  if (request.invalid) return { status: 400, error: request.invalid };
  const window = options.windowOf?.(request.model) ?? Infinity;
  if (request.tokens > window) return (options.overflow ?? dialect.overflow)(window, request.tokens);
  const reply = await options.respond(request);
  const needed = Math.ceil(JSON.stringify([reply.text, reply.thinking, reply.calls]).length / 4);
  if (reply.status || needed <= request.maxTokens) return { outputTokens: needed, ...reply };
  return {
    text: (reply.text ?? "I").slice(0, request.maxTokens * 4),
    finish: "length",
    outputTokens: request.maxTokens,
  };
}

function send(response: http.ServerResponse, exchange: Exchange, dialect: Dialect): void {
  const { reply } = exchange;
  if (response.destroyed) return;
  if (reply.status) {
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    return void response.end(JSON.stringify(dialect.errorBody(reply)));
  }
  response.writeHead(200, { "content-type": "text/event-stream", ...reply.headers });
  const broken = reply.hang || reply.cut;
  const { content, ending } = dialect.stream(exchange, broken ? { text: "Working on", ...reply } : reply);
  if (!broken) return void response.end(encode([...content, ...ending]));
  response.write(encode(content));
  if (reply.cut) setTimeout(() => response.destroy(), 30);
  if (reply.hang === "pings") {
    const timer = setInterval(() => response.write(dialect.ping), 100);
    response.on("close", () => clearInterval(timer));
  }
}

function encode(events: StreamEvent[]): string {
  const lines = events.map((event) => {
    if (typeof event === "string") return `data: ${event}\n\n`;
    const name = typeof event.type === "string" ? `event: ${event.type}\n` : "";
    return `${name}data: ${JSON.stringify(event)}\n\n`;
  });
  return lines.join("");
}
