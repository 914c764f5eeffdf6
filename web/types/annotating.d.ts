// The console's API for layers, labels and agreement.

interface Layer extends SchemeLayer {
  own: boolean;
}

/** A sentence, and where it is. */
interface Place extends Extent {
  chat: string;
  seq: number;
}

interface Disagreement extends Place {
  role: string;
  /** The whole message. */
  text: string;
  before: { role: string; text: string } | null;
  views: { by: string; label: string; spans: Span[] }[];
  differences: Difference[];
  settlement: (Span & { by: string })[];
}

interface QueueItem extends Place {
  role: string;
  text: string;
  label?: string;
  confidence?: number;
}

/** It names no other span, so it loses none that another tab has added. */
interface SpanChange {
  added: Span[];
  removed: Span[];
}

/** A change to one person's spans in one layer of one message. */
interface Coding extends SpanChange {
  chat: string;
  seq: number;
  layer: string;
}

/** A change that can be undone, with the sentence at which it was made. */
interface Edit extends SpanChange {
  place: Place;
  layer: string;
}

/** A sentence in the chat that is being annotated. */
interface Line extends Extent {
  message: CodedMessage;
}

type LabelEditor = import("../public/console/annotate/label-editor.js").LabelEditor;
