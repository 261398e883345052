import type { Command, Packet, Traits } from "./protocol";

/** The way to Python: a widget model in a notebook, or a stand-in on an exported page. */
export interface Link {
  /** "none" on an exported page; "lost" without a connection; "dead" once the kernel has gone. */
  kernel(): "live" | "lost" | "dead" | "none";
  get<Name extends keyof Traits>(name: Name): Traits[Name];
  set<Name extends keyof Traits>(name: Name, value: Traits[Name]): void;
  onChange(name: keyof Traits, listener: () => void): void;
  onPacket(listener: (packet: Packet) => void): void;
  send(command: Command): void;
  /** Put a new static picture into the notebook's outputs. */
  savePicture(bundle: Record<string, string>): void;
}

/** A link that keeps its traits to itself. */
export function detachedLink(traits: Traits): Link {
  const changes = new EventTarget();
  return {
    kernel: () => "none",
    get: (name) => traits[name],
    set(name, value) {
      traits[name] = value;
      changes.dispatchEvent(new Event(name));
    },
    onChange: (name, listener) => changes.addEventListener(name, listener),
    onPacket() {},
    send() {},
    savePicture() {},
  };
}
