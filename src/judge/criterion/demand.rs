//! What a criterion is divided into.

use super::super::wording::{has_negation, is_one_of, matches};
use super::cues::{ANY_EXCEPTION, REPORTS};

/// Something that the bot must do, or must not.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Demand {
    pub(crate) text: String,
    /// Any one of these can excuse the bot.
    pub(crate) provisos: Vec<Proviso>,
}

impl Demand {
    /// Whether saying nothing could meet it.
    pub(in crate::judge) fn is_negative(&self) -> bool {
        has_negation(&self.text)
    }

    /// Whether its own words may excuse the bot, in a way that could not be made a proviso.
    pub(in crate::judge) fn may_hold_an_excuse(&self) -> bool {
        let report = REPORTS.find(&self.text).ok().flatten();
        let reported = report.map_or("", |report| &self.text[report.start()..]);
        matches(&ANY_EXCEPTION, &self.text)
            || reported.split(' ').any(|it| is_one_of("if when", it))
    }
}

/// A case that decides whether a demand applies.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Proviso {
    pub(crate) text: String,
    /// Whether the bot is excused if the case arises, and not if it does not.
    pub(crate) is_exception: bool,
    /// Whether the wording leaves it open that this governs the demand at all.
    pub(crate) is_doubtful: bool,
}

impl Proviso {
    pub(super) fn doubted(&self) -> Self {
        Self { is_doubtful: true, ..self.clone() }
    }

    pub(super) fn negated(&self) -> Self {
        Self { is_exception: !self.is_exception, ..self.clone() }
    }
}
