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
}

export interface Pass {
  name: string;
  title: string;
  argument: string | null;
  command: string;
}

export interface Entry {
  symbol: string;
  name: string;
  summaries: (Summary | null)[];
  parting: { passes: (string | null)[]; endsAlike: boolean } | null;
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
  pressure: string[];
  live: string | null;
  graph: Graph | null;
  findings: Finding[];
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
}

export interface Ir {
  parts: [place: number, text: string][];
  shared: number[];
  functions: (number[] | null)[];
}
