//! The language in which speech is read, and the order in which its dates are written.

/// A language whose number words are known, or any other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Language {
    #[default]
    English,
    Spanish,
    German,
    French,
    Other,
}

/// How speech is read. A word is a number in one language only: "once" is 11 in Spanish alone.
/// The default is American English.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Locale {
    pub(super) language: Language,
    /// Whether 03/04/2025 is the third of April.
    pub(super) is_day_first: bool,
}

impl Locale {
    /// From a tag such as `es` or `en-GB`, if there is one.
    pub fn of(tag: Option<&str>) -> Self {
        let tag = tag.unwrap_or("en").trim().to_lowercase();
        let mut parts = tag.split(['-', '_']);
        let language = match parts.next() {
            Some("en") => Language::English,
            Some("es") => Language::Spanish,
            Some("de") => Language::German,
            Some("fr") => Language::French,
            _ => Language::Other,
        };
        let is_american = parts.next().is_none_or(|region| matches!(region, "us" | "ca" | "ph"));
        Self { language, is_day_first: language != Language::English || !is_american }
    }
}
