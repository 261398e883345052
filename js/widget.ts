/** The bundle's two entries: the anywidget module, and the exported page. */

import { type AnyModel, Host } from "./host";
import { detachedLink } from "./link";
import type { Traits } from "./protocol";
import { Session } from "./state/session";
import { showView } from "./view";

export default () => {
  let session: Session;
  let host: Host;
  return {
    initialize({ model }: { model: AnyModel }) {
      host = new Host(model);
      session = new Session(host.link());
      const id = session.store.setup?.id;
      if (id) host.adopt(id, () => session.link.send({ type: "resend" }));
      if (id) host.hasPicture(id).then((has) => has && host.link().send({ type: "send_pictures" }));
      return () => session.close();
    },
    render: ({ el }: { el: HTMLElement }) => showView(el, session, host),
  };
};

/** Show an exported map. `encoded` is base64 of gzip: the traits as JSON, a newline, the arrays. */
export async function openPage(el: HTMLElement, encoded: string): Promise<void> {
  const zipped = Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0));
  const stream = new Blob([zipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const split = bytes.indexOf(10);
  const traits: Traits = JSON.parse(new TextDecoder().decode(bytes.subarray(0, split)));
  traits._replay.buffer = bytes.subarray(split + 1);
  showView(el, new Session(detachedLink(traits)), null);
}
