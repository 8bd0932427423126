import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { oneLine } from "../../core/index.ts";
import type { AgentModel, Effort } from "../../ports/agent-cli.ts";
import type { Places } from "../../ports/places.ts";
import { ALIAS, museDataFolder } from "./install.ts";
import { type RecordFields, fields, listOf, parseFields, text } from "./record.ts";

/** Muse's `ultra` is left out because it also starts other agents, and `none` because Muse refuses it. */
const EFFORTS: readonly Effort[] = ["minimal", "low", "medium", "high", "xhigh", "max"];
const SPARK_WITHOUT_CATALOG = "muse-spark-1.3";
const MAX_CATALOG_BYTES = 5_000_000;
/** An id becomes an argument, so it cannot start like a flag. */
export const MODEL_ID = /^\w[\w.:/@+-]{0,199}$/;

/** The alias, then the chat models that Muse's catalog shows. A catalog that is missing or broken adds none. */
export function museModels(places: Places): AgentModel[] {
  const rows = rowsOf(places);
  const spark = sparkOf(rows);
  const listed = rows.filter(isOffered).map(toModel);
  return [{ ...spark, id: ALIAS.id, name: `${ALIAS.name} (${spark.id})` }, ...listed, ...missingTwins(listed, rows)];
}

/** The model to name to Muse. It takes ids that its catalog lacks, so those pass. */
export function resolveModel(places: Places, id: string): AgentModel {
  const rows = rowsOf(places);
  return id === ALIAS.id ? sparkOf(rows) : modelNamed(id, rows);
}

/** The most that the model accepts without going over, or else its least. */
export function effortFor({ efforts }: AgentModel, wanted: Effort): Effort {
  return efforts.findLast((effort) => EFFORTS.indexOf(effort) <= EFFORTS.indexOf(wanted)) ?? efforts[0] ?? wanted;
}

/** A host that matches ids loosely would take a private id that it does not know for the contributor model's. */
function missingTwins(listed: AgentModel[], rows: RecordFields[]): AgentModel[] {
  const known = new Set([ALIAS.id, ...listed.map(({ id }) => id)]);
  const twins = new Set(listed.map(({ id }) => id.replace(/-contributor$/, "")));
  return [...twins].filter((id) => !known.has(id)).map((id) => ({ ...modelNamed(id, rows), unlisted: true }));
}

function modelNamed(id: string, rows: RecordFields[]): AgentModel {
  return toModel(rows.find((row) => row.model_id === id) ?? { model_id: id });
}

function sparkOf(rows: RecordFields[]): AgentModel {
  const sparks = rows
    .filter(isOffered)
    .map(toModel)
    .filter((model) => model.id.startsWith(`${ALIAS.id}-`) && !model.sharesContent)
    .sort((a, b) => b.id.localeCompare(a.id, "en", { numeric: true }));
  const plain = sparks.find(({ id }) => /^muse-spark-[\d.]+$/.test(id));
  return plain ?? sparks[0] ?? toModel({ model_id: SPARK_WITHOUT_CATALOG });
}

function isOffered(row: RecordFields): boolean {
  return row.visibility !== "hidden" && row.supports_image_generation !== true && row.model_id !== ALIAS.id;
}

function toModel(row: RecordFields): AgentModel {
  const id = String(row.model_id);
  const tiers = listOf(row.reasoning_effort_variants).map(({ tier }) => tier);
  const efforts = EFFORTS.filter((effort) => tiers.includes(effort));
  const cost = fields(row.cost);
  const description = text(row.description);
  return {
    id,
    name: oneLine(text(row.display_label), 80) || id,
    window: positive(row.context_limit) ?? ALIAS.window,
    maxOutputTokens: positive(row.output_limit) ?? ALIAS.maxOutputTokens,
    efforts: efforts.length > 0 ? efforts : ALIAS.efforts,
    price: { input: positive(cost.input) ?? 0, output: positive(cost.output) ?? 0, cached: positive(cost.cached) ?? 0 },
    sharesContent: /contributor/i.test(id) || /may be used (?:for|to) (?:product|improv|train)/i.test(description),
  };
}

/** One row for each id. Where profiles disagree, the newest file decides. */
function rowsOf(places: Places): RecordFields[] {
  const folder = join(museDataFolder(places), "model-catalog");
  const files = (attempt(() => readdirSync(folder)) ?? [])
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => attempt(() => readCatalog(join(folder, name))) ?? [])
    .sort((a, b) => a.modifiedAt - b.modifiedAt);
  const rows = files.flatMap((file) => file.rows);
  const named = rows.filter((row) => MODEL_ID.test(text(row.model_id)));
  return [...new Map(named.map((row) => [row.model_id, row])).values()];
}

function readCatalog(path: string): { rows: RecordFields[]; modifiedAt: number } | undefined {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MAX_CATALOG_BYTES) return undefined;
  return { rows: listOf(parseFields(readFileSync(path, "utf8")).rows), modifiedAt: stats.mtimeMs };
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined; // The catalog is only Muse's cache, and no turn depends on it.
  }
}

function positive(value: unknown): number | undefined {
  const number = typeof value === "string" || typeof value === "number" ? Number(value) : NaN;
  return Number.isFinite(number) && number > 0 ? number : undefined;
}
