//! Compiles a pattern's tree into instructions.

use std::collections::HashMap;
use std::sync::Arc;

use fancy_regex::{Assertion, Expr, LookAround};

use super::character_set::CharacterSet;

/// Counted repeats are written out in full, so a short pattern can have many parts.
const MOST_PARTS: usize = 500_000;

#[derive(Debug, Clone)]
pub(super) struct Program {
    /// The search begins at the first.
    pub(super) instructions: Vec<Instruction>,
    /// Whether a match depends on the path taken, as with a backreference or an atomic group. If
    /// it does not, no instruction need run twice at one position, and a search takes linear time.
    pub(super) depends_on_path: bool,
    /// How many positions a search saves: two for each group, then one for each loop.
    pub(super) slots: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Backward,
}

/// A lookaround or an atomic group is followed by its body, which ends in `Match` before `next`.
#[derive(Debug, Clone)]
pub(super) enum Instruction {
    Character(Arc<CharacterSet>, Direction),
    Assert(Assertion),
    /// Tries `first`, and if that fails, `second`.
    Fork {
        first: usize,
        second: usize,
    },
    Jump(usize),
    /// Paths meet here, and only the first to come at a position goes on.
    Join,
    Look {
        is_negated: bool,
        next: usize,
    },
    Atomic {
        next: usize,
    },
    Save {
        slot: usize,
    },
    /// Repeats from `start`, unless the round that began at `slot`'s position matched nothing.
    LoopIfMoved {
        slot: usize,
        start: usize,
    },
    Backreference {
        slot: usize,
        ignores_case: bool,
        direction: Direction,
    },
    JumpUnlessCaptured {
        slot: usize,
        to: usize,
    },
    Match,
}

impl Program {
    pub(super) fn compile(tree: &Expr) -> Result<Self, String> {
        let depends_on_path = tree.has_descendant_or_self(|expr| {
            matches!(expr, Expr::Backref { .. } | Expr::AtomicGroup(_) | Expr::Conditional { .. })
        });
        let mut groups = Vec::new();
        list_groups(tree, &mut groups);
        let program = Self { instructions: Vec::new(), depends_on_path, slots: 2 * groups.len() };
        let mut compiler = Compiler { program, groups, sets: HashMap::new(), parts: 0 };
        compiler.add(tree, Direction::Forward)?;
        compiler.push(Instruction::Match);
        Ok(compiler.program)
    }
}

fn list_groups<'a>(expr: &'a Expr, groups: &mut Vec<&'a Expr>) {
    groups.extend(matches!(expr, Expr::Group(_)).then_some(expr));
    expr.children_iter().for_each(|child| list_groups(child, groups));
}

struct Compiler<'a> {
    program: Program,
    /// The capturing groups, in the order that numbers them.
    groups: Vec<&'a Expr>,
    sets: HashMap<(String, bool), Arc<CharacterSet>>,
    parts: usize,
}

impl Compiler<'_> {
    fn add(&mut self, expr: &Expr, direction: Direction) -> Result<(), String> {
        self.parts += 1;
        if self.parts > MOST_PARTS {
            return Err("its counted repeats make it too large".into());
        }
        match expr {
            Expr::Empty | Expr::BackrefExistsCondition { .. } => {}
            Expr::Any { newline, .. } => {
                self.character(if *newline { "(?s:.)" } else { "." }, false, direction)?;
            }
            Expr::Delegate { inner, casei, .. } => self.character(inner, *casei, direction)?,
            Expr::Literal { val, casei } => {
                for character in in_order(val.chars(), direction) {
                    self.character(&format!(r"\x{{{:x}}}", character as u32), *casei, direction)?;
                }
            }
            Expr::Assertion(assertion) => _ = self.push(Instruction::Assert(*assertion)),
            Expr::Concat(parts) => {
                for part in in_order(parts.iter(), direction) {
                    self.add(part, direction)?;
                }
            }
            Expr::Alt(branches) => self.alternatives(branches, direction)?,
            Expr::Group(body) if self.program.depends_on_path => {
                let index = self.groups.iter().position(|&group| std::ptr::eq(group, expr));
                let start = 2 * index.expect("every group is listed");
                let slots = in_order(start..start + 2, direction);
                self.push(Instruction::Save { slot: slots[0] });
                self.add(body, direction)?;
                self.push(Instruction::Save { slot: slots[1] });
            }
            Expr::Group(body) => self.add(body, direction)?,
            Expr::Repeat { child, lo, hi, greedy } => {
                (0..*lo).try_for_each(|_| self.add(child, direction))?;
                let more = (*hi != usize::MAX).then(|| hi.saturating_sub(*lo));
                self.optional_rounds(child, more, *greedy, direction)?;
            }
            Expr::LookAround(body, kind) => {
                let is_ahead = matches!(kind, LookAround::LookAhead | LookAround::LookAheadNeg);
                let is_negated =
                    matches!(kind, LookAround::LookAheadNeg | LookAround::LookBehindNeg);
                // A linear search runs the body once, from its far end, to learn where it can begin.
                let is_forward = is_ahead == self.program.depends_on_path;
                let direction = if is_forward { Direction::Forward } else { Direction::Backward };
                self.body(body, direction, |next| Instruction::Look { is_negated, next })?;
            }
            Expr::AtomicGroup(body) => {
                self.body(body, direction, |next| Instruction::Atomic { next })?;
            }
            Expr::Backref { group, casei } => {
                let slot = self.slot_of(*group)?;
                self.push(Instruction::Backreference { slot, ignores_case: *casei, direction });
            }
            Expr::Conditional { condition, true_branch, false_branch } => {
                let Expr::BackrefExistsCondition { group, .. } = **condition else {
                    return Err("a condition must name a group".into());
                };
                let (slot, test) = (self.slot_of(group)?, self.reserve());
                self.add(true_branch, direction)?;
                let skip = self.reserve();
                self.set(test, Instruction::JumpUnlessCaptured { slot, to: self.next() });
                self.add(false_branch, direction)?;
                self.set(skip, Instruction::Jump(self.next()));
            }
            _ => return Err("it uses syntax that Python does not have".into()),
        }
        Ok(())
    }

    fn character(
        &mut self,
        source: &str,
        ignores_case: bool,
        direction: Direction,
    ) -> Result<(), String> {
        let key = (source.to_owned(), ignores_case);
        let set = match self.sets.get(&key) {
            Some(known) => known.clone(),
            None => Arc::new(CharacterSet::parse(source, ignores_case)?),
        };
        self.sets.insert(key, set.clone());
        self.push(Instruction::Character(set, direction));
        Ok(())
    }

    fn alternatives(&mut self, branches: &[Expr], direction: Direction) -> Result<(), String> {
        let Some((last, earlier)) = branches.split_last() else { return Ok(()) };
        let mut exits = Vec::new();
        for branch in earlier {
            let fork = self.reserve();
            self.add(branch, direction)?;
            exits.push(self.reserve());
            self.set(fork, Instruction::Fork { first: fork + 1, second: self.next() });
        }
        self.add(last, direction)?;
        let end = self.join();
        exits.into_iter().for_each(|exit| self.set(exit, Instruction::Jump(end)));
        Ok(())
    }

    /// Up to `most` rounds of `body`, or any number.
    fn optional_rounds(
        &mut self,
        body: &Expr,
        most: Option<usize>,
        is_greedy: bool,
        direction: Direction,
    ) -> Result<(), String> {
        let mut forks = Vec::new();
        let end = if let Some(most) = most {
            for _ in 0..most {
                forks.push(self.reserve());
                self.add(body, direction)?;
            }
            self.join()
        } else if self.program.depends_on_path {
            let (start, slot) = (self.reserve(), self.program.slots);
            forks.push(start);
            self.program.slots += 1;
            self.push(Instruction::Save { slot });
            self.add(body, direction)?;
            self.push(Instruction::LoopIfMoved { slot, start }) + 1
        } else {
            let start = self.join();
            forks.push(self.reserve());
            self.add(body, direction)?;
            self.push(Instruction::Jump(start)) + 1
        };
        // Where the order makes no difference, leaving first keeps the fewest choices open.
        let stays_first = is_greedy && self.program.depends_on_path;
        for fork in forks {
            let (first, second) = if stays_first { (fork + 1, end) } else { (end, fork + 1) };
            self.set(fork, Instruction::Fork { first, second });
        }
        Ok(())
    }

    fn body(
        &mut self,
        body: &Expr,
        direction: Direction,
        heading: impl FnOnce(usize) -> Instruction,
    ) -> Result<(), String> {
        let start = self.reserve();
        self.add(body, direction)?;
        let next = self.push(Instruction::Match) + 1;
        self.set(start, heading(next));
        Ok(())
    }

    /// The slot that holds where a group began. The next one holds where it ended.
    fn slot_of(&self, group: usize) -> Result<usize, String> {
        let is_known = (1..=self.groups.len()).contains(&group);
        is_known.then(|| 2 * (group - 1)).ok_or_else(|| format!("there is no group {group}"))
    }

    fn join(&mut self) -> usize {
        if self.program.depends_on_path { self.next() } else { self.push(Instruction::Join) }
    }

    /// A place for an instruction whose targets are not known yet.
    fn reserve(&mut self) -> usize {
        self.push(Instruction::Match)
    }

    fn set(&mut self, index: usize, instruction: Instruction) {
        self.program.instructions[index] = instruction;
    }

    fn push(&mut self, instruction: Instruction) -> usize {
        self.program.instructions.push(instruction);
        self.next() - 1
    }

    fn next(&self) -> usize {
        self.program.instructions.len()
    }
}

fn in_order<T>(items: impl DoubleEndedIterator<Item = T>, direction: Direction) -> Vec<T> {
    match direction {
        Direction::Forward => items.collect(),
        Direction::Backward => items.rev().collect(),
    }
}
