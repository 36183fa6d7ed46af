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
    /// Whether a simulated caller has words for its quirks in this language.
    pub fn has_quirks(self) -> bool {
        self.language != Language::Other
    }

    /// Whether both are known to be of one language.
    pub fn shares_language(self, other: Self) -> bool {
        self.language == other.language && self.has_quirks()
    }

    /// One of four things, by language: English, Spanish, German or French.
    pub fn pick<T: Copy>(self, [english, spanish, german, french]: [T; 4]) -> T {
        match self.language {
            Language::English | Language::Other => english,
            Language::Spanish => spanish,
            Language::German => german,
            Language::French => french,
        }
    }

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
