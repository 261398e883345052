import { button, h } from "../dom";
import { Cells } from "../draw/cells";
import { encloses, type Point, scatter } from "../draw/geometry";
import { drawCurves, drawImages, drawPies, LEGIBLE_CELL } from "../draw/glyphs";
import { drawColorBar, drawKey } from "../draw/guides";
import { drawArrows, drawNewRows, drawTrail, drawTrust, mostlyDead } from "../draw/marks";
import { drawFoundRow, drawRowNames, drawSegmentNames, drawTopFeatures } from "../draw/names";
import type { Box, Painter } from "../draw/painter";
import { drawStars } from "../draw/stars";
import { count, whole } from "../format";
import { colorOf, type Scale } from "../state/colors";
import { trail } from "../state/path";
import { columnPlane, isCategory, levelNames } from "../state/prototypes";
import { type Highlight, nodesWhere, type RenderState } from "../state/render-state";
import { ComputedControls } from "./computed-controls";
import { LayerControls } from "./layer-controls";
import { keyOfRows } from "./legend";
import { NodePanel } from "./node-panel";
import type { Context } from "./panel";

const BAR_HEIGHT = 20;
/** Planes that would be smaller than this, and too narrow for a name, go on further pages. */
const SMALLEST_PLANE = 68;

/** The map itself, coloured by the chosen layer. */
export class MapPanel extends NodePanel {
  /** One copy of the lattice, or one for each component plane. */
  #tiles: Cells[] = [];
  #controls: LayerControls;
  #computed: ComputedControls;
  #pager = h("span.sw-on-screen");
  #pages = 1;
  #firstPlane = 0;

  constructor(context: Context, pinned = false) {
    super(context, { name: "map", title: "Map", pinned });
    this.#controls = new LayerControls(context.session, pinned);
    this.#computed = new ComputedControls(context.session);
    this.foot.append(this.#controls.foot, this.#computed.el);
    const turn = (by: number) => () => {
      const { session } = context;
      session.planePage = ((session.planePage % this.#pages) + by + this.#pages) % this.#pages;
      session.changed();
    };
    this.#pager.append(
      button("planes-back", "‹", "Show the planes before these", turn(-1)),
      button("planes-forward", "›", "Show the next planes", turn(1)),
    );
    if (!pinned) this.#controls.foot.prepend(this.#pager);
    if (pinned) this.title.replaceChildren("Pinned map");
    else {
      this.title.replaceChildren(this.#controls.menu);
      this.tools.prepend(this.#controls.trust);
    }
  }

  protected nodeAt(point: Point): number {
    return Math.max(-1, ...this.#tiles.map((cells) => cells.nodeAt(point)));
  }

  protected override columnAt(point: Point): number {
    const tile = this.#tiles.findIndex((cells) => cells.nodeAt(point) >= 0);
    return this.state?.layer.planes && tile >= 0 ? this.#firstPlane + tile : -1;
  }

  protected override keys(): HTMLElement[] {
    return this.state?.layer.column ? [keyOfRows(this.context.session, this.state)] : [];
  }

  protected override nodesIn(polygon: number[]): number[] {
    // Among many planes, only the one where the lasso began can be meant.
    const begun = this.#tiles.filter((cells) => cells.nodeAt([polygon[0], polygon[1]]) >= 0);
    const tiles = begun.length ? begun : this.#tiles;
    return nodesWhere(this.screen.length / 3, (node) =>
      tiles.some((cells) => encloses(polygon, ...cells.center(node))),
    );
  }

  protected override choose(node: number, extend: boolean): void {
    const groups = this.state?.layer.clusters?.groups;
    if (!groups || node < 0 || this.pinned) super.choose(node, extend);
    else {
      const cluster = nodesWhere(groups.length, (other) => groups[other] === groups[node]);
      this.context.session.selectCluster(cluster, extend);
    }
  }

  protected draw(painter: Painter, state: RenderState, highlight: Highlight): void {
    const { layer, snapshot } = state;
    const box = { x: 8, y: 4, width: painter.width - 16, height: painter.height - 8 };
    const caption = layer.planes
      ? this.#drawPlanes(painter, box, state, highlight, layer.planes)
      : this.#drawLayer(painter, box, state, highlight);
    this.#controls.paint(state, caption);
    this.#computed.paint(state);
    this.#pager.hidden = !layer.planes || this.#pages === 1;

    const { selected, hover } = highlight;
    for (const cells of this.#tiles) {
      const weight = Math.min(2, 0.8 + cells.size / 12);
      const rim = (node: number, beyond: number) => selected?.[node] === 1 && !selected[beyond];
      if (selected) painter.bold(painter.theme.ink, weight, () => cells.traceBorders(painter, rim));
      for (const node of [snapshot.step?.winner ?? -1, hover].filter((lit) => lit >= 0)) {
        painter.bold(painter.theme.alert, weight, () =>
          cells.trace(painter, node, Math.max(1, 6 / cells.size)),
        );
      }
    }
    if (!layer.planes) this.#drawNames(painter, this.#tiles[0], state);
    this.screen = new Float32Array(3 * snapshot.nodes);
    for (let node = 0; node < snapshot.nodes; node++)
      this.screen.set(this.#tiles[0].center(node), 3 * node);
  }

  /** Returns the caption. */
  #drawLayer(painter: Painter, box: Box, state: RenderState, { selected }: Highlight): string {
    const { layer, snapshot } = state;
    const height = box.height - BAR_HEIGHT;
    const cells = new Cells(snapshot.run.lattice, { ...box, height });
    this.#tiles = [cells];
    const legible = cells.size >= LEGIBLE_CELL;
    const stars = layer.computed?.stars;
    const blank = legible && (layer.glyphs || layer.mix);
    // Under arrows, the cells are only a background.
    const strong = selected ?? (layer.arrows ? new Uint8Array(snapshot.nodes) : null);
    const isTrusting = this.context.session.link.get("trust") && !snapshot.step;
    const hits = isTrusting && mostlyDead(snapshot) ? snapshot.hits().value : null;
    const shown = (node: number) => !blank && hits?.[node] !== 0;
    cells.paint(
      painter,
      state.colors.map((color, node) => (shown(node) ? color : null)),
      strong,
    );

    let { caption } = layer;
    let scale: Scale | null = blank ? null : state.scale;
    const { picture } = snapshot.data;
    const pixels = picture ? picture.shape[0] * picture.shape[1] : 0;
    if (layer.mix && legible) drawPies(painter, cells, state, layer.mix);
    if (layer.mix) caption = `${legible ? "rows by" : "commonest"} ${caption}`;
    if (layer.glyphs && !legible) caption = "U-Matrix: these cells are too small for prototypes";
    else if (layer.glyphs && picture && pixels === snapshot.run.features.length) {
      scale = drawImages(painter, cells, state, layer.glyphs, picture);
      caption =
        picture.label && snapshot.run.ownUnits ? `prototypes of ${picture.label}` : "prototypes";
      if (picture.isRelative) caption += " minus their mean";
    } else if (layer.glyphs) caption = drawCurves(painter, cells, state, layer.glyphs);
    if (stars && legible) drawStars(painter, cells, state, stars);
    else if (stars) caption = "These cells are too small for stars. Enlarge the panel";
    if (scale) drawColorBar(painter, { ...box, y: box.y + height + 4, height: BAR_HEIGHT }, scale);
    this.#drawMarks(painter, cells, state);
    const top = layer.computed?.topFeatures;
    if (top) drawTopFeatures(painter, cells, top.names, snapshot.last.hits, selected);
    if (top) return `top features over the ${caption}`;
    const names = layer.computed?.rowNames;
    if (!names) return caption;
    const named = drawRowNames(painter, cells, names, selected);
    if (named < snapshot.data.rows)
      caption += ` · ${whole(named)} of ${count(snapshot.data.rows, "name")} fit`;
    return caption;
  }

  #drawNames(painter: Painter, cells: Cells, state: RenderState): void {
    const { clusters } = state.layer;
    const { found } = this.context.session;
    if (clusters) drawSegmentNames(painter, cells, clusters);
    if (found?.frame !== state.snapshot.frame) return;
    painter.bold(painter.theme.alert, 2, () =>
      cells.trace(painter, found.node, Math.max(1, 6 / cells.size)),
    );
    drawFoundRow(painter, cells, found.node, found.name);
  }

  #drawMarks(painter: Painter, cells: Cells, { layer, snapshot, overlay }: RenderState): void {
    const { link } = this.context.session;
    const { winners } = snapshot.frame;
    const center = (node: number) => cells.center(node);
    const cut = (a: number, b: number) => cells.crossing(a, b);
    const near = (node: number, row: number) => {
      const [dx, dy] = scatter(row);
      return cells.center(node, [0.3 * dx, 0.3 * dy]);
    };
    if (layer.clusters) {
      const { groups } = layer.clusters;
      const divides = (node: number, beyond: number) =>
        beyond > node && groups[node] !== groups[beyond];
      painter.bold(painter.theme.ink, 1.5, () => cells.traceBorders(painter, divides));
    }
    if (layer.arrows) drawArrows(painter, layer.arrows, center, cut);
    if (link.get("trust") && !snapshot.step)
      drawTrust(painter, snapshot, center, Math.min(4, cells.size / 6), cut);
    if (overlay) drawNewRows(painter, overlay.scores, (row) => near(overlay.winners[row], row));
    const path = trail(snapshot.data, link.get("time")).filter((row) => winners[row] >= 0);
    drawTrail(
      painter,
      path.map((row) => near(winners[row], row)),
      (from, to) => cut(winners[path[from]], winners[path[to]]),
    );
  }

  /** One small map for each column. Returns the caption. */
  #drawPlanes(
    painter: Painter,
    box: Box,
    state: RenderState,
    highlight: Highlight,
    prototypes: Float32Array,
  ): string {
    const { run } = state.snapshot;
    const fitting = (length: number) => Math.max(1, Math.floor(length / SMALLEST_PLANE));
    const room = Math.min(run.columns.length, fitting(box.width) * fitting(box.height));
    this.#pages = Math.ceil(run.columns.length / room);
    this.#firstPlane = (this.context.session.planePage % this.#pages) * room;
    const columns = run.columns.slice(this.#firstPlane, this.#firstPlane + room);
    const { across, width, height } = tile(room, box);
    // The colours that the labels have are taken.
    const { labels } = state.snapshot.data;
    const taken = labels?.kind === "category" ? labels.colors.length : 0;
    const barHeight = width > 100 && height > 76 ? 16 : 0;
    this.#tiles = columns.map((column, i) => {
      const x = box.x + (i % across) * width;
      const y = box.y + Math.floor(i / across) * height;
      const inner = { x: x + 2, y: y + 15, width: width - 4, height: height - 17 - barHeight };
      const cells = new Cells(run.lattice, inner);
      const below = cells.box.y + cells.box.height + 1;
      const key = { x: x + 4, y: below, width: width - 8, height: barHeight };
      const values = columnPlane(run, column, prototypes);
      const { palette, snapshot } = state;
      if (isCategory(column)) {
        const colors = values.map((level) => (level < 0 ? null : palette.cluster(taken + level)));
        cells.paint(painter, colors, highlight.selected);
        const names = levelNames(run, column);
        const entries = commonestFirst(values).map((level): [string, string] => [
          names[level],
          palette.cluster(taken + level).css,
        ]);
        if (barHeight) drawKey(painter, key, entries);
      } else {
        const scale = palette.scale("values", values, snapshot.wild());
        const colors = values.map((value) => colorOf(scale, value));
        cells.paint(painter, colors, highlight.selected);
        if (barHeight) drawColorBar(painter, key, scale);
      }
      const top: Point = [x + width / 2, cells.box.y - 7];
      painter.text(column.name, top, "center", width - 4, painter.theme.ink);
      return cells;
    });
    const range = `${whole(this.#firstPlane + 1)}–${whole(this.#firstPlane + columns.length)}`;
    const which = this.#pages > 1 ? `${range} of ${count(run.columns.length, "column")} · ` : "";
    const meanings = [
      !columns.every(isCategory) && "values from dark (low) to bright (high)",
      columns.some(isCategory) && "likeliest levels",
    ];
    return `${which}prototypes: ${meanings.filter(Boolean).join(", and ")}`;
  }
}

/** The levels that occur on a map, from the one on the most nodes down. */
function commonestFirst(levels: number[]): number[] {
  const counts = new Map<number, number>();
  for (const level of levels) if (level >= 0) counts.set(level, (counts.get(level) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]).map(([level]) => level);
}

/** The way to cut `box` into `count` tiles that makes them largest. */
function tile(count: number, box: Box) {
  const ways = Array.from({ length: count }, (_, i) => ({
    across: i + 1,
    width: box.width / (i + 1),
    height: box.height / Math.ceil(count / (i + 1)),
  }));
  const side = ({ width, height }: (typeof ways)[0]) => Math.min(width, height - 12);
  return ways.reduce((best, way) => (side(way) > side(best) ? way : best));
}
