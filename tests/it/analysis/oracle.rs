//! The analyses against llc 22's own printers.

use std::collections::{BTreeMap, BTreeSet};

use mirkit::analysis::{Analyses, Dominators, Loops, Moment, Reg};
use mirkit::model::{BlockId, Function};
use mirkit::target::machine::Machine;
use mirkit::target::tables::TableSet;
use rayon::prelude::*;

use super::{Input, inputs};

/// llc counts the values of all edges as live at a PHI. At most one of them is, so this may differ.
const AT_PHIS: &str = "pressure, PHIs included";

/// For each question, the functions that it was asked of and those that got another answer.
#[derive(Default)]
struct Tally(BTreeMap<&'static str, (usize, Vec<String>)>);

impl Tally {
    fn compare<T: PartialEq + std::fmt::Debug>(
        &mut self,
        question: &'static str,
        of: &str,
        ours: T,
        llc: T,
    ) {
        let (asked, wrong) = self.0.entry(question).or_default();
        *asked += 1;
        if ours != llc {
            wrong.push(format!(
                "{of}\n  mirkit {:.300}\n  llc    {:.300}",
                format!("{ours:?}"),
                format!("{llc:?}")
            ));
        }
    }

    fn merge(mut self, other: Self) -> Self {
        for (question, (asked, wrong)) in other.0 {
            let sum = self.0.entry(question).or_default();
            sum.0 += asked;
            sum.1.extend(wrong);
        }
        self
    }
}

#[test]
#[ignore = "needs llc-22"]
fn the_analyses_equal_llcs() {
    let tally = inputs().par_iter().map(compare).reduce(Tally::default, Tally::merge);
    for (question, (asked, wrong)) in &tally.0 {
        wrong.iter().take(30).for_each(|it| println!("{question}: {it}"));
        println!("{question}: {}/{asked}", asked - wrong.len());
    }
    for question in
        ["dominators", "loops", "frequencies", "virtual live-ins", "physical live-ins", "pressure"]
    {
        assert!(
            tally.0.get(question).is_some_and(|it| it.0 > 0),
            "nothing was asked about {question}"
        );
    }
    assert!(tally.0.iter().all(|(&question, (_, wrong))| wrong.is_empty() || question == AT_PHIS));
}

fn compare(input: &Input) -> Tally {
    let (set, mut tally) = (TableSet::built_in(), Tally::default());
    let printers = [
        "machine-dom-tree",
        "machine-post-dom-tree",
        "machine-loops",
        "machine-cycles",
        "machine-block-freq",
    ];
    let printers = printers.map(|name| format!("print<{name}>")).join(",");
    // llc numbers blocks and registers afresh, so mirkit is asked about what it prints.
    let printed = input.llc(&[&format!("-passes={printers}")]);
    let is_read = printed.code == 0;
    let input = &input.with_body(&if is_read {
        printed.stdout
    } else {
        input.llc(&["-run-pass=none"]).stdout
    });
    let mut module = mirkit::parse(&input.text).module;
    let machine = Machine::of(&module, &set).unwrap_or_else(|why| panic!("{}: {why}", input.name));
    let intervals = input.llc(&["-passes=print<live-intervals>", "-disable-verify"]);
    let pressures =
        (machine.tables().name() == "amdgpu").then(|| input.llc(&["-run-pass=amdgpu-print-rp"]));

    let mut graphs = printed.stderr.split("MachineDominatorTree for machine function").skip(1);
    let mut ranges = intervals.stderr.split("Live intervals for machine function").skip(1);
    let mut tables = pressures.iter().flat_map(|it| it.stderr.split("---\nname: ").skip(1));
    for function in module.functions().filter(|function| function.blocks().next().is_some()) {
        let name = format!("{} {}", input.name, function.name());
        let analyses =
            Analyses::new(function, &machine).unwrap_or_else(|why| panic!("{name}: {why}"));
        let mut asked = Asked { analyses: &analyses, name: &name, tally: &mut tally };
        asked.tally.compare("llc prints the graph", &name, is_read, true);
        graphs.next().filter(|_| is_read).inspect(|text| asked.graph(text));
        let (ranges, table) = (ranges.next(), tables.next());
        if analyses.view().virtual_registers().len() > 0
            && function.has_property("tracksRegLiveness")
        {
            ranges
                .filter(|text| text.contains("# End machine code"))
                .inspect(|text| asked.live_ins(text));
            if analyses.pressure().is_ok_and(|pressure| !pressure.is_allocated()) {
                table.filter(|text| text.contains("\n...")).inspect(|text| asked.pressure(text));
            }
        }
    }

    let is_allocated =
        |it: &Function| it.has_property("tracksRegLiveness") && it.declarations().iter().len() == 0;
    let mut count = 0;
    for function in module.functions_mut().filter(|function| is_allocated(function)) {
        for block in function.blocks().skip(1).collect::<Vec<_>>() {
            if !function[block].is_landing_pad() {
                function[block].live_ins.clear();
            }
        }
        mirkit::edit::recompute_live_ins(function, &machine).unwrap();
        mirkit::edit::recompute_kill_flags(function, &machine).unwrap();
        count += 1;
    }
    if count > 0 && input.complaint().is_none() {
        let complaint = Input { text: module.to_string(), name: String::new() }.complaint();
        tally.compare("physical live-ins", &input.name, complaint, None);
    }
    tally
}

struct Asked<'a> {
    analyses: &'a Analyses<'a>,
    name: &'a str,
    tally: &'a mut Tally,
}

/// The number after each `marker` in `text`.
fn numbers(text: &str, marker: &str) -> Vec<u32> {
    let digits = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    text.split(marker).skip(1).filter_map(digits).collect()
}

impl Asked<'_> {
    fn number(&self, block: BlockId) -> u32 {
        self.analyses.view().function()[block].header.number
    }

    fn graph(&mut self, text: &str) {
        let (dominators, rest) = text.split_once("MachinePostDominatorTree").unwrap();
        let (post_dominators, rest) = rest.split_once("Machine loop info").unwrap();
        let (nests, frequencies) = rest.split_once("Machine block frequency").unwrap();
        self.tree("dominators", self.analyses.dominators(), dominators);
        self.tree("post-dominators", self.analyses.post_dominators(), post_dominators);
        self.loops("loops", self.analyses.loops(), nests, "Loop at depth ");
        self.loops("cycles", self.analyses.cycles(), nests, "depth=");

        // LLVM only approximates irreducible and endless loops, and prints five digits.
        let (cycles, graph) = (self.analyses.cycles(), self.analyses.graph());
        let ends = self
            .analyses
            .post_dominators()
            .roots()
            .iter()
            .all(|&it| graph.successors(it).is_empty());
        if ends && cycles.iter().all(|cycle| cycles.entries(cycle).len() == 1) {
            let theirs =
                frequencies.split("float = ").skip(1).map(|it| it.split(',').next().unwrap());
            let ours = graph.blocks().iter().map(|&block| self.analyses.frequencies().of(block));
            let pairs = ours.zip(theirs.map(|it| it.parse::<f64>().unwrap()));
            let apart: Vec<_> =
                pairs.filter(|(ours, llc)| (ours - llc).abs() > 1e-4 + llc * 1e-3).collect();
            self.tally.compare("frequencies", self.name, apart, Vec::new());
        }
    }

    fn tree(&mut self, question: &'static str, ours: &Dominators, text: &str) {
        let (mut path, mut parents) = (Vec::new(), BTreeMap::new());
        for line in text.lines().filter(|line| line.trim_start().starts_with('[')) {
            let block = numbers(line, "%bb.").first().copied();
            path.truncate(numbers(line, "[")[0] as usize - 1);
            parents.extend(block.map(|block| (block, path.last().copied().flatten())));
            path.push(block);
        }
        let edge = |&block: &BlockId| {
            (self.number(block), ours.immediate(block).map(|it| self.number(it)))
        };
        let edges = ours.bottom_up().iter().map(edge).collect();
        self.tally.compare(question, self.name, edges, parents);
    }

    /// Each loop is its depth, its header and its blocks.
    fn loops(&mut self, question: &'static str, ours: &Loops, text: &str, marker: &str) {
        let outline =
            |depth: u32, blocks: Vec<u32>| (depth, blocks[0], BTreeSet::from_iter(blocks));
        let lines = text.lines().filter(|line| line.contains(marker));
        let blocks =
            |line: &str| numbers(&line.replace("(bb.", " bb.").replace("%bb.", " bb."), " bb.");
        let theirs: BTreeSet<_> =
            lines.map(|line| outline(numbers(line, marker)[0], blocks(line))).collect();
        let own = ours.iter().map(|id| {
            outline(
                ours.depth(ours.header(id)),
                ours.blocks(id).into_iter().map(|it| self.number(it)).collect(),
            )
        });
        let own = own.collect();
        self.tally.compare(question, self.name, own, theirs);
    }

    fn live_ins(&mut self, text: &str) {
        let (intervals, code) = text.split_once("********** MACHINEINSTRS").unwrap();
        let slot = |text: &str| {
            let (number, letter) = text.split_at(text.len() - 1);
            (number.parse::<u32>().unwrap(), "Berd".find(letter).unwrap())
        };
        let starts = code.lines().filter_map(|line| Some(slot(line.split_once("\tbb.")?.0)));
        let starts: Vec<_> = starts.zip(self.analyses.graph().blocks()).collect();
        let mut theirs = BTreeSet::new();
        for line in intervals.lines().filter(|line| line.starts_with('%')) {
            let mut words = line.split(' ');
            let (register, segments) = (words.next().unwrap(), words.next().unwrap());
            for segment in segments.split('[').skip(1) {
                let (start, end) = segment.split(':').next().unwrap().split_once(',').unwrap();
                let entered = starts.iter().filter(|(at, _)| (slot(start)..slot(end)).contains(at));
                theirs
                    .extend(entered.map(|&(_, &block)| (self.number(block), register.to_owned())));
            }
        }
        let (view, mut ours) = (self.analyses.view(), BTreeSet::new());
        for &block in self.analyses.graph().blocks() {
            let live = &self.analyses.liveness().live_ins(view, block).virtuals;
            ours.extend(
                live.iter()
                    .map(|&(it, _)| (self.number(block), view.name(Reg::Virtual(it)).to_string())),
            );
        }
        let only = |one: &BTreeSet<_>, other| one.difference(other).cloned().collect::<Vec<_>>();
        self.tally.compare(
            "virtual live-ins",
            self.name,
            only(&ours, &theirs),
            only(&theirs, &ours),
        );
    }

    /// llc prints the scalar and the vector registers before each instruction, and during it.
    fn pressure(&mut self, text: &str) {
        let (view, pressure) = (self.analyses.view(), self.analyses.pressure().unwrap());
        let (function, machine) = (view.function(), view.machine());
        let row = |count: &dyn Fn(_) -> u32| {
            let of = |name| {
                pressure.sets().find(|&it| machine.pressure_set_name(it) == name).map_or(0, count)
            };
            (of("SReg_32"), of("VGPR_32").max(of("AGPR_32")))
        };
        let counted = function
            .instructions()
            .filter(|&id| !function.is_bundled(id) && !function[id].is_debug());
        let ours = counted.map(|id| {
            let before = view.points().of(id, Moment::Before);
            [row(&|set| pressure.at(set, before)), row(&|set| pressure.during(view, set, id))]
        });
        let rows: Vec<_> = text
            .lines()
            .filter_map(|line| {
                let mut words = line.split_whitespace();
                let counts =
                    (words.next()?.parse::<u32>().ok()?, words.next()?.parse::<u32>().ok()?);
                Some((counts, words.next().is_some(), line))
            })
            .collect();
        let theirs = rows.windows(2).filter(|pair| pair[1].1);
        assert_eq!(ours.clone().count(), theirs.clone().count(), "{}", self.name);
        let differing = ours.zip(theirs).filter(|(ours, llc)| *ours != [llc[0].0, llc[1].0]);
        let differing: Vec<_> = differing.map(|(ours, llc)| (ours, llc[0].0, llc[1].2)).collect();
        self.tally.compare(AT_PHIS, self.name, differing.first(), None);
        let elsewhere = differing.iter().find(|(.., line)| !line.contains(" = PHI "));
        self.tally.compare("pressure", self.name, elsewhere, None);
    }
}
