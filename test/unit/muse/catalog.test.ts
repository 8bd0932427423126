import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { effortFor, museModels, resolveModel } from "../../../adapters/muse/catalog.ts";
import { museOnStandIn } from "../../fixtures/muse/index.ts";

const REAL = path.resolve(import.meta.dirname, "../../../../shared/data/muse/1.4.7-model-catalog.json");

test("a real catalog gives its visible chat models, with the efforts that each accepts", (t) => {
  t.skip(!fs.existsSync(REAL), "../shared/data/muse is absent");
  const { places, writeCatalog } = museOnStandIn(t.onTestFinished);
  writeCatalog(`\uFEFF${fs.readFileSync(REAL, "utf8").replaceAll("\n", "\r\n")}`);
  expect(museModels(places).map((model) => [model.id, effortFor(model, "max")])).toEqual([
    ["muse-spark", "max"],
    ["muse-spark-1.3", "max"],
    ["muse-spark-1.2", "xhigh"],
  ]);
});

test("the alias is the newest Spark that shares nothing, whatever the default", (t) => {
  const { places, writeCatalog } = museOnStandIn(t.onTestFinished);
  writeCatalog([
    { model_id: "muse-spark-2.0-contributor", is_default: true },
    { model_id: "muse-spark-3.0", description: "Your content may be used for product improvement." },
    { model_id: "muse-spark-1.9" },
    { model_id: "muse-spark-1.10", cost: { input: "1.25", output: "4", cached: null } },
    { model_id: "muse-image-2.0", supports_image_generation: true },
  ]);
  expect(resolveModel(places, "muse-spark")).toMatchObject({
    id: "muse-spark-1.10",
    price: { input: 1.25, output: 4, cached: 0 },
  });
  const offered = museModels(places).filter((model) => !model.unlisted);
  expect(offered.map((model) => model.sharesContent)).toEqual([false, true, true, false, false]);
});

test.for(["", "{", "null", '{"rows":7}', '{"rows":[null,{"model_id":"--yolo"},{"model_id":3}]}'])(
  "the catalog %j leaves the alias working",
  (text, t) => {
    const { places, writeCatalog } = museOnStandIn(t.onTestFinished);
    writeCatalog(text);
    expect(museModels(places).map(({ id }) => id)).toEqual(["muse-spark"]);
    expect(resolveModel(places, "muse-spark").id).toBe("muse-spark-1.3");
  },
);

test("an effort that a model lacks becomes the next below it, and never ultra or none", (t) => {
  const { places, writeCatalog } = museOnStandIn(t.onTestFinished);
  writeCatalog([
    { model_id: "m", reasoning_effort_variants: ["none", "high", "low", "ultra"].map((tier) => ({ tier })) },
  ]);
  const efforts = (["minimal", "medium", "max"] as const).map((wanted) => effortFor(resolveModel(places, "m"), wanted));
  expect(efforts).toEqual(["low", "low", "high"]);
});
