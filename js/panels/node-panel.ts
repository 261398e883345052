import { changeDetector, h, icon } from "../dom";
import { encloses, isThin, nodeTowards, type Point, pointsAlong } from "../draw/geometry";
import type { Orbit } from "../draw/orbit";
import { at, Painter, pixelRatio } from "../draw/painter";
import { type Highlight, highlightOf, nodesWhere, type RenderState } from "../state/render-state";
import { listen } from "./gestures";
import { type Context, Panel } from "./panel";
import { Tooltip } from "./tooltip";

interface Options {
  name: string;
  title: string;
  pinned?: boolean;
  orbit?: Orbit;
}

const KEYS = "Enter selects a node, Space adds it, Escape clears the selection.";

/** A panel whose canvas shows nodes that can be pointed at, clicked and lassoed. */
export abstract class NodePanel extends Panel {
  protected readonly canvas = h("canvas.sw-canvas", { tabindex: 0, role: "application" });
  protected readonly pinned: boolean;
  /** Where `draw` put each node: x, y, and how far in front it is. */
  protected screen: Float32Array = new Float32Array();
  protected lassoTool = false;
  #orbit: Orbit | null;
  #tooltip = new Tooltip();
  #pointer: Point | "keyboard" | null = null;
  #lasso: number[] | null = null;
  #changed = changeDetector();

  constructor(context: Context, { name, title, pinned = false, orbit }: Options) {
    super(context, pinned ? `pinned-${name}` : name, title);
    this.pinned = pinned;
    this.#orbit = orbit ?? null;
    const arrows = orbit ? "Arrows turn, + and − zoom, Shift and arrows move" : "Arrows move";
    this.canvas.setAttribute("aria-label", `${title}. ${arrows} between nodes. ${KEYS}`);
    this.body.append(this.canvas, this.#tooltip.el);
    this.addSwitch("enlarge", icon("enlarge"), "Enlarge this panel", (on) =>
      this.el.classList.toggle("sw-large", on),
    );
    this.#listen();
  }

  protected get state(): RenderState | null {
    return this.context.states[this.pinned ? "pinned" : "current"];
  }

  /** Draw the panel and fill `screen`. */
  protected abstract draw(painter: Painter, state: RenderState, highlight: Highlight): void;

  protected abstract nodeAt(point: Point): number;

  /** The position of the trained column that is drawn at `point`, or −1. */
  protected columnAt(_point: Point): number {
    return -1;
  }

  protected nodesIn(polygon: number[]): number[] {
    const { screen } = this;
    return nodesWhere(screen.length / 3, (node) => encloses(polygon, ...at(screen, node)));
  }

  protected choose(node: number, extend: boolean): void {
    if (!this.pinned) this.context.session.select(node < 0 ? [] : [node], extend);
  }

  paint(): void {
    const { session, theme } = this.context;
    const { state, width, height } = this;
    const inputs = [
      state,
      session.hover,
      session.lassoed,
      this.#pointer === null,
      this.#orbit?.key,
      pixelRatio(),
    ];
    if (!width || !height || !this.#changed(...inputs, theme, width, height)) return;
    const painter = new Painter(this.canvas, width, height, theme);
    const highlight = state && highlightOf(state, session);
    if (state && highlight) this.draw(painter, state, highlight);
    else this.screen = new Float32Array();
    if (state && highlight && highlight.hover >= 0 && this.#pointer) {
      const place = this.#pointer === "keyboard" ? at(this.screen, highlight.hover) : this.#pointer;
      this.#tooltip.show(state, highlight.hover, this.columnAt(place), place, [width, height]);
    } else this.#tooltip.hide();
    const lasso = this.#lasso;
    if (!lasso) return;
    painter.bold(theme.accent, 1.5, () => {
      for (let i = 0; i < lasso.length; i += 2) painter.ctx.lineTo(lasso[i], lasso[i + 1]);
      painter.ctx.closePath();
    });
  }

  #listen(): void {
    const { session } = this.context;
    const nodeAt = (point: Point) => (this.screen.length ? this.nodeAt(point) : -1);
    const point = (node: number) => session.point(node < 0 ? null : { node, pinned: this.pinned });
    listen(this.canvas, {
      orbit: this.#orbit,
      lassoing: (event) => !this.pinned && (!this.#orbit || this.lassoTool || event.shiftKey),
      hover: (place) => {
        this.#pointer = place;
        point(place ? nodeAt(place) : -1);
      },
      click: (place, extend) => this.choose(nodeAt(place), extend),
      lasso: (polygon, finished, extend) => {
        const kept = extend ? session.link.get("selected_nodes") : [];
        // A straight drag encloses next to nothing, so it takes the nodes that it crosses.
        const found = isThin(polygon)
          ? pointsAlong(polygon)
              .map(nodeAt)
              .filter((node) => node >= 0)
          : this.nodesIn(polygon);
        const nodes = [...new Set([...kept, ...found])];
        this.#lasso = finished ? null : polygon;
        session.lassoed = finished ? null : nodes;
        if (finished && found.length) session.select(nodes);
        session.repaint();
      },
      walk: (right, down) => {
        if (!this.state) return;
        const from = this.#pointer ? session.hover?.node : undefined;
        this.#pointer = "keyboard";
        point(nodeTowards(this.state.snapshot.run.lattice, from, [right, down]));
      },
      choose: (extend) => session.hover && this.choose(session.hover.node, extend),
      turned: () => session.repaint(),
    });
  }
}
