//! One machine's part of a plan.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// One of several equal parts of a plan, written `2/4`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub(crate) number: usize,
    pub(crate) count: usize,
}

impl Shard {
    /// Its share of `total`. The first shards take the remainder.
    pub(crate) fn share_of(self, total: usize) -> usize {
        total / self.count + usize::from(self.number <= total % self.count)
    }

    /// This process's place in a Kubernetes indexed Job, or among Slurm's tasks and array jobs.
    fn of_scheduler(variable: impl Fn(&str) -> Option<usize>) -> Result<Self, &'static str> {
        let array = variable("SLURM_ARRAY_TASK_ID").zip(variable("SLURM_ARRAY_TASK_COUNT"));
        let tasks = variable("SLURM_STEP_NUM_TASKS").or(variable("SLURM_NTASKS"));
        let task = variable("SLURM_PROCID").zip(tasks);
        let (index, count) = if let Some(index) = variable("JOB_COMPLETION_INDEX") {
            let count = variable("JOB_COMPLETIONS").or(variable("JOB_COMPLETION_COUNT"));
            (index, count.ok_or("set JOB_COMPLETIONS in the pod to the Job's `completions`")?)
        } else if array.is_some() || task.is_some() {
            let ((job, jobs), (task, tasks)) = (array.unwrap_or((0, 1)), task.unwrap_or((0, 1)));
            let job = job.saturating_sub(variable("SLURM_ARRAY_TASK_MIN").unwrap_or(0));
            let job = job / variable("SLURM_ARRAY_TASK_STEP").unwrap_or(1).max(1);
            (job.saturating_mul(tasks).saturating_add(task), jobs.saturating_mul(tasks))
        } else {
            return Err(
                "this is no Slurm task and no pod of an indexed Job; write I/N, such as 1/4",
            );
        };
        let gap = "the scheduler's index is past its count; number the tasks without gaps";
        (index < count).then(|| Self { number: index + 1, count }).ok_or(gap)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let whole = |part: &str| part.trim().parse().ok();
        if text.eq_ignore_ascii_case("auto") {
            return Self::of_scheduler(|name| whole(&std::env::var(name).ok()?));
        }
        match text.split_once('/').map(|(number, count)| (whole(number), whole(count))) {
            Some((Some(number), Some(count))) if (1..=count).contains(&number) => {
                Ok(Self { number, count })
            }
            _ => Err("write I/N with I from 1 to N, such as 1/4, or `auto`"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_counts_from_one() {
        for bad in ["0/2", "3/2", "1/0", "1", "a/b", "-1/2", ""] {
            assert!(bad.parse::<Shard>().is_err(), "{bad}");
        }
        assert_eq!([1, 2, 3].map(|number| Shard { number, count: 3 }.share_of(8)), [3, 3, 2]);
    }

    #[test]
    fn each_scheduler_gives_a_place() {
        let array = "SLURM_ARRAY_TASK_ID=5 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_COUNT";
        for (variables, expected) in [
            ("SLURM_PROCID=2 SLURM_NTASKS=4", Some("3/4")),
            ("SLURM_PROCID=1 SLURM_NTASKS=4 SLURM_STEP_NUM_TASKS=2", Some("2/2")),
            (&format!("{array}=5 SLURM_PROCID=0"), Some("5/5")),
            (
                &format!("{array}=3 SLURM_ARRAY_TASK_STEP=2 SLURM_PROCID=0 SLURM_NTASKS=2"),
                Some("5/6"),
            ),
            (&format!("{array}=2"), None),
            ("JOB_COMPLETION_INDEX=0 JOB_COMPLETIONS=2", Some("1/2")),
            ("JOB_COMPLETION_INDEX=0", None),
            ("", None),
        ] {
            let value = |name: &str| {
                let mut pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
                pairs.find(|pair| pair.0 == name)?.1.parse().ok()
            };
            let shard = Shard::of_scheduler(value).ok().map(|shard| shard.to_string());
            assert_eq!(shard.as_deref(), expected, "{variables}");
        }
    }
}
