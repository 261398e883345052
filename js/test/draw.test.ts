import assert from "node:assert/strict";
import { test } from "node:test";
import { Cells } from "../draw/cells";
import { crossing } from "../draw/crossings";
import { beyondSides, cellAt, encloses, extent, nodeTowards, polygonsOf } from "../draw/geometry";
import { Orbit } from "../draw/orbit";
import { Raster, type Vertex } from "../draw/raster";
import { date, datePair, exactPercent, number, pair, percent, ticks } from "../format";
import { lattice } from "./fixtures";

const BOX = { x: 10, y: 20, width: 300, height: 200 };

for (const hex of [true, false]) {
  for (const [rows, cols] of [
    [3, 7],
    [7, 3],
    [1, 5],
    [5, 1],
    [1, 1],
  ]) {
    test(`a point belongs to its nearest node on a ${rows}×${cols} ${hex ? "hex" : "square"} map`, () => {
      const cells = new Cells(lattice(rows, cols, hex), BOX);
      const centers = Array.from({ length: rows * cols }, (_, node) => cells.center(node));
      let covered = 0;
      for (let x = 0.13; x < 320; x += 2) {
        for (let y = 0.29; y < 240; y += 2) {
          const node = cells.nodeAt([x, y]);
          if (node < 0) continue;
          covered += 4;
          const distances = centers.map(([cx, cy]) => Math.hypot(x - cx, y - cy));
          assert.ok(distances[node] < Math.min(...distances) + 1e-3);
          assert.ok(x >= 10 && x <= 310 && y >= 20 && y <= 220);
        }
      }
      const area = rows * cols * cells.size ** 2 * (hex ? Math.sqrt(3) / 2 : 1);
      assert.ok(Math.abs(covered / area - 1) < 0.05);
    });
  }
}

test("a 3×4 hex map has 23 shared sides", () => {
  assert.equal(beyondSides(lattice(3, 4, true)).filter((node) => node >= 0).length, 2 * 23);
});

test("cells of different shapes, without rows and columns, can be pointed at and walked", () => {
  // A triangle that repeats its last corner, to the left of a wide rectangle.
  const irregular = {
    ...lattice(1, 1, false),
    grid: null,
    positions: Float32Array.of(-3, 5, -1, 5),
    outlines: Float32Array.of(-1, 0, 0.5, -1, 0.5, 1, 0.5, 1, -1.5, -1, 2, -1, 2, 1, -1.5, 1),
  };
  assert.deepEqual(extent(irregular), [-4, 4, 5, 2]);
  assert.deepEqual(
    [-4.5, -3.9, -2.7, 0.9, 1.1].map((x) => cellAt(irregular, x, 5.5)),
    [-1, -1, 0, 1, -1],
  );
  assert.deepEqual([beyondSides(irregular)[1], beyondSides(irregular)[7]], [1, 0]);
  assert.deepEqual([nodeTowards(irregular, 1, [-1, 0]), nodeTowards(irregular, 1, [1, 0])], [0, 1]);
});

test("a cell that the map's edge cuts is found on both sides", () => {
  const centers = Float32Array.of(1, 0, 0, 0, 2, 0);
  const cut = { ...lattice(1, 2, false), polygons: { owners: Int16Array.of(1, 0, 0), centers } };
  assert.deepEqual(
    [0, 1, 2].map((x) => cellAt(cut, x, 0)),
    [0, 1, 0],
  );
  assert.deepEqual(polygonsOf(cut, 0), [1, 2]);
  assert.deepEqual([...beyondSides(cut).subarray(0, 4)], [-1, 0, -1, 0]);
});

test("a lasso may be concave", () => {
  const u = [0, 0, 3, 0, 3, 3, 2, 3, 2, 1, 1, 1, 1, 3, 0, 3];
  assert.deepEqual(
    [0.5, 1.5, 2.5, 3.5].map((x) => encloses(u, x, 2)),
    [true, false, true, false],
  );
});

test("a lasso holds what it circles twice, and both loops of a figure of eight", () => {
  const square = [0, 0, 2, 0, 2, 2, 0, 2];
  const eight = [0, 0, 4, 2, 4, 0, 0, 2];
  const held = (lasso: number[]) => [1, 3, 5].map((x) => encloses(lasso, x, 1));
  assert.deepEqual(held([...square, ...square]), [true, false, false]);
  assert.deepEqual(held(eight), [true, true, false]);
});

test("the direction of the eye turns to face the viewer", () => {
  const orbit = new Orbit();
  orbit.drag(70, 40);
  const [x, y, z] = orbit.turn(orbit.eye);
  assert.ok(Math.hypot(x, y, z - 1) < 1e-6);
});

test("numbers are short, and two close ones stay distinct", () => {
  assert.deepEqual([0.41234, -3750.2, 123456, 2e-7, 0, null].map(number), [
    "0.412",
    "−3750",
    "123,456",
    "2.0e-7",
    "0",
    "–",
  ]);
  assert.deepEqual(pair(2008.08, 2008.01), ["2008.08", "2008.01"]);
  assert.deepEqual([0, 0.026, 0.5].map(percent), ["0%", "2.6%", "50%"]);
  assert.deepEqual(ticks(-0.05, 0.65, 4), [0, 0.2, 0.4, 0.6]);
  assert.deepEqual(ticks(1, 1, 4), []);
  assert.deepEqual([1, 0.999, 1e-5].map(exactPercent), ["100%", ">99%", "<0.1%"]);
  assert.equal(date(1970 + 19553.5 / 365.2425), "2023-07-15");
  for (let day = 0; day < 30_000; day += 37)
    assert.equal(date(1970 + day / 365.2425), new Date(day * 864e5).toISOString().slice(0, 10));
  const morning = [6, 9].map((hour) => 1970 + (19553 + hour / 24) / 365.2425);
  assert.deepEqual(datePair(morning[0], morning[1]), ["2023-07-15 06:00", "2023-07-15 09:00"]);
  assert.equal(number(20240000001), "20,240,000,001");
});

test("a line takes the short way round a torus", () => {
  const torus = { ...lattice(4, 6, false), wrap: { period: [6, 4] as [number, number] } };
  const ends = (a: number, b: number) =>
    crossing(torus, a, b)
      ?.flat()
      .map((x) => +x.toFixed(3));
  assert.deepEqual(ends(6, 11), [-0.5, 1, 5.5, 1]);
  assert.deepEqual(ends(20, 2), [2, 3.5, 2, -0.5]);
  assert.equal(ends(6, 9), undefined);
  assert.equal(crossing(lattice(4, 6, false), 6, 11), null);
});

test("a raster shows the nearest triangle and the dots before it, in any order", () => {
  const sheet = (depth: number, red: number): [Vertex, Vertex, Vertex] => [
    [0, 0, depth, red, 0, 0],
    [20, 0, depth, red, 0, 0],
    [0, 20, depth, red, 0, 0],
  ];
  const [near, far] = [sheet(1, 1), sheet(-1, 0.2)];
  for (const triangles of [
    [near, far],
    [far, near],
  ]) {
    const raster = new Raster(20, 20);
    for (const corners of triangles) raster.triangle(...corners);
    raster.dot([3, 3, 2, 0, 1, 0], 2, 1);
    raster.dot([10, 3, 0, 0, 1, 0], 2, 1);
    raster.triangle([Number.NaN, 0, 5, 0, 0, 1], near[1], near[2]);
    const pixel = (x: number, y: number) => [...raster.pixels.slice(4 * (20 * y + x)).slice(0, 4)];
    assert.deepEqual(pixel(3, 3), [0, 255, 0, 255]);
    assert.deepEqual(pixel(10, 3), [255, 0, 0, 255]);
    assert.deepEqual(pixel(15, 15), [0, 0, 0, 0]);
  }
});
