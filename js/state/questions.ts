/** Asks Python for what is too large to send with every frame, and remembers the answers. */

import type { Link } from "../link";
import type { Answer, Answers, Question } from "../protocol";

const REMEMBERED = 40;
/** A question that follows another this soon must stay wanted as long, so that a drag sends few. */
const DEBOUNCE_MS = 150;
/** While an answer is due, a newer question of its kind waits for it, but no longer than this. */
const LONGEST_WAIT_MS = 3000;

/** The questions of one kind about the current run, or about the pinned one. */
interface Channel {
  wanted: Question;
  wantedAt: number;
  sent: string;
  sentAt: number;
  timer?: ReturnType<typeof setTimeout>;
}

export class Questions {
  #link: Link;
  #answers = new Map<string, Answer>();
  #channels = new Map<string, Channel>();

  constructor(link: Link) {
    this.#link = link;
  }

  /** Return the answer if it is known. If it is not, and `send` holds, ask for it. */
  ask<Kind extends keyof Answers>(question: Question<Kind>, send = true): Answers[Kind] | null {
    const key = keyOf(question);
    const known = this.#answers.get(key);
    if (known) {
      this.#remember(key, known);
      return known.value as Answers[Kind] | null;
    }
    if (!send || this.#link.kernel() !== "live") return null;
    const before = this.#channels.get(channelOf(question));
    const now = performance.now();
    if (
      before &&
      keyOf(before.wanted) === key &&
      (before.timer !== undefined || before.sent === key)
    )
      return null;
    const channel = Object.assign(before ?? { sent: "", sentAt: -Infinity, wantedAt: -Infinity }, {
      wanted: question,
    });
    const isRapid = now - channel.wantedAt < DEBOUNCE_MS;
    channel.wantedAt = now;
    this.#channels.set(channelOf(question), channel);
    this.#schedule(
      channel,
      Math.max(isRapid ? DEBOUNCE_MS : 0, channel.sentAt + LONGEST_WAIT_MS - now),
    );
    return null;
  }

  /** Why a question has no answer, or "". */
  failure(question: Question): string {
    return this.#answers.get(keyOf(question))?.error ?? "";
  }

  receive(answer: Answer): void {
    const key = keyOf(answer.question);
    this.#remember(key, answer);
    const channel = this.#channels.get(channelOf(answer.question));
    if (channel?.sent !== key) return;
    Object.assign(channel, { sent: "", sentAt: -Infinity });
    if (channel.timer !== undefined) this.#schedule(channel, DEBOUNCE_MS);
  }

  close(): void {
    for (const channel of this.#channels.values()) clearTimeout(channel.timer);
    this.#channels.clear();
    this.#answers.clear();
  }

  #schedule(channel: Channel, delay: number): void {
    const send = () => {
      Object.assign(channel, {
        sent: keyOf(channel.wanted),
        sentAt: performance.now(),
        timer: undefined,
      });
      this.#link.send({ type: "ask", question: channel.wanted });
    };
    clearTimeout(channel.timer);
    if (delay > 0) channel.timer = setTimeout(send, delay);
    else send();
  }

  #remember(key: string, answer: Answer): void {
    this.#answers.delete(key);
    this.#answers.set(key, answer);
    const [oldest] = this.#answers.keys();
    // An exported page could not ask again.
    if (this.#answers.size > REMEMBERED && this.#link.kernel() !== "none")
      this.#answers.delete(oldest);
  }
}

function keyOf({ kind, run, epoch, name, names, k, nodes, options }: Question): string {
  return JSON.stringify([kind, run, epoch, name, names, k, nodes, options]);
}

function channelOf({ kind, pinned }: Question): string {
  return `${kind} ${pinned}`;
}
