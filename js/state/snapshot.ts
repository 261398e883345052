/** One run at the timeline's epoch, with whatever Python has added about that epoch. */

import { whole } from "../format";
import type {
  Answers,
  Categories,
  Column,
  Data,
  Frame,
  Indices,
  Question,
  Run,
  Step,
} from "../protocol";
import type { Session } from "./session";
import { between, type Recording } from "./store";
import { CategoryCounts, summarize } from "./summaries";

/** Values, and a few words if they are not those of all rows at the epoch shown. */
export interface WithNote<Value> {
  value: Value;
  note: string;
}

export class Snapshot {
  readonly run: Run;
  readonly data: Data;
  readonly nodes: number;
  readonly frame: Frame;
  readonly positions: Float32Array;
  readonly umatrix: Float32Array;
  readonly step: Step | null;
  /** Whether the run has ended, and whether its last frame is the one shown. */
  readonly ended: boolean;
  readonly final: boolean;
  readonly last: Frame;
  #session: Session;

  constructor(session: Session, data: Data, { run, frames }: Recording) {
    const { store, timeline } = session;
    const [before, after, share] = between(frames, timeline.epoch);
    this.#session = session;
    this.last = frames[frames.length - 1];
    this.run = run;
    this.data = data;
    this.nodes = run.lattice.positions.length / 2;
    this.frame = share <= 0.5 ? before : after;
    this.step = run.pinned ? null : store.step;
    this.ended = run.pinned || store.status?.state === "done";
    this.final = this.ended && this.frame === this.last && !this.step;
    this.umatrix = blend(before.umatrix, after.umatrix, share);
    this.positions = this.step
      ? blend(this.step.before, this.step.after, session.stepProgress)
      : blend(before.positions, after.positions, share);
  }

  /** A question about the epoch shown. */
  question<Kind extends keyof Answers>(kind: Kind, more: Partial<Question> = {}): Question<Kind> {
    return { run: this.run.id, pinned: this.run.pinned, epoch: this.frame.epoch, ...more, kind };
  }

  /** Its answer. It is only asked for while the timeline rests. */
  ask<Kind extends keyof Answers>(kind: Kind, more: Partial<Question> = {}): Answers[Kind] | null {
    return this.#session.questions.ask(this.question(kind, more), !this.#session.timeline.playing);
  }

  column(name: string): Column | null {
    return this.#session.questions.ask(this.question("column", { name, epoch: undefined }));
  }

  summary(column: Column): WithNote<Float64Array> {
    const name = column === this.data.labels ? null : column.name;
    return this.#overAllRows(
      () => this.ask("summary", { name }),
      () => summarize(column, this.frame.winners, this.nodes),
    );
  }

  mix(column: Categories): WithNote<CategoryCounts> {
    const { value, note } = this.summary(column);
    return {
      value: new CategoryCounts(column, value, this.#session.store.setup?.palette.missing ?? ""),
      note,
    };
  }

  /** A test for values of wild nodes, among `width` values to a node; undefined if none is wild. */
  wild(width = 1): ((index: number) => boolean) | undefined {
    const wild = new Set(this.frame.wild);
    return wild.size ? (index) => wild.has(Math.floor(index / width)) : undefined;
  }

  /** Each node's rows. An early epoch of a large fit knows a sample's, until Python has counted. */
  hits(): WithNote<Indices> {
    const { sample, hits } = this.frame;
    const all = sample ? this.ask("hits") : hits;
    return all
      ? { value: all, note: "" }
      : { value: hits, note: `in a sample of ${whole(sample ?? 0)}` };
  }

  errors(): WithNote<Float32Array> {
    return this.#overAllRows(
      () => this.ask("errors"),
      () => this.frame.errors,
    );
  }

  prototypes(): WithNote<Float32Array> | null {
    const own = this.frame.prototypes ?? (this.data.isSparse ? null : this.ask("prototypes"));
    if (own) return { value: own, note: "" };
    const final = this.ended ? this.last.prototypes : null;
    return final && { value: final, note: "final map" };
  }

  #overAllRows<Value>(exact: () => Value | null, drawn: () => Value): WithNote<Value> {
    const sampled = this.data.drawn < this.data.rows;
    const value = sampled && this.data.exact ? exact() : null;
    return value ? { value, note: "" } : { value: drawn(), note: sampled ? "drawn rows only" : "" };
  }
}

function blend(from: Float32Array, to: Float32Array, share: number): Float32Array {
  return share === 0 ? from : from.map((value, i) => value + share * (to[i] - value));
}
