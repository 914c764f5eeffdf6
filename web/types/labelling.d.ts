// Labelling by the crowd, as the worker's page and the console see it.

interface LabellingPlan {
  /** The first is asked first. An answer with no `next` is the last about its sentence. */
  questions: { ask: string; hint: string | null; answers: { say: string; next: number | null }[] }[];
  practice: number;
  sentences: number;
}

interface LabellingProgress {
  layer: string;
  about_chats: string;
  sentences: number;
  labelled: number;
  answers: number;
  answers_needed: number;
  alpha: number | null;
  labels: Record<string, number>;
  workers: { worker: string; answers: number; known: LabellerScore; with_crowd: LabellerScore }[];
}
