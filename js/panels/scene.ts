import { button, changeDetector, h, setPressed, setText } from "../dom";
import { closest, type Point } from "../draw/geometry";
import { drawCompass } from "../draw/guides";
import { drawNewRows, drawTrail, keptIn } from "../draw/marks";
import { inPerspective, Orbit } from "../draw/orbit";
import { at, type Painter } from "../draw/painter";
import type { Host } from "../host";
import type { Highlight, RenderState } from "../state/render-state";
import { CanvasScene } from "./canvas-scene";
import { keyOfRows, keyOfScale } from "./legend";
import { NodePanel } from "./node-panel";
import type { Context } from "./panel";
import { fillPoints, fillSurface } from "./scene-fill";
import type { SceneRenderer } from "./scene-renderer";
import { asRelief, inCloud, type Shape } from "./scene-shape";
import { graphics, ThreeScene } from "./three";

const IDLE_MS = 500;

/** The lit mesh in its point cloud. Our own canvas lies on top, for pointing and highlights. */
export class ScenePanel extends NodePanel {
  #orbit: Orbit;
  #host: Host;
  #slot = h("div.sw-slot");
  #scene: SceneRenderer | null = null;
  #mounting = false;
  #shape: Shape | null = null;
  #shapeChanged = changeDetector();
  #viewChanged = changeDetector();
  #pointsChanged = changeDetector();
  #elevation: HTMLButtonElement;
  #caption = h("span.sw-caption");
  #smoothing?: ReturnType<typeof setTimeout>;

  constructor(context: Context, host: Host, orbit = new Orbit()) {
    super(context, { name: "scene", title: "3D", orbit });
    this.#orbit = orbit;
    this.#host = host;
    this.body.prepend(this.#slot);
    this.foot.append(h("div.sw-legend", {}, this.#caption));
    const { link } = context.session;
    const help = "Show the map's layer as the height of a surface";
    this.#elevation = button("elevation", "Elevation", help, () =>
      link.set("elevation", !link.get("elevation")),
    );
    this.tools.prepend(this.#elevation);
    context.signal.addEventListener("abort", () => clearTimeout(this.#smoothing));
  }

  override paint(): void {
    this.#slot.style.opacity = this.state ? "1" : "0";
    super.paint();
    // Starting WebGL stalls the page, so the other panels get their first frame before it.
    if (!this.#mounting && this.width) {
      this.#mounting = true;
      setTimeout(() => this.#mount());
    }
  }

  protected nodeAt(point: Point): number {
    return closest(this.screen, point, 16);
  }

  protected override keys(): HTMLElement[] {
    const { state } = this;
    if (!state) return [];
    const { scale, layer } = state;
    const name = `surface: ${layer.caption}`;
    const surface = scale ? keyOfScale(name, scale) : h("span.sw-muted", {}, name);
    return [h("div.sw-legend", {}, surface), keyOfRows(this.context.session, state)];
  }

  protected draw(painter: Painter, state: RenderState, highlight: Highlight): void {
    const scene = this.#scene;
    const { snapshot, layer } = state;
    const { session } = this.context;
    const flatData = snapshot.run.axes.length < 3;
    const relief = flatData || session.link.get("elevation");
    this.#elevation.hidden = flatData || !scene;
    setPressed(this.#elevation, relief);
    if (!scene) return;
    const height = layer.scalar ? layer.caption : "distance to neighbours";
    setText(this.#caption, relief ? `height: ${height}` : "drag to turn, click and scroll to zoom");
    this.#caption.classList.toggle("sw-on-screen", !relief);
    this.#orbit.setHome(...((relief ? [0.4, 0.75] : [0.55, 0.3]) as Point));

    const slope = Math.tan(scene.fieldOfView / 2);
    const distance = Math.max(1, painter.height / painter.width) / slope / this.#orbit.zoom;
    // A lasso shows here only once it is closed: rendering would make the pointer lag.
    const chosen = session.link.get("selected_nodes");
    const reshaped = this.#shapeChanged(
      snapshot.positions,
      colorSignature(state),
      state.overlay,
      chosen,
      relief,
      painter.theme,
    );
    if (reshaped || !this.#shape) this.#shape = relief ? asRelief(state) : inCloud(state);
    if (
      this.#viewChanged(this.#orbit.key, painter.width, painter.height, painter.ratio) ||
      reshaped
    ) {
      const shape = this.#shape;
      const screenRatio = globalThis.devicePixelRatio || 1;
      const render = (detail: number) => {
        fillSurface(scene, state, highlight, shape, painter.theme, detail);
        // Unless nodes are drawn among them, the rows look the same from epoch to epoch.
        const { lattice, settings } = snapshot.run;
        const nodes = (highlight.selected || !lattice.triangles.length) && highlight;
        const pixel = detail * screenRatio;
        if (
          this.#pointsChanged(shape.rows, state.rows, settings.metric, nodes, painter.theme, pixel)
        )
          fillPoints(scene, state, highlight, shape, painter.theme, pixel);
        scene.render(detail * painter.width, detail * painter.height, this.#orbit, distance);
      };
      render(painter.ratio / screenRatio);
      // Antialiasing would halve the frame rate without a GPU, so only an idle scene is smoothed.
      clearTimeout(this.#smoothing);
      if (!scene.isAntialiased && painter.ratio < 2)
        this.#smoothing = setTimeout(() => this.state && render(2), IDLE_MS);
    }
    const project = (points: Float32Array) => {
      const screen = inPerspective(this.#orbit.turn(points), painter, scene.fieldOfView, distance);
      for (let i = 2; i < screen.length; i += 3) screen[i] *= 12;
      return screen;
    };
    this.screen = project(this.#shape.nodes);
    if (!relief) drawCompass(painter, this.#orbit, snapshot.run.axes);
    if (state.overlay && this.#shape.newRows) {
      const places = project(this.#shape.newRows);
      const box = { x: 0, y: 0, width: painter.width, height: painter.height };
      drawNewRows(painter, state.overlay.scores, (row) => keptIn(box, at(places, row)));
    }
    if (highlight.hover >= 0)
      this.#drawHover(painter, state, highlight.hover, project(this.#shape.rows));
    if (snapshot.step) drawTrail(painter, [at(this.screen, snapshot.step.winner)]);
  }

  async #mount(): Promise<void> {
    const { session, signal } = this.context;
    const settings = { _antialias: graphics() === "hardware" };
    const view =
      graphics() !== "none" && (await this.#host.mount("scene", this.#slot, signal, settings));
    this.#scene = view ? new ThreeScene(view) : new CanvasScene(this.#slot);
    session.changed();
  }

  #drawHover(
    painter: Painter,
    { snapshot, rows }: RenderState,
    node: number,
    places: Float32Array,
  ): void {
    snapshot.frame.winners.forEach((winner, row) => {
      if (winner !== node) return;
      painter.dot(at(places, row), 3.8, painter.theme.ink);
      painter.dot(at(places, row), 2.7, rows?.colors[row].css ?? painter.theme.point);
    });
    painter.bold(painter.theme.alert, 2, () => painter.circle(at(this.screen, node), 7));
  }
}

/** Changes whenever the colours or heights do, which is rarer than a new render state. */
function colorSignature({ colors, heights, column }: RenderState): string {
  let sum = 0;
  colors.forEach((color, node) => {
    const [r, g, b] = color?.rgb ?? [0, 0, 0];
    sum += (node + 1) * (r + 3 * g + 7 * b + heights[node]);
  });
  return `${sum} ${column?.name}`;
}
