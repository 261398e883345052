/** Asks Python for files, which come back as bytes for the browser to save. */

import type { Link } from "../link";
import type { Download, FileRequest } from "../tabs/answers";

export class Downloads {
  #link: Link;
  #waiting = new Map<string, (file: Download) => void>();

  constructor(link: Link) {
    this.#link = link;
  }

  request(request: FileRequest): Promise<Download> {
    // Every page that shows this explorer gets the reply, and only the one that asked may save it.
    const token = Math.random().toString(36);
    return new Promise((resolve) => {
      this.#waiting.set(token, resolve);
      this.#link.send({ type: "download", token, ...request });
    });
  }

  receive(file: Download): void {
    this.#waiting.get(file.token)?.(file);
    this.#waiting.delete(file.token);
  }
}
