//! What a session tells while it runs.

use serde::{Deserialize, Serialize};

use crate::caller::TurnNews;
use crate::outcome::{ExpectationOutcome, Failure};

/// One step of a running session. Its texts may hold anything that a bot sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Progress {
    /// A local engine serves in place of one that the scenario names.
    StandIn(String),
    /// A simulated call is about to be made.
    Briefed {
        /// How the caller speaks, who plays it, and its backstops.
        user: String,
        /// How the bot is heard and judged.
        judge: String,
        /// What the caller wants.
        goal: String,
    },
    /// The call waits at this address for the bot to connect, as some wires have it.
    Listening(String),
    /// The bot is ready.
    Connected,
    /// A turn began.
    Turn {
        /// The turn, from 0.
        index: usize,
        /// The words or keys sent.
        input: Option<String>,
    },
    /// An expectation was decided, as far as the call has gone. The outcome has the last word.
    Checked {
        /// Its turn, from 0.
        turn_index: usize,
        /// How it went.
        expectation: ExpectationOutcome,
    },
    /// Something went wrong.
    Failed(Failure),
    /// The caller heard or read this from the bot.
    Heard(String),
    /// A simulated caller said this.
    Said(String),
}

impl From<TurnNews> for Progress {
    fn from(news: TurnNews) -> Self {
        match news {
            TurnNews::Began { index, input } => Self::Turn { index, input },
            TurnNews::Checked { turn_index, expectation } => {
                Self::Checked { turn_index, expectation }
            }
            TurnNews::Failed(failure) => Self::Failed(failure),
        }
    }
}
