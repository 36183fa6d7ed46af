//! Runs a compiled pattern on a text by backtracking, within a number of steps.

use fancy_regex::Assertion;

use super::program::{Direction, Instruction, Program};

/// Bounds the memory of the choices that are open at once.
const MOST_UNDOS: usize = 4_000_000;

/// The search ran out of steps or of memory.
pub(super) struct GaveUp;

pub(super) fn is_match(program: &Program, text: &str, steps: usize) -> Result<bool, GaveUp> {
    let mut search = Search {
        program,
        text,
        steps_left: steps,
        undos: Vec::new(),
        slots: vec![None; program.slots],
        marks: vec![Vec::new(); program.instructions.len()],
    };
    for start in positions(text) {
        if search.run(0, start)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn positions(text: &str) -> impl Iterator<Item = usize> {
    text.char_indices().map(|(at, _)| at).chain([text.len()])
}

/// What to do when a path fails.
enum Undo {
    Resume { index: usize, at: usize },
    Restore { slot: usize, saved: Option<usize> },
}

struct Search<'a> {
    program: &'a Program,
    text: &'a str,
    steps_left: usize,
    undos: Vec<Undo>,
    slots: Vec<Option<usize>>,
    /// For each instruction, one bit a position, or none until it needs them. A `Join` marks where
    /// it has been passed, and a `Look` where its body matches.
    marks: Vec<Vec<u8>>,
}

impl Search<'_> {
    /// Where the first match ends, from the instruction `index` and the position `at`.
    fn run(&mut self, index: usize, at: usize) -> Result<Option<usize>, GaveUp> {
        let floor = self.undos.len();
        let found = self.follow(index, at, floor)?;
        // A match is never gone back into, but what it captured must still be undone.
        if found.is_some() {
            let undos = self.undos.split_off(floor);
            self.spend(undos.len())?;
            self.undos.extend(undos.into_iter().filter(|it| matches!(it, Undo::Restore { .. })));
        }
        Ok(found)
    }

    /// Follows a path, and on failure the open choices above `floor`, to the next `Match`.
    fn follow(
        &mut self,
        mut index: usize,
        mut at: usize,
        floor: usize,
    ) -> Result<Option<usize>, GaveUp> {
        loop {
            self.spend(1)?;
            let after = index + 1;
            let next = match self.program.instructions[index] {
                Instruction::Match => return Ok(Some(at)),
                Instruction::Character(ref set, direction) => {
                    let read = self.read(at, direction).filter(|&(read, _)| set.holds(read));
                    read.map(|(_, at)| (after, at))
                }
                Instruction::Assert(assertion) => self.holds(assertion, at).then_some((after, at)),
                Instruction::Fork { first, second } => {
                    self.on_failure(Undo::Resume { index: second, at })?;
                    Some((first, at))
                }
                Instruction::Jump(to) => Some((to, at)),
                Instruction::Join => {
                    self.allot_marks(index)?;
                    let is_first = !self.is_marked(index, at);
                    self.mark(index, at);
                    is_first.then_some((after, at))
                }
                Instruction::Look { is_negated, next } => {
                    (self.look(index, at)? != is_negated).then_some((next, at))
                }
                Instruction::Atomic { next } => self.run(after, at)?.map(|end| (next, end)),
                Instruction::Save { slot } => {
                    let saved = self.slots[slot].replace(at);
                    self.on_failure(Undo::Restore { slot, saved })?;
                    Some((after, at))
                }
                Instruction::LoopIfMoved { slot, start } => {
                    Some((if self.slots[slot] == Some(at) { after } else { start }, at))
                }
                Instruction::Backreference { slot, ignores_case, direction } => {
                    self.read_again(slot, ignores_case, at, direction)?.map(|at| (after, at))
                }
                Instruction::JumpUnlessCaptured { slot, to } => {
                    Some((if self.slots[slot + 1].is_some() { after } else { to }, at))
                }
            };
            let Some(next) = next.or_else(|| self.backtrack(floor)) else { return Ok(None) };
            (index, at) = next;
        }
    }

    fn backtrack(&mut self, floor: usize) -> Option<(usize, usize)> {
        while self.undos.len() > floor {
            match self.undos.pop()? {
                Undo::Resume { index, at } => return Some((index, at)),
                Undo::Restore { slot, saved } => self.slots[slot] = saved,
            }
        }
        None
    }

    /// Whether the body of the `Look` at `index` matches at `at`.
    fn look(&mut self, index: usize, at: usize) -> Result<bool, GaveUp> {
        if self.program.depends_on_path {
            return Ok(self.run(index + 1, at)?.is_some());
        }
        if self.marks[index].is_empty() {
            self.allot_marks(index)?;
            let floor = self.undos.len();
            // The body is compiled in reverse, so each place that it reaches is one where it begins.
            for far_end in positions(self.text) {
                let mut next = Some((index + 1, far_end));
                while let Some((from, at)) = next
                    && let Some(reached) = self.follow(from, at, floor)?
                {
                    self.mark(index, reached);
                    next = self.backtrack(floor);
                }
            }
        }
        Ok(self.is_marked(index, at))
    }

    /// The character beside `at`, and the position on its other side.
    fn read(&self, at: usize, direction: Direction) -> Option<(char, usize)> {
        match direction {
            Direction::Forward => self.text[at..].chars().next().map(|it| (it, at + it.len_utf8())),
            Direction::Backward => {
                self.text[..at].chars().next_back().map(|it| (it, at - it.len_utf8()))
            }
        }
    }

    /// The position past a second copy of what the group at `slot` captured.
    fn read_again(
        &mut self,
        slot: usize,
        ignores_case: bool,
        mut at: usize,
        direction: Direction,
    ) -> Result<Option<usize>, GaveUp> {
        let span = self.slots[slot].zip(self.slots[slot + 1]);
        let captured = span.and_then(|(start, end)| self.text.get(start..end));
        let Some(mut rest) = captured.map(str::chars) else { return Ok(None) };
        let is_forward = direction == Direction::Forward;
        while let Some(wanted) = if is_forward { rest.next() } else { rest.next_back() } {
            // Looking up a letter's case is several steps' work.
            self.spend(if ignores_case { 4 } else { 1 })?;
            let is_same = |read: char| {
                read == wanted || ignores_case && read.to_lowercase().eq(wanted.to_lowercase())
            };
            match self.read(at, direction) {
                Some((read, past)) if is_same(read) => at = past,
                _ => return Ok(None),
            }
        }
        Ok(Some(at))
    }

    fn holds(&self, assertion: Assertion, at: usize) -> bool {
        let [before, after] = [Direction::Backward, Direction::Forward]
            .map(|direction| self.read(at, direction).map(|(character, _)| character));
        let is_word = |side: Option<char>| side.is_some_and(regex_syntax::is_word_character);
        match assertion {
            Assertion::StartText => before.is_none(),
            Assertion::EndText => after.is_none(),
            Assertion::StartLine { .. } => before.is_none_or(|it| it == '\n'),
            Assertion::EndLine { .. } => after.is_none_or(|it| it == '\n'),
            Assertion::WordBoundary => is_word(before) != is_word(after),
            Assertion::NotWordBoundary => is_word(before) == is_word(after),
            other => unreachable!("the translation never writes {other:?}"),
        }
    }

    /// Marks cost a step for each byte, which bounds their memory.
    fn allot_marks(&mut self, index: usize) -> Result<(), GaveUp> {
        if self.marks[index].is_empty() {
            let bytes = self.text.len() / 8 + 1;
            self.spend(bytes)?;
            self.marks[index] = vec![0; bytes];
        }
        Ok(())
    }

    fn mark(&mut self, index: usize, at: usize) {
        self.marks[index][at / 8] |= 1 << (at % 8);
    }

    fn is_marked(&self, index: usize, at: usize) -> bool {
        self.marks[index][at / 8] & 1 << (at % 8) != 0
    }

    fn on_failure(&mut self, undo: Undo) -> Result<(), GaveUp> {
        self.undos.push(undo);
        if self.undos.len() > MOST_UNDOS { Err(GaveUp) } else { Ok(()) }
    }

    fn spend(&mut self, steps: usize) -> Result<(), GaveUp> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(GaveUp)?;
        Ok(())
    }
}
