// Runs VS Code's own widget manager as its Jupyter extension does, on a kernel connection
// borrowed from the JupyterLab page around this frame.
import { activate } from "./ipywidgets.js";

const WIDGET_VIEW = "application/vnd.jupyter.widget-view+json";
const MODULES = ["anywidget", "bqplot", "jupyter-datawidgets", "jupyter-threejs"];

/** The forms in which hosts hand over bytes. */
const BUFFERS = {
  ArrayBuffer: (bytes) => Uint8Array.from(bytes).buffer,
  DataView: (bytes) => new DataView(Uint8Array.from(bytes).buffer),
  "DataView at offset 3": (bytes) => {
    const padded = new Uint8Array(bytes.length + 8).fill(255);
    padded.set(bytes, 3);
    return new DataView(padded.buffer, 3, bytes.length);
  },
};

/** Alter what reaches an anywidget. Other widgets need whole buffers, as VS Code gives them. */
function alterMessages(kernel, { buffers }) {
  const anywidgets = new Set();
  kernel.anyMessage.connect((_, { msg, direction }) => {
    if (direction !== "recv") return;
    // Objects made by the outer page would fail `instanceof` in this frame.
    msg.content = structuredClone(msg.content);
    const state = msg.content.data?.state;
    if (state?._model_module === "anywidget") anywidgets.add(msg.content.comm_id);
    const convert = BUFFERS[anywidgets.has(msg.content.comm_id) ? buffers : "DataView"];
    msg.buffers = msg.buffers?.map((part) =>
      convert(new Uint8Array(part.buffer ?? part, part.byteOffset, part.byteLength)),
    );
  });
}

export function connect(kernel, options) {
  const paths = MODULES.map((name) => [name, `nbextensions/${name}/index`]);
  paths.push(["three", "nbextensions/jupyter-threejs/three"]);
  window.requirejs.config({ paths: Object.fromEntries(paths) });
  activate();
  window.vscIPyWidgets8.load();
  alterMessages(kernel, options);

  const ignore = () => {};
  const loader = {
    widgetsRegisteredInRequireJs: new Set(MODULES),
    loadWidgetScript: ignore,
    errorHandler: ignore,
    successHandler: ignore,
  };
  const manager = new window.vscIPyWidgets.WidgetManager(kernel, undefined, loader, ignore);

  async function show(data) {
    const node = document.createElement("div");
    node.className = "cell-output-ipywidget-background";
    document.body.append(node);
    const view = await manager.create_view(await manager.get_model(data.model_id), { el: node });
    await manager.display_view(data, view, { node });
  }

  return {
    /** Run a cell, show its widgets, and return the kernel's reply. */
    async run(code) {
      const future = kernel.requestExecute({ code, stop_on_error: false });
      future.onIOPub = ({ content }) => {
        if (content.data?.[WIDGET_VIEW]) show(content.data[WIDGET_VIEW]);
      };
      return (await future.done).content;
    },
    /** On a restart VS Code drops the manager and the connection, and leaves the outputs. */
    disconnect() {
      manager.dispose();
      kernel.dispose();
    },
  };
}
