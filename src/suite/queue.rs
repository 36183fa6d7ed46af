//! Which run starts next.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::plan::RunGroup;

/// Hands out runs in plan order, passing over those whose group is full.
pub(super) struct Queue {
    groups: Vec<RunGroup>,
    states: HashMap<RunGroup, GroupState>,
    /// The first waiting run of each group that has room.
    ready: BTreeSet<usize>,
    free_slots: usize,
}

#[derive(Default)]
struct GroupState {
    waiting: VecDeque<usize>,
    running: usize,
}

impl Queue {
    /// A queue of runs that are in `groups`, one entry for each run.
    pub(super) fn new(groups: Vec<RunGroup>, concurrency: usize) -> Self {
        let mut states = HashMap::<RunGroup, GroupState>::new();
        for (run, group) in groups.iter().enumerate() {
            states.entry(*group).or_default().waiting.push_back(run);
        }
        let ready = states.values().map(|state| state.waiting[0]).collect();
        Self { groups, states, ready, free_slots: concurrency }
    }

    /// The run to start now, if one may.
    pub(super) fn start(&mut self) -> Option<usize> {
        let free_slots = self.free_slots.checked_sub(1)?;
        let run = self.ready.pop_first()?;
        self.free_slots = free_slots;
        self.change_group_of(run, |state| {
            state.waiting.pop_front();
            state.running += 1;
        });
        Some(run)
    }

    pub(super) fn finish(&mut self, run: usize) {
        self.free_slots += 1;
        self.change_group_of(run, |state| state.running -= 1);
    }

    fn change_group_of(&mut self, run: usize, change: impl FnOnce(&mut GroupState)) {
        let group = self.groups[run];
        let state = self.states.entry(group).or_default();
        change(state);
        if group.limit.is_none_or(|limit| state.running < limit) {
            self.ready.extend(state.waiting.front());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start_all(queue: &mut Queue) -> Vec<usize> {
        std::iter::from_fn(|| queue.start()).collect()
    }

    #[test]
    fn runs_start_in_order_up_to_the_concurrency() {
        let mut queue = Queue::new(vec![RunGroup::default(); 3], 2);
        assert_eq!(start_all(&mut queue), [0, 1]);
        queue.finish(1);
        assert_eq!(start_all(&mut queue), [2]);
        queue.finish(0);
        assert_eq!(queue.start(), None);
    }

    #[test]
    fn a_full_group_is_passed_over_and_keeps_its_place() {
        let (narrow, wide) =
            (RunGroup { index: 0, limit: Some(1) }, RunGroup { index: 1, limit: None });
        let mut queue = Queue::new(vec![narrow, narrow, wide, wide, wide, narrow], 3);
        assert_eq!(start_all(&mut queue), [0, 2, 3]);
        queue.finish(0);
        assert_eq!(start_all(&mut queue), [1]);
        queue.finish(2);
        queue.finish(3);
        assert_eq!(start_all(&mut queue), [4]);
        queue.finish(1);
        assert_eq!(start_all(&mut queue), [5]);
    }
}
