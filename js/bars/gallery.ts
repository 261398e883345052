import { button, changeDetector, h, opener, setPressed } from "../dom";
import { at, Painter } from "../draw/painter";
import type { Context, Part } from "../panels/panel";
import type { Example } from "../protocol";

const THUMBNAIL = 46;

/** The built-in data sets and lessons. */
export class Gallery implements Part {
  readonly el = h("div.sw-gallery");
  readonly opener = opener(
    "gallery",
    "Gallery",
    "Show the built-in data sets and lessons",
    this.el,
  );
  #context: Context;
  #changed = changeDetector();

  constructor(context: Context) {
    this.#context = context;
    this.opener.hidden = !context.session.store.setup?.gallery.length;
    if (!this.opener.hidden) this.opener.click();
  }

  paint(): void {
    const { session, theme } = this.#context;
    const gallery = session.store.setup?.gallery ?? [];
    if (gallery.length && this.#changed(theme)) {
      const cards = (lessons: boolean) =>
        gallery
          .filter(({ thumbnail }) => !thumbnail === lessons)
          .map((example) => this.#card(example));
      this.el.replaceChildren(
        h("div.sw-cards", {}, ...cards(false)),
        h("div.sw-chips", {}, h("span.sw-muted", {}, "See it fail:"), ...cards(true)),
      );
    }
    for (const card of this.el.querySelectorAll("button")) {
      setPressed(card, card.dataset.example === session.store.data?.example);
      card.disabled = session.link.kernel() !== "live";
    }
  }

  #card({ name, title, description, thumbnail }: Example): HTMLElement {
    const { session, theme } = this.#context;
    const card = button("example", h("span", {}, title), description, () =>
      session.link.send({ type: "open_example", name }),
    );
    card.dataset.example = name;
    if (!thumbnail) return card;
    const canvas = h("canvas");
    const painter = new Painter(canvas, THUMBNAIL, THUMBNAIL, theme);
    const colors = session.store.setup?.palette.categories ?? [];
    thumbnail.codes.forEach((code, row) => {
      const [x, y] = at(thumbnail.points, row);
      painter.dot(
        [2 + (THUMBNAIL - 4) * x, THUMBNAIL - 2 - (THUMBNAIL - 4) * y],
        1,
        colors[code] ?? theme.point,
      );
    });
    card.prepend(canvas);
    return card;
  }
}
