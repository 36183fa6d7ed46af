//! The value of `text_contains` and `text_excludes`.

use serde::{Deserialize, Serialize};

/// One phrase or several, never none. One is saved as a bare string, and several as a list.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Phrases(Vec<String>);

impl Phrases {
    /// The phrases in the order given, or `None` if there is not one.
    pub fn new(phrases: impl IntoIterator<Item = impl Into<String>>) -> Option<Self> {
        let phrases: Vec<_> = phrases.into_iter().map(Into::into).collect();
        (!phrases.is_empty()).then_some(Self(phrases))
    }

    /// Each phrase, in order.
    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(String::as_str)
    }
}

impl From<String> for Phrases {
    fn from(phrase: String) -> Self {
        Self(vec![phrase])
    }
}

impl From<&str> for Phrases {
    fn from(phrase: &str) -> Self {
        phrase.to_owned().into()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Saved {
    One(String),
    Several(Vec<String>),
}

impl From<Phrases> for Saved {
    fn from(Phrases(phrases): Phrases) -> Self {
        <[String; 1]>::try_from(phrases).map_or_else(Self::Several, |[one]| Self::One(one))
    }
}

impl TryFrom<Saved> for Phrases {
    type Error = &'static str;

    fn try_from(saved: Saved) -> Result<Self, Self::Error> {
        match saved {
            Saved::One(phrase) => Ok(phrase.into()),
            Saved::Several(phrases) => Self::new(phrases).ok_or("a list of phrases is empty"),
        }
    }
}
