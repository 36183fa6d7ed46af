//! The threads that run inference, below the priority of the calls.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::{EngineError, lock, priority};

/// Whisper and llama.cpp take turns here: ggml's threads spin, so side by side each is many
/// times slower than alone.
pub(crate) static GGML: LazyLock<Worker> = LazyLock::new(|| Worker::spawn("ggml"));

/// Speech has its own thread, so that a persona can speak while it is still thinking.
pub(crate) static SPEECH: LazyLock<Worker> = LazyLock::new(|| Worker::spawn("speech"));

type Job = Box<dyn FnOnce() + Send>;

/// One thread and its queue. Threads that an engine starts inherit its priority.
pub(crate) struct Worker {
    jobs: mpsc::Sender<Job>,
    job_began: Arc<Mutex<Option<Instant>>>,
}

impl Worker {
    fn spawn(name: &str) -> Self {
        let (jobs, queue) = mpsc::channel::<Job>();
        let job_began = Arc::new(Mutex::new(None));
        let began = job_began.clone();
        // If the thread cannot start, the queue is dropped and `run` reports it.
        let _ = thread::Builder::new().name(name.into()).spawn(move || {
            priority::give_way();
            for job in queue {
                *lock(&began) = Some(Instant::now());
                let _ = catch_unwind(AssertUnwindSafe(job));
                *lock(&began) = None;
            }
        });
        Self { jobs, job_began }
    }

    /// How long the worker has been at its present job.
    pub(crate) fn busy_for(&self) -> Duration {
        lock(&self.job_began).map_or(Duration::ZERO, |began| began.elapsed())
    }

    /// Runs `job` after those already queued, and waits for it. A job must not call `run`.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T, EngineError> + Send + 'static,
    ) -> Result<T, EngineError> {
        let (reply, result) = mpsc::sync_channel(1);
        let _ = self.jobs.send(Box::new(move || drop(reply.send(job()))));
        result
            .recv()
            .unwrap_or_else(|_| Err(EngineError::Failed("the engine's thread stopped".into())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_that_panics_is_an_error_and_the_next_one_runs() {
        let worker = Worker::spawn("test");
        assert!(worker.run::<()>(|| panic!("planted")).is_err());
        assert_eq!(worker.run(|| Ok(7)), Ok(7));
    }

    #[test]
    fn jobs_run_below_the_callers_priority() {
        let niceness = || rustix::process::getpriority_process(None).unwrap();
        let before = niceness();
        let inside = Worker::spawn("test").run(move || Ok(niceness())).unwrap();
        assert_eq!((niceness(), inside), (before, (before + 10).min(19)));
    }
}
