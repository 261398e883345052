import { changeDetector, h, icon, setText } from "../dom";
import { closest, type Point } from "../draw/geometry";
import { drawAxes, drawCompass } from "../draw/guides";
import { drawNewRows, drawTrail, drawTrust, keptIn } from "../draw/marks";
import { type Orbit, within } from "../draw/orbit";
import { at, type Box, Painter } from "../draw/painter";
import type { Run, Step } from "../protocol";
import { trail } from "../state/path";
import { differences } from "../state/pinning";
import type { Highlight, RenderState } from "../state/render-state";
import { Legend } from "./legend";
import { NodePanel } from "./node-panel";
import type { Context } from "./panel";

const MOST_POINTS = 5000;
const MOST_NODE_DOTS = 1600;

/** The lattice draped over the data. */
export class GridPanel extends NodePanel {
  #orbit: Orbit;
  #legend: Legend;
  /** The rows hardly ever change, so they are drawn once and copied. */
  #backdrop = h("canvas");
  #backdropChanged = changeDetector();
  #rows: Float32Array = new Float32Array();
  #view = { scale: 1, x: 0, y: 0 };

  /** Panels given the same `orbit` turn together. */
  constructor(context: Context, orbit: Orbit, pinned = false) {
    super(context, { name: "grid", title: "Grid", pinned, orbit });
    this.#orbit = orbit;
    this.#legend = new Legend(context.session);
    this.foot.append(this.#legend.el);
    if (pinned) return;
    const help = "Drag to select nodes instead of turning the view (or hold Shift)";
    this.addSwitch("lasso", icon("lasso"), help, (on) => {
      this.lassoTool = on;
    });
  }

  protected nodeAt(point: Point): number {
    const node = closest(this.screen, point, 12);
    // Pointing at a row means its node.
    return node >= 0
      ? node
      : (this.state?.snapshot.frame.winners[closest(this.#rows, point, 6)] ?? -1);
  }

  protected draw(painter: Painter, state: RenderState, highlight: Highlight): void {
    const { snapshot, overlay } = state;
    const { link } = this.context.session;
    const box = { x: 36, y: 6, width: painter.width - 44, height: painter.height - 40 };
    setText(this.title, this.#title());
    this.#legend.paint(state);
    const { theme, width, height } = painter;
    const { points, axes } = snapshot.run;
    if (
      this.#backdropChanged(
        points,
        axes.join(),
        state.rows,
        this.#orbit.key,
        theme,
        width,
        height,
        painter.ratio,
      )
    ) {
      this.#fit(snapshot.run, box);
      this.#drawBackdrop(new Painter(this.#backdrop, width, height, theme), state, box);
    }
    this.screen = this.#project(snapshot.positions);
    const node = (index: number) => at(this.screen, index);

    painter.ctx.drawImage(this.#backdrop, 0, 0, width, height);
    painter.ctx.save();
    if (this.#orbit.flat) {
      painter.ctx.beginPath();
      painter.ctx.rect(box.x + 1, 0, width, box.y + box.height - 1);
      painter.ctx.clip();
    }
    if (highlight.selected || snapshot.step)
      painter.fill(theme.paper, () => painter.ctx.rect(0, 0, width, height), 0.7);
    const { winners } = snapshot.frame;
    if (highlight.selected)
      this.#drawRows(painter, state, (row) => highlight.selected?.[winners[row]] === 1, 1);
    this.#drawLattice(painter, state, highlight);
    if (link.get("trust") && !snapshot.step) drawTrust(painter, snapshot, node, 2.5);
    if (overlay) {
      const places = this.#project(overlay.points);
      drawNewRows(painter, overlay.scores, (row) => keptIn(box, at(places, row)));
    }
    const path = trail(snapshot.data, link.get("time")).filter((row) => winners[row] >= 0);
    drawTrail(
      painter,
      path.map((row) => at(this.#rows, row)),
    );
    if (snapshot.step) this.#drawStep(painter, snapshot.step);
    if (highlight.hover >= 0) this.#drawHover(painter, state, highlight.hover);
    painter.ctx.restore();
    if (!this.#orbit.flat) drawCompass(painter, this.#orbit, snapshot.run.axes);
  }

  /** Beside another run, the settings in which this one differs. */
  #title(): string {
    const { current, pinned } = this.context.session.store;
    if (!pinned || !current) return "Grid";
    const { settings } = (this.pinned ? pinned : current).run;
    const changes = differences(current.run, pinned.run);
    const listed = changes.map((name) => `${name} ${settings[name]}`).join(", ");
    return (this.pinned ? "Pinned" : "Current") + (listed && `: ${listed}`);
  }

  /** Fill `box` with the rows, on one scale for both directions. */
  #fit({ points, bounds }: Run, box: Box): void {
    const turned = this.#orbit.turn(within(points, bounds));
    const [[left, right], [low, high]] = [0, 1].map((axis) => {
      const values = turned.filter((_, i) => i % 3 === axis);
      return [Math.min(...values), Math.max(...values)];
    });
    const fitting = Math.min(box.width / (right - left), box.height / (high - low));
    const scale = 0.94 * this.#orbit.zoom * (Number.isFinite(fitting) ? fitting : 50);
    const x = box.x + (box.width - scale * (left + right)) / 2;
    this.#view = { scale, x, y: box.y + (box.height + scale * (low + high)) / 2 };
    this.#rows = this.#project(points);
  }

  #project(points: Float32Array): Float32Array {
    const { scale, x, y } = this.#view;
    const screen = this.#orbit.turn(points);
    for (let i = 0; i < screen.length; i += 3) {
      screen[i] = x + scale * screen[i];
      screen[i + 1] = y - scale * screen[i + 1];
      screen[i + 2] *= scale / 100;
    }
    return screen;
  }

  #drawBackdrop(painter: Painter, state: RenderState, box: Box): void {
    this.#drawRows(painter, state, () => true, this.#rows.length > 6000 ? 0.45 : 0.75);
    if (!this.#orbit.flat) return;
    painter.ctx.clearRect(0, 0, box.x, painter.height);
    painter.ctx.clearRect(0, box.y + box.height, painter.width, painter.height);
    const { scale, x, y } = this.#view;
    drawAxes(painter, box, state.snapshot.run.axes, ([px, py]) => [
      (px - x) / scale,
      (y - py) / scale,
    ]);
  }

  #drawRows(
    painter: Painter,
    { rows }: RenderState,
    shown: (row: number) => boolean,
    alpha: number,
  ): void {
    const count = this.#rows.length / 3;
    const radius = (count > 2000 ? 1.3 : count > 600 ? 1.8 : 2.5) * Math.sqrt(painter.height / 300);
    for (let row = 0; row < count; row += Math.ceil(count / MOST_POINTS)) {
      if (shown(row))
        painter.dot(
          at(this.#rows, row),
          radius,
          rows?.colors[row].css ?? painter.theme.point,
          alpha,
        );
    }
  }

  #drawLattice(painter: Painter, { snapshot }: RenderState, { selected }: Highlight): void {
    const { screen } = this;
    const { ctx, theme } = painter;
    const { edges } = snapshot.run.lattice;
    const dense = snapshot.nodes > MOST_NODE_DOTS;
    const trace = () => {
      for (let i = 0; i < edges.length; i += 2) {
        ctx.moveTo(screen[3 * edges[i]], screen[3 * edges[i] + 1]);
        ctx.lineTo(screen[3 * edges[i + 1]], screen[3 * edges[i + 1] + 1]);
      }
    };
    // Lines no wider than one device pixel take a far quicker route through the canvas.
    ctx.lineCap = "butt";
    const fineness = painter.isPicture ? 1.5 : painter.ratio;
    const strength = Math.min(0.6, 9 / Math.sqrt(snapshot.nodes)) * Math.sqrt(fineness);
    painter.stroke(theme.ink, 1 / fineness, trace, strength);
    ctx.lineCap = "round";
    const radius = Math.max(1, Math.min(4, painter.height / 16 / Math.sqrt(snapshot.nodes)));
    for (let node = 0; node < snapshot.nodes; node++) {
      const place = at(screen, node);
      if (selected?.[node]) painter.dot(place, radius + (dense ? 0 : 1.3), theme.ink);
      else if (radius > 1.5) {
        // Hollow, so that nodes are not taken for rows.
        painter.dot(place, radius + 0.6, theme.ink);
        painter.dot(place, radius - 0.4, theme.paper);
      }
    }
  }

  #drawHover(painter: Painter, state: RenderState, node: number): void {
    const { winners } = state.snapshot.frame;
    const center = at(this.screen, node);
    const rows = [...winners.keys()].filter((row) => winners[row] === node).slice(0, 500);
    const spokes = () => {
      for (const row of rows) painter.line(center, at(this.#rows, row));
    };
    painter.stroke(painter.theme.ink, 1, spokes, 0.6);
    for (const row of rows) {
      painter.dot(at(this.#rows, row), 4.2, painter.theme.ink);
      painter.dot(at(this.#rows, row), 3, state.rows?.colors[row].css ?? painter.theme.point);
    }
    painter.bold(painter.theme.alert, 2, () => painter.circle(center, 7));
  }

  /** The row, its winner, and an arrow along each node's move. */
  #drawStep(painter: Painter, step: Step): void {
    const before = this.#project(step.before);
    const row = at(this.#project(step.point), 0);
    painter.stroke(painter.theme.accent, step.moves.length > 50 ? 0.8 : 1.5, () => {
      for (let node = 0; node < step.moves.length; node++) {
        const [from, to] = [at(before, node), at(this.screen, node)];
        if (Math.hypot(to[0] - from[0], to[1] - from[1]) > 3) painter.arrow(from, to, 5);
      }
    });
    painter.ctx.setLineDash([3, 4]);
    painter.stroke(painter.theme.alert, 1.2, () => painter.line(at(this.screen, step.winner), row));
    painter.ctx.setLineDash([]);
    painter.bold(painter.theme.alert, 2, () => painter.circle(at(this.screen, step.winner), 8));
    drawTrail(painter, [row]);
  }
}
