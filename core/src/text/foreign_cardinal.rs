//! Whole numbers in Spanish, German and French words, as `text2num` reads them.

use std::sync::LazyLock;

use text2num::LangInterpreter;
use text2num::digit_string::DigitString;
use text2num::error::Error;
use text2num::lang::{French, German, Spanish};

use super::cardinal::Spelled;
use super::lexeme::{Lexeme, close_word, is_among, is_hyphen};
use super::locale::Language;

/// More words than any number has.
const MOST_WORDS: usize = 32;
/// Words that `text2num` takes for numbers, and that name none: "some", "hundreds of", "cents".
const NO_NUMBERS: &str = "unos unas cientos miles centavo centavos";

/// The number that `words` start with: "treinta y seis", "fünfzehnten", "quatre-vingt-dix".
pub(super) fn read(words: &[Lexeme], language: Language) -> Option<Spelled> {
    static GERMAN: LazyLock<German> = LazyLock::new(German::new);
    let words = &words[..words.len().min(MOST_WORDS)];
    match language {
        Language::Spanish => read_with(&Spanish::new(), words, language),
        Language::German => read_with(&*GERMAN, words, language),
        Language::French => read_with(&French::new(), words, language),
        Language::English | Language::Other => None,
    }
}

fn read_with(
    interpreter: &impl LangInterpreter,
    words: &[Lexeme],
    language: Language,
) -> Option<Spelled> {
    let mut digits = DigitString::new();
    let (mut number, mut length) = (None::<Spelled>, 0);
    while let Some(word) = words.get(length).filter(|word| length == 0 || word.is_close()) {
        let (mut name, mut taken) = (respelled(&word.folded, language), 1);
        if let Some(group) = hyphenated(&words[length..], language)
            && interpreter.exec_group(group.iter().map(String::as_str)).is_ok()
        {
            (name, taken) = (group.join("-"), group.len());
        }
        length += taken;
        match interpreter.apply(&name, &mut digits) {
            Ok(()) if !is_among(&word.folded, NO_NUMBERS) && !digits.marker.is_fraction() => {
                let value = digits.to_string().parse().ok()?;
                number = Some(Spelled { value, is_ordinal: digits.is_ordinal(), length });
                // A zero is a digit of its own.
                if value == 0 {
                    break;
                }
            }
            Err(Error::Incomplete)
                if number
                    .is_some_and(|it| joins(it.value, close_word(words, length), language)) => {}
            _ => break,
        }
    }
    number
}

/// Whether the "and" between `value` and `next` lies inside one number, and not between two.
fn joins(value: u64, next: &str, language: Language) -> bool {
    match language {
        Language::Spanish => value % 100 >= 30,
        Language::French => is_among(next, "un une unieme onze onzieme"),
        _ => true,
    }
}

/// French words that hyphens tie together, which tell "vingt quatre-vingts" from "vingt-quatre".
fn hyphenated(words: &[Lexeme], language: Language) -> Option<Vec<String>> {
    let tied = words[1..].iter().take_while(|word| word.gap.strip_prefix(is_hyphen) == Some(""));
    let group = &words[..=tied.count()];
    (language == Language::French && group.len() > 1)
        .then(|| group.iter().map(|word| respelled(&word.folded, language)).collect())
}

/// A folded word as `text2num` knows it: with its accents, and not inflected.
fn respelled(word: &str, language: Language) -> String {
    let changes: &[(&str, &str)] = match (language, word) {
        (Language::Spanish, "veintiun") => return "veintiuno".to_owned(),
        (Language::Spanish, "decimo" | "decima") => &[("dec", "déc")],
        (Language::Spanish, _) => &[("septim", "séptim"), ("esim", "ésim")],
        (Language::German, "eine" | "einen" | "einem" | "einer") => return "ein".to_owned(),
        (Language::German, _) => {
            &[("funf", "fünf"), ("fuenf", "fünf"), ("zwolf", "zwölf"), ("zwoelf", "zwölf")]
        }
        _ => &[("zero", "zéro"), ("ieme", "ième"), ("iere", "ière")],
    };
    changes.iter().fold(word.to_owned(), |word, (plain, known)| word.replace(plain, known))
}
