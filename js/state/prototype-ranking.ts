import type { Explanation, Indices, RankedFeature, Run } from "../protocol";
import { plane } from "./prototypes";

/**
 * Rank features without Python, by letting each prototype stand for its rows. The spread within
 * nodes is unknown, so the difference is measured against the prototypes' own spread.
 */
export function rankByPrototypes(
  { features: names, columns }: Pick<Run, "features" | "columns">,
  prototypes: Float32Array,
  hits: Indices,
  nodes: number[],
): Explanation {
  const selected = new Set(nodes);
  const mean = (values: Float32Array, counts: (node: number) => boolean) => {
    let [sum, rows] = [0, 0];
    values.forEach((value, node) => {
      if (counts(node)) [sum, rows] = [sum + value * hits[node], rows + hits[node]];
    });
    return sum / rows;
  };
  const compare = (feature: number, kind: RankedFeature["kind"]): RankedFeature => {
    const values = plane(prototypes, feature, hits.length);
    const inside = mean(values, (node) => selected.has(node));
    const outside = mean(values, (node) => !selected.has(node));
    const middle = mean(values, () => true);
    const squares = values.map((value) => (value - middle) ** 2);
    const effect = (inside - outside) / Math.sqrt(mean(squares, () => true));
    return { name: names[feature], kind, inside, outside, effect, robustEffect: effect };
  };
  const features = columns.flatMap(({ name, kind, first, width }) => {
    const own = Array.from({ length: width }, (_, i) =>
      compare(first + i, kind === "levels" ? "category" : "number"),
    ).filter(({ effect }) => Number.isFinite(effect));
    if (kind === "ordered") return own.map((one) => ({ ...one, name: `${name} (rank)` }));
    // As in Python's ranking, a category is shown by its most enriched level.
    return kind === "levels" ? own.sort((a, b) => b.effect - a.effect).slice(0, 1) : own;
  });
  return {
    features: features.sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect)),
  };
}
