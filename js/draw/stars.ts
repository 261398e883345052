import { share } from "../state/colors";
import { plane } from "../state/prototypes";
import type { RenderState } from "../state/render-state";
import type { ComputedLayer } from "../tabs/answers";
import type { Cells } from "./cells";
import type { Painter } from "./painter";

/** A wedge for each feature, clockwise from the top, as long as the prototype's value is high. */
export function drawStars(
  painter: Painter,
  cells: Cells,
  { palette, snapshot }: RenderState,
  { names, values }: NonNullable<ComputedLayer["stars"]>,
): void {
  const turn = (2 * Math.PI) / names.length;
  names.forEach((_, feature) => {
    const own = plane(values, feature, snapshot.nodes);
    const scale = palette.scale("values", own, snapshot.wild());
    const from = feature * turn - Math.PI / 2;
    painter.fill(palette.cluster(feature).css, () => {
      for (let node = 0; node < snapshot.nodes; node++) {
        const [x, y] = cells.center(node);
        painter.ctx.moveTo(x, y);
        painter.ctx.arc(
          x,
          y,
          0.47 * cells.size * (share(scale, own[node]) || 0),
          from,
          from + turn,
        );
      }
    });
  });
}
