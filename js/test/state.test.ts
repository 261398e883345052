import assert from "node:assert/strict";
import { test } from "node:test";
import { type Categories, type Command, type Question, type Run, unpack } from "../protocol";
import { colorRange, endLabels } from "../state/colors";
import { rankByPrototypes } from "../state/prototype-ranking";
import { columnValue, describeValue } from "../state/prototypes";
import { Questions } from "../state/questions";
import { CategoryCounts, summarize } from "../state/summaries";
import { Timeline } from "../state/timeline";
import ranges from "./color-ranges.json";
import { frames, recordingLink, run, status, storeOf } from "./fixtures";

test("arrays are read from a buffer, and from a view at an odd offset", () => {
  const payload = new Uint8Array([
    ...new Uint8Array(Int16Array.of(-1).buffer),
    ...new Uint8Array(Float32Array.of(1.5, 2).buffer),
  ]);
  const padded = new Uint8Array([9, 9, 9, ...payload, 9]);
  const messages = [
    { a: { $array: "int16", at: 0, bytes: 2 }, b: [{ $array: "float32", at: 2, bytes: 8 }] },
  ];
  for (const buffer of [payload.buffer, new DataView(padded.buffer, 3, 10), padded.subarray(3)]) {
    assert.deepEqual(unpack({ messages, buffer }), [
      { a: Int16Array.of(-1), b: [Float32Array.of(1.5, 2)] },
    ]);
  }
});

test("frames of an earlier run are never kept", () => {
  const store = storeOf(run(1, 5), frames(1, 0, [0]), status(2, "training", 0));
  assert.equal(store.current, null);
  for (const late of [run(1, 5), frames(1, 1, [1]), status(1, "done", 2)]) store.apply(late);
  assert.deepEqual([store.current, store.status?.run, store.intact], [null, 2, true]);
});

test("a lost packet is noticed, and mended by sending the run again", () => {
  const store = storeOf(run(1, 3), frames(1, 0, [0]), status(1, "training", 1), frames(1, 2, [2]));
  assert.deepEqual([store.intact, store.current?.frames.length], [false, 1]);
  store.apply(run(1, 3));
  store.apply(frames(1, 0, [0, 1, 2]));
  assert.equal(store.intact, true);
});

test("playback waits for training and stops at the end", () => {
  const store = storeOf(run(1, 30), frames(1, 0, [0, 10]), status(1, "training", 2));
  const timeline = new Timeline(store);
  timeline.play();
  timeline.advance(60);
  assert.deepEqual([timeline.epoch, timeline.playing], [10, true]);
  store.apply(frames(1, 2, [20, 30]));
  store.apply(status(1, "done", 4));
  timeline.advance(0.5);
  assert.equal(timeline.epoch, 15);
  timeline.advance(60);
  assert.deepEqual([timeline.epoch, timeline.playing], [30, false]);
  timeline.play();
  assert.equal(timeline.epoch, 0);
});

test("the timeline rests on kept frames, and runs on for a longer pinned run", () => {
  const store = storeOf(run(2, 10), frames(2, 0, [0, 8, 10]), status(2, "done", 3));
  const timeline = new Timeline(store);
  timeline.pauseAt(5);
  assert.deepEqual([timeline.epoch, timeline.neighbor(-1), timeline.neighbor(1)], [8, 0, 10]);
  store.apply(run(1, 20, true));
  store.apply(frames(1, 0, [0, 20], true));
  timeline.pauseAt(19);
  assert.deepEqual([timeline.epoch, timeline.end], [20, 20]);
});

test("of a flood of questions, only the first and the last are sent", async () => {
  const sent: Command[] = [];
  const questions = new Questions(recordingLink(sent));
  const about = (epoch: number): Question<"errors"> => ({ kind: "errors", run: 1, epoch });
  for (let epoch = 0; epoch <= 100; epoch++) assert.equal(questions.ask(about(epoch)), null);
  questions.receive({ type: "answer", question: about(0), value: Float32Array.of(7), error: "" });
  await new Promise((resolve) => setTimeout(resolve, 300));
  assert.deepEqual(
    sent,
    [0, 100].map((epoch) => ({ type: "ask", question: about(epoch) })),
  );
  assert.deepEqual(questions.ask(about(0)), Float32Array.of(7));
});

test("summaries skip rows without a node, and count missing categories last", () => {
  const winners = Int16Array.of(0, 0, 0, -1, 2);
  const values = Float64Array.of(1, 3, Number.NaN, 100, 5);
  assert.deepEqual(
    [...summarize({ kind: "number", name: "", values, isDate: false }, winners, 3)],
    [2, Number.NaN, 5],
  );
  const column: Categories = {
    kind: "category",
    name: "",
    categories: ["a", "b"],
    colors: ["#000000", "#ffffff"],
    codes: Int16Array.of(1, -1, -1, 0, 0),
    missing: true,
  };
  const mix = new CategoryCounts(column, summarize(column, winners, 3), "#999999");
  assert.deepEqual(
    [0, 1, 2].map((node) => mix.commonest(node)),
    [2, -1, 0],
  );
  assert.deepEqual(mix.over([0, 2]), [1, 1, 2]);
});

for (const { name, values, wild, fromZero, range } of ranges.cases) {
  test(`a colour scale has the range that Python gives it: ${name}`, () => {
    const numbers = values.map((value) => value ?? Number.NaN);
    const isWild = wild.length ? (i: number) => (wild as number[]).includes(i) : undefined;
    const { low, high } = colorRange(ranges.rule, numbers, fromZero, isWild);
    assert.ok(Math.abs(low - range[0]) + Math.abs(high - range[1]) < 1e-9, `${low} ${high}`);
  });
}

test("a prototype is read by column: as a level, a rank or an angle", () => {
  const described = {
    features: ["plan=basic", "plan=plus", "size", "hour (cos)", "hour (sin)"],
    columns: [
      { name: "plan", kind: "levels", first: 0, width: 2 },
      { name: "size", kind: "ordered", first: 2, width: 1, levels: ["S", "M", "L"] },
      { name: "hour", kind: "cyclic", first: 3, width: 2, start: 0, period: 24 },
    ],
  } as Run;
  const values = Float32Array.of(0.25, 0.75, 1.2, 0, -0.5);
  assert.deepEqual(
    described.columns.map((column) => describeValue(described, column, values)),
    ["plan=plus (75%)", "size=M", "hour 18"],
  );
  assert.equal(columnValue(described.columns[2], Float32Array.of(0, 0, 0, 1, -1e-9)), 0);
});

test("without a kernel, prototypes stand for their rows", () => {
  const prototypes = Float32Array.of(5, 0, 5, 10, 5, 20);
  const names = ["flat", "rising"];
  const columns = names.map((name, first) => ({ name, first, width: 1, kind: "number" as const }));
  const hits = Int16Array.of(3, 1, 2);
  const { features } = rankByPrototypes({ features: names, columns }, prototypes, hits, [2]);
  assert.deepEqual(
    features.map(({ name, inside, outside }) => [name, inside, outside]),
    [["rising", 20, 2.5]],
  );
});

test("a run that lost its kernel keeps its planned length, and plays again from the start", () => {
  const store = storeOf(run(1, 1000), frames(1, 0, [0, 196]), status(1, "training", 2));
  const timeline = new Timeline(store);
  store.disconnected = true;
  timeline.pauseAt(196);
  assert.deepEqual([timeline.epoch, timeline.end, timeline.stopped], [196, 1000, true]);
  timeline.play();
  assert.equal(timeline.epoch, 0);
});

test("a column of zeros and ones has a colour bar from 0 to 1", () => {
  assert.deepEqual(endLabels({ low: -1.1e-8, high: 1, clipped: [false, false], colors: [] }), [
    "0",
    "1",
  ]);
});
