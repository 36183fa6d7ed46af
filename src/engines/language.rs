//! Language tags, however they are written.

use std::fmt;

/// A tag such as `en` or `es-ES`. Letter case, and `_` for `-`, make no difference.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Language(String);

impl Language {
    pub(super) fn new(tag: &str) -> Self {
        Self(tag.trim().to_lowercase().replace('_', "-"))
    }

    pub(super) fn tag(&self) -> &str {
        &self.0
    }

    /// The language without its region.
    pub(super) fn code(&self) -> &str {
        self.0.split_once('-').map_or(&self.0, |(code, _)| code)
    }
}

impl fmt::Display for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}", self.0)
    }
}
