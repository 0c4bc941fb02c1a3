// What mirkit writes into the page. The other side is data.rs, which explains each field.

export interface Index {
  title: string;
  compiles: Compile[];
  functions: Entry[];
}

export interface Compile {
  about: string;
  llc: string;
  failure: string | null;
  passes: Pass[];
  units: Record<string, number[]>;
  ir: number | null;
  files: SourceFile[];
}

export interface SourceFile {
  name: string;
  chunk: number | null;
  omission: string | null;
}

export type SourceLine = [file: number, line: number, column: number, inFunction: string | null];

export interface Pass {
  name: string;
  title: string;
  rerun: Rerun | null;
  command: string;
}

export interface Rerun {
  from: number;
  flags: string;
  losses: { marks: string[]; what: string }[];
}

export interface Entry {
  symbol: string;
  name: string;
  summaries: (Summary | null)[];
  divergence: { passes: (string | null)[]; endsAlike: boolean } | null;
}

export interface Summary {
  number: number;
  chunks: number[];
  instructions: number;
  spills: number | null;
  pressure: number | null;
  findings: number;
}

export interface Delta {
  runs: number[];
  text: string;
}

export interface Stage {
  pass: number;
  isBefore: boolean;
  isChange: boolean;
  delta: Delta;
  loadable: Delta | null;
  counts: Counts;
  waves: { count: number | null; max: number | null; text: string } | null;
  pressure: SetPressure[];
  live: string | null;
  spills: number[];
  reloads: number[];
  locations: SourceLine[][];
  located: [line: number, location: number][];
  variables: Record<string, string>;
  graph: Graph | null;
  findings: Finding[];
}

export interface SetPressure {
  counts: string;
  isAllocated: boolean;
  calls: [line: number, live: number, preserved: number][];
}

export interface Counts {
  instructions: number;
  copies: number;
  spills: number | null;
  reloads: number | null;
  peaks: { set: string; registers: number; limit: number | null }[];
  unknown: string | null;
}

export interface Graph {
  edges: [offset: number, percent: number][][];
  innermost: (number | null)[];
  loops: { header: number; parent: number | null }[];
}

export interface Finding {
  line: number | null;
  source: string;
  isDoubt: boolean;
  message: string;
  replay: { baseline: [pass: number, isBefore: boolean] | null; runs: [Run, Run] } | null;
}

export interface Run {
  input: string;
  result: string;
  lines: Record<number, [count: number, results: string[]]>;
}

export interface Ir {
  parts: [place: number, text: string][];
  shared: number[];
  functions: (number[] | null)[];
}
