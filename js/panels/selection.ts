import { button, changeDetector, h, setText, svg, swatch, table } from "../dom";
import { count, datePair, exactPercent, number, pair, percent } from "../format";
import type { Explanation, RankedFeature } from "../protocol";
import { waiting } from "../state/layers";
import { rankByPrototypes } from "../state/prototype-ranking";
import type { RenderState } from "../state/render-state";
import type { Snapshot } from "../state/snapshot";
import { Chart, marksOf, scaleOf } from "./chart";
import { type Context, Panel } from "./panel";

/** One huge effect must not flatten the others. */
const LONGEST_BAR = 8;
const MASKED = "* masked by wild values";
const INVITATION =
  "Click a node, or drag around several on the map, to see what sets their rows apart.";

/** What sets the selected rows apart from the rest. */
export class SelectionPanel extends Panel {
  #chart: Chart;
  #mix = h("div.sw-mix");
  #features = h("div.sw-features");
  #ranking: HTMLElement;
  #actions: HTMLElement;
  #changed = changeDetector();

  constructor(context: Context) {
    super(context, "selection", "Selection");
    this.#chart = new Chart(context, "effects");
    this.#ranking = h("div.sw-ranking", {}, this.#features, h("div.sw-bars", {}, this.#chart.el));
    this.body.prepend(this.#mix, this.#ranking);
    const clear = button("clear", "Clear", "Clear the selection", () => context.session.select([]));
    this.#actions = h("span", {}, clear);
    this.tools.prepend(this.#actions);
  }

  paint(): void {
    const { session, states } = this.context;
    const state = states.current;
    const chosen = session.lassoed ?? session.link.get("selected_nodes");
    const figure = chosen.length ? this.#chart.figure(this.width, this.height) : null;
    if (!this.#changed(state, chosen, figure, this.#chart.isMissing)) return;
    const nodes = chosen.filter((node) => node < (state?.snapshot.nodes ?? 0));
    this.#actions.hidden = !nodes.length;
    if (!state || !nodes.length) {
      setText(this.title, "Selection");
      this.#mix.replaceChildren();
      this.#show(null, [], INVITATION, 0);
      return;
    }

    const { snapshot } = state;
    const { value: hits, note } = snapshot.hits();
    const rows = nodes.reduce((sum, node) => sum + hits[node], 0);
    const size = `${count(rows, "row")} on ${count(nodes.length, "node")}`;
    setText(this.title, `Selection: ${size} ${note}`.trim());
    this.#showMix(state, nodes);
    const { found, heading, reason } = this.#rank(snapshot, nodes, rows);
    this.#show(found, heading, reason, snapshot.data.exact ? rows : 0);
    if (!found) return;
    const effects = new Float64Array(this.#lines).map((_, i) => found.features[i]?.effect ?? 0);
    const reach = Math.min(LONGEST_BAR, Math.max(1, ...effects.map(Math.abs)));
    if (this.#chart.isMissing) this.#chart.el.replaceChildren(drawBars(effects, reach));
    if (!figure) return;
    const [bars] = marksOf(figure);
    scaleOf(bars, "y").set({ min: -reach, max: reach });
    bars.set({ y: effects });
  }

  get #lines(): number {
    return this.context.session.store.setup?.rankedFeatures ?? 0;
  }

  #rank(snapshot: Snapshot, nodes: number[], rows: number) {
    const { questions, lassoed, timeline, link } = this.context.session;
    let found = lassoed ? null : snapshot.ask("explanation", { nodes });
    let heading = [snapshot.data.exact ? "mean or share" : "in the drawn rows", "effect d"];
    const prototypes = !found && link.kernel() !== "live" && snapshot.prototypes();
    if (prototypes) {
      found = rankByPrototypes(snapshot.run, prototypes.value, snapshot.frame.hits, nodes);
      heading = [`${prototypes.note ? "final " : ""}prototypes' mean of`, "contrast"];
    }
    let reason = questions.failure(snapshot.question("explanation", { nodes }));
    if (found) reason = rows ? "There are no other rows to compare with." : "No row lies here.";
    else if (timeline.playing) reason = "The features are ranked when playback stops.";
    else reason ||= `Ranking of features: ${waiting(this.context.session)}`;
    return { found, heading, reason };
  }

  #show(found: Explanation | null, [what, measure]: string[], reason: string, rows: number): void {
    const ranked = found?.features.slice(0, this.#lines) ?? [];
    this.explain(ranked.length ? "" : reason);
    this.#ranking.style.visibility = ranked.length ? "visible" : "hidden";
    this.#ranking.style.opacity = ranked.length ? "1" : "0";
    const heading = [what, "selected", "the rest", measure];
    const lines = table(
      heading,
      ranked.map((feature) => cells(feature, rows)),
    );
    ranked.forEach((feature, i) => {
      const cell = lines.rows[i + 1].cells[3];
      if (isMasked(feature))
        cell.title = `Wild values mask this effect. With them clipped it is ${signed(feature.robustEffect)}.`;
    });
    this.#features.replaceChildren(ranked.length ? lines : "");
    if (ranked.some(isMasked)) this.#mix.append(h("span.sw-caption.sw-footnote", {}, MASKED));
  }

  #showMix({ mix, snapshot, layer }: RenderState, nodes: number[]): void {
    const counts = mix?.over(nodes) ?? [];
    const total = counts.reduce((sum, rows) => sum + rows, 0);
    const ranked = [...counts.entries()].filter(([, rows]) => rows).sort((a, b) => b[1] - a[1]);

    const bar = ranked.map(([position, rows]) => {
      const part = swatch(mix?.colors[position].css ?? "");
      part.style.flexGrow = String(rows);
      return part;
    });
    const words = ranked
      .slice(0, 3)
      .map(([position, rows]) => `${mix?.names[position]}: ${percent(rows / total)}`);
    const { labels } = snapshot.data;
    const shown = layer.mix ? layer.column : labels;
    const isDrawnOnly = shown && snapshot.summary(shown).note;
    if (total && isDrawnOnly) words.push("drawn rows only");
    this.#mix.replaceChildren(
      ...(total
        ? [
            h("span.sw-mix-name", {}, mix?.name),
            h("span.sw-stack", {}, ...bar),
            h("span.sw-caption", {}, words.join(" · ")),
          ]
        : []),
    );
  }
}

/** Stands in for bqplot: a bar for each effect, to the left or right of the middle. */
function drawBars(effects: Float64Array, reach: number): SVGElement {
  const bars = Array.from(effects, (effect, line) => {
    const width = Math.min(1, Math.abs(effect) / reach);
    return svg("rect", { x: effect < 0 ? -width : 0, y: line + 0.2, width, height: 0.6 });
  });
  const box = { viewBox: `-1 0 2 ${effects.length}`, preserveAspectRatio: "none" };
  return svg("svg", { class: "sw-svg-bars sw-stand-in", ...box }, ...bars);
}

/** A line says how many rows it rests on if gaps take away much of the selection. */
function cells(feature: RankedFeature, selected: number): string[] {
  const { kind, inside, outside, effect, rows = selected } = feature;
  const name = feature.name + (rows < 0.8 * selected ? ` (${count(rows, "row")})` : "");
  const means =
    kind === "category"
      ? [inside, outside].map(exactPercent)
      : (kind === "date" ? datePair : pair)(inside, outside);
  return [name, ...means, signed(effect) + (isMasked(feature) ? "*" : "")];
}

/** Whether a line owes its rank to an effect that wild values hide. */
function isMasked({ effect, robustEffect }: RankedFeature): boolean {
  return robustEffect !== effect;
}

/** Python caps an effect here. It is infinite if neither side has any spread. */
const LARGEST_EFFECT = 99;

function signed(effect: number): string {
  if (Math.abs(effect) >= LARGEST_EFFECT) return effect > 0 ? "≥99" : "≤−99";
  return (effect > 0 ? "+" : "") + number(Math.round(100 * effect) / 100);
}
