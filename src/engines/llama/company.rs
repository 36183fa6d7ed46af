//! Gathers the prompts that several threads ask at about the same time.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::lanes::{LANES, LanePrompt};
use crate::engines::{EngineError, lock};

/// How long a prompt waits for those of the other seats.
const GATHERING: Duration = Duration::from_millis(30);

type Logits = Result<Vec<f32>, EngineError>;

#[derive(Default)]
pub(super) struct Company {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    is_taken: [bool; LANES],
    waiting: Vec<LanePrompt>,
    answers: [Option<Logits>; LANES],
    is_reading: bool,
}

impl State {
    fn seated(&self) -> usize {
        self.is_taken.iter().filter(|&&is_taken| is_taken).count()
    }
}

/// One thread's place in the company, and so its lane.
pub(super) struct Seat<'a> {
    company: &'a Company,
    lane: usize,
}

impl Company {
    /// Waits for a free seat.
    pub(super) fn join(&self) -> Seat<'_> {
        let state = self.changed.wait_while(lock(&self.state), |state| state.seated() == LANES);
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        let lane = state.is_taken.iter().position(|is_taken| !is_taken).expect("a free seat");
        state.is_taken[lane] = true;
        Seat { company: self, lane }
    }
}

impl Seat<'_> {
    pub(super) fn is_alone(&self) -> bool {
        lock(&self.company.state).seated() == 1
    }

    /// The logits after `tokens`. Whichever thread first finds the prompts gathered has its `read`
    /// answer them all.
    pub(super) fn ask(
        &self,
        tokens: Vec<llama_cpp_2::token::LlamaToken>,
        read: impl FnOnce(Vec<LanePrompt>) -> Result<Vec<Vec<f32>>, EngineError>,
    ) -> Logits {
        let Company { state: shared, changed } = self.company;
        let mut state = lock(shared);
        state.waiting.push((self.lane, tokens));
        changed.notify_all();
        loop {
            let idle = changed.wait_while(state, |state| state.is_reading);
            let gathered = changed.wait_timeout_while(
                idle.unwrap_or_else(PoisonError::into_inner),
                GATHERING,
                |state| state.answers[self.lane].is_none() && state.waiting.len() < state.seated(),
            );
            state = gathered.unwrap_or_else(PoisonError::into_inner).0;
            if let Some(answer) = state.answers[self.lane].take() {
                return answer;
            } else if !state.is_reading {
                break;
            }
        }
        state.is_reading = true;
        let prompts = std::mem::take(&mut state.waiting);
        drop(state);

        let lanes = Vec::from_iter(prompts.iter().map(|prompt| prompt.0));
        let answers = read(prompts);
        let mut state = lock(shared);
        for (place, lane) in lanes.into_iter().enumerate() {
            let answer = answers.as_ref().map(|all| all[place].clone());
            state.answers[lane] = Some(answer.map_err(Clone::clone));
        }
        state.is_reading = false;
        changed.notify_all();
        state.answers[self.lane].take().expect("its own prompt was among them")
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        lock(&self.company.state).is_taken[self.lane] = false;
        self.company.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use llama_cpp_2::token::LlamaToken;

    use super::*;

    #[test]
    fn more_threads_than_seats_each_get_their_own_answers_from_shared_batches() {
        let (company, batches) = (&Company::default(), &Mutex::new(Vec::new()));
        let echo = |prompts: Vec<LanePrompt>| {
            lock(batches).push(prompts.len());
            thread::sleep(GATHERING);
            Ok(prompts.iter().map(|prompt| vec![prompt.1[0].0 as f32]).collect())
        };
        thread::scope(|scope| {
            for first in [0, 10, 20, 30, 40, 50] {
                scope.spawn(move || {
                    let seat = company.join();
                    for token in first..first + 5 {
                        assert_eq!(seat.ask(vec![LlamaToken(token)], echo), Ok(vec![token as f32]));
                    }
                });
            }
        });
        let batches = lock(batches);
        assert!(batches.iter().sum::<usize>() == 30 && batches.len() < 30, "{batches:?}");
    }
}
