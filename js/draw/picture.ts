/** Saving a part of the page as a PNG file, whatever mix of canvas, SVG and text it holds. */

import { h, svg } from "../dom";

/** A picture fills a slide without being stretched. */
const LEAST_WIDTH = 1600;
const CONTROLS = ".sw-tools, .sw-tooltip, .sw-on-screen, input, label:has(input)";

/** How many pixels a picture of `panel` has to each CSS pixel. */
export function pictureScale(panel: HTMLElement): number {
  return Math.max(2, Math.min(6, Math.ceil(LEAST_WIDTH / panel.offsetWidth)));
}

/** A copy of `panel` as it is painted now, without its controls, and with `keys` beneath it. */
export function sheetOf(panel: HTMLElement, keys: HTMLElement[]): HTMLElement {
  const sheet = panel.cloneNode(true) as HTMLElement;
  const twins = [...sheet.querySelectorAll<HTMLElement>("*")];
  panel.querySelectorAll("*").forEach((part, i) => {
    const twin = twins[i];
    if (part instanceof HTMLSelectElement) twin.replaceWith(part.selectedOptions[0]?.text ?? "");
    if (part instanceof HTMLCanvasElement && part.width && part.height) {
      const image = h("img", { src: part.toDataURL() });
      const { offsetWidth: width, offsetHeight: height } = part;
      image.style.cssText = `position:absolute;inset:0;width:${width}px;height:${height}px`;
      twin.replaceWith(image);
    }
    // What is drawn keeps its size, while text takes the room that it needs.
    if (part.matches(".sw-body, .sw-bars"))
      twin.style.cssText = `min-width:${part.clientWidth}px;min-height:${part.clientHeight}px`;
  });
  for (const control of sheet.querySelectorAll(CONTROLS)) control.remove();
  sheet.querySelector(".sw-foot")?.append(...keys);
  sheet.className = "sw-panel sw-picture";
  return sheet;
}

/** Lay `sheet` out under the styles of `root`, and download it. */
export async function savePicture(
  sheet: HTMLElement,
  root: Element,
  scale: number,
  name: string,
): Promise<void> {
  root.append(sheet);
  const { offsetWidth: width, offsetHeight: height } = sheet;
  const styled = copy(sheet) as HTMLElement;
  sheet.remove();
  styled.style.position = "static";
  const page = svg(
    "svg",
    { width: scale * width, height: scale * height, viewBox: `0 0 ${width} ${height}` },
    svg("foreignObject", { width, height }, styled),
  );
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(page))}`;
  await image.decode();
  const canvas = h("canvas", { width: scale * width, height: scale * height });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  const link = h("a", { download: `${name}.png`, href: canvas.toDataURL(), hidden: "" });
  // Some hosts serve a download only if they see the click.
  document.body.append(link);
  link.click();
  link.remove();
}

/** A copy that needs no style sheet. */
function copy(node: Node): Node {
  if (!(node instanceof HTMLElement || node instanceof SVGElement)) return node.cloneNode();
  const twin = node.cloneNode() as HTMLElement | SVGElement;
  twin.append(...Array.from(node.childNodes, copy));
  const style = getComputedStyle(node);
  for (const key of style) twin.style.setProperty(key, style.getPropertyValue(key));
  return twin;
}
