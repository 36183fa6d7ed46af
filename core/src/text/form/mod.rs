//! A text with each value written one way, in which another such text can be searched for.

mod joint;
mod quantity;
mod spelling;
mod street;

use joint::Joint;
use spelling::Spelling;

use super::cardinal::ordinal_suffix;
use super::lexeme::{fold, is_among};
use super::locale::Language;
use super::substring::occurrences;
use super::value::{MONTHS, Manner, Scope, Token, Value, tokens_in};
use super::vocabulary::Vocabulary;

/// What lies between two bytes of a spoken form.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Edge {
    None,
    /// Between two digits of a code that is read one digit at a time.
    InCode,
    Value,
}

/// What one text may say of a value and another leave open. Where both say it, they must agree.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    Year(u64),
    /// Which of its meanings a word has: "St." is a street or a saint.
    Sense(&'static str),
}

impl Detail {
    fn agrees_with(self, other: Self) -> bool {
        match (self, other) {
            (Self::Year(one), Self::Year(other)) if one.min(other) < 100 => {
                one % 100 == other % 100
            }
            _ => self == other,
        }
    }
}

/// The pieces of a digit string run together, so "1 23" equals "12 3", yet 23 is not in "123".
pub(super) struct SpokenForm {
    pub text: String,
    /// Where a match may start or end: one for each byte of `text`, and one for its end.
    edges: Vec<Edge>,
    /// By their places in `text`, in order.
    details: Vec<(usize, Detail)>,
}

impl SpokenForm {
    pub fn of(text: &str, manner: Manner) -> Self {
        let mut tokens = tokens_in(text, manner);
        let is_compound = manner.scope == Scope::Compound;
        if is_compound {
            joint::restore_digits(&mut tokens, manner.locale.language);
        }
        let joints = joint::joints(text, &tokens, manner.scope);
        let spellings = spelling::spellings(text, &tokens, manner);
        let mut form = Self { text: String::new(), edges: vec![Edge::Value], details: Vec::new() };
        let mut follows_country_code = false;
        for (index, (joint, spelling)) in joints.into_iter().zip(spellings).enumerate() {
            if spelling.is_some_and(|it| it.words.is_empty()) {
                continue;
            }
            match joint {
                Joint::Space if !form.text.is_empty() => form.push(" "),
                Joint::InCode if !follows_country_code => {
                    form.edges[form.text.len()] = Edge::InCode
                }
                _ => {}
            }
            let (start, token) = (form.text.len(), &tokens[index]);
            if let Some(sense) = count_or_word(text, &tokens, index, manner) {
                form.note(Detail::Sense(sense));
            }
            match spelling {
                Some(spelling) => form.push_spelling(spelling),
                None => form.push_value(&token.value, &text[token.span.clone()], manner),
            }
            let has_country_code = is_compound && joint::has_country_code(&tokens, index);
            if has_country_code {
                form.edges[start + 1] = Edge::Value;
            }
            follows_country_code = has_country_code && form.text.len() == start + 1;
        }
        form
    }

    /// Whether `wanted` lies between two edges that are at least `least`.
    pub fn holds(&self, wanted: &Self, least: Edge) -> bool {
        let agrees = |start: usize| {
            wanted.details.iter().all(|&(place, detail)| {
                let own = self.details.binary_search_by_key(&(start + place), |&(place, _)| place);
                own.ok().is_none_or(|own| self.details[own].1.agrees_with(detail))
            })
        };
        !wanted.text.is_empty()
            && occurrences(&self.text, &wanted.text).any(|found| {
                self.edges[found.start].min(self.edges[found.end]) >= least && agrees(found.start)
            })
    }

    fn push_spelling(&mut self, spelling: Spelling) {
        if spelling.follows_per {
            self.push_all(&["per", " "]);
        }
        if let Some(sense) = spelling.sense {
            self.note(Detail::Sense(sense));
        }
        self.push(spelling.words);
    }

    fn push_value(&mut self, value: &Value, source: &str, manner: Manner) {
        match value {
            Value::Word(word) => match spelling::german_street(word, manner.locale.language) {
                Some("") => self.push("strasse"),
                Some(name) if manner.scope == Scope::Compound => {
                    self.push(&format!("{name} strasse"))
                }
                _ => self.push(word),
            },
            Value::Number(number) => self.push(&number.to_string()),
            // German writes an ordinal as a number and a dot.
            Value::Ordinal(number) if manner.locale.language == Language::German => {
                self.push(&number.to_string());
            }
            Value::Ordinal(number) => self.push(&format!("{number}{}", ordinal_suffix(*number))),
            Value::Day(day) => self.push_all(&[&day.to_string(), ordinal_suffix(*day)]),
            Value::Date(date) => {
                if let Some(year) = date.year {
                    self.note(Detail::Year(year));
                }
                self.push_all(&[MONTHS[date.month as usize - 1], " ", &date.day.to_string()]);
            }
            Value::Money(amount, currency) => match amount.hundredths() {
                Some(hundredths @ 1..) if amount.whole == "0" && !amount.is_negative => {
                    self.push_all(&[&hundredths.to_string(), " ", currency.hundredth[1]]);
                }
                _ => {
                    self.push_all(&[&amount.to_string(), " "]);
                    // "$" is a peso too, and "pounds" a weight.
                    let source = fold(source);
                    if let Some(sense) =
                        ["£", "peso", "dol"].iter().find(|it| source.contains(**it))
                    {
                        self.note(Detail::Sense(sense));
                    }
                    self.push(currency.unit[1]);
                }
            },
            Value::Time(time) => {
                // "7" is in 7:00, and not in 7:30 or in "19 Uhr".
                let is_foreign = Vocabulary::of(manner.locale.language).is_some();
                match time.minute {
                    0 if !is_foreign => self.push_all(&[&time.hour.to_string(), ":00"]),
                    minute => self.push(&format!("{}:{minute:02}", time.hour)),
                }
                if let Some(meridiem) = time.meridiem {
                    self.push_all(&[" ", &meridiem.letters().to_lowercase()]);
                }
            }
        }
    }

    /// Notes a detail of what is pushed next.
    fn note(&mut self, detail: Detail) {
        self.details.push((self.text.len(), detail));
    }

    fn push_all(&mut self, pieces: &[&str]) {
        pieces.iter().for_each(|piece| self.push(piece));
    }

    fn push(&mut self, piece: &str) {
        self.text.push_str(piece);
        self.edges.resize(self.text.len(), Edge::None);
        self.edges.push(Edge::Value);
    }
}

/// Keeps a phrase that ends in a count from a word that is only written like one: "1 persona" is
/// in "una persona", but "1" is neither in "un momento" nor in "zum ersten Mal".
fn count_or_word(
    text: &str,
    tokens: &[Token],
    index: usize,
    manner: Manner,
) -> Option<&'static str> {
    let vocabulary = Vocabulary::of(manner.locale.language)?;
    let (token, next) = (&tokens[index], tokens.get(index + 1));
    let is_article = || is_among(&fold(&text[token.span.clone()]), vocabulary.articles);
    let follows_number = index > 0 && tokens[index - 1].digits().is_some();
    match (&token.value, next) {
        (Value::Ordinal(_), _) => Some("word"),
        (Value::Number(_), None) => {
            (!is_article() && !text[token.span.end..].starts_with('.')).then_some("count")
        }
        (Value::Number(_), Some(next)) => {
            (next.is_close() && !follows_number && is_article()).then_some("word")
        }
        _ => None,
    }
}
