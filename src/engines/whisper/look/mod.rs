//! The second look: whether words of a transcript are a phrase that Whisper misheard.
//!
//! Words that sound like a phrase are suspects. Whisper then weighs the phrase against them on
//! the same sound. It is never asked to write freely with a hint, since it would copy the hint.

mod forced;
mod odds;
mod sounded;
mod sounds;
mod suspects;
mod tokens;

use std::ops::Range;

pub(super) use forced::Decoder;
pub(super) use tokens::Tokenizer;
use whisper_rs::WhisperError;

use self::odds::{DOUBTFUL, Evidence, HOPELESS, SURE};
use self::suspects::{Suspect, suspect};
use crate::engine::{Find, Sought};
use crate::engines::EngineError;
use crate::engines::phonemes::Phonemes;
use crate::text::{Locale, digits_in};

/// The suspects that are weighed in one window, nearest first. Any more are left in doubt.
const MOST_WEIGHED: usize = 32;
/// Words this near to a rare phrase leave it in doubt, whatever Whisper makes of them.
const NEAR_ENOUGH_FOR_DOUBT: f32 = 0.2;
/// Below this cost, two spellings are of one sound, as "for" and "4" are.
const SAME_SOUND: f32 = 0.2;
/// A word that takes fewer tokens is one that Whisper writes well by itself.
const FEWEST_TOKENS_IF_RARE: usize = 3;

/// A transcript, and the words in it that may be phrases.
pub(super) struct SecondLook<'a> {
    transcript: &'a str,
    locale: Locale,
    /// Nearest first.
    suspects: Vec<(Suspect<'a>, &'a Sought)>,
}

impl<'a> SecondLook<'a> {
    pub(super) fn new(
        transcript: &'a str,
        sought: &'a [Sought],
        phonemes: Option<&Phonemes>,
        language: &str,
    ) -> Result<Self, EngineError> {
        let texts = Vec::from_iter(sought.iter().map(|it| it.phrase.as_str()).chain([transcript]));
        let mut phrases = sounded::each_of(&texts, phonemes, language)?;
        let (heard, locale) = (phrases.pop().expect("the transcript"), Locale::of(Some(language)));
        let each = phrases.iter().zip(sought);
        let mut suspects = Vec::from_iter(
            each.filter_map(|(it, sought)| Some((suspect(it, &heard, locale)?, sought))),
        );
        suspects.sort_by(|(a, _), (b, _)| a.distance.total_cmp(&b.distance));
        Ok(Self { transcript, locale, suspects })
    }

    pub(super) fn has_suspects(&self) -> bool {
        !self.suspects.is_empty()
    }

    /// The finds in the bytes `window` of the transcript, whose sound `decoder` holds.
    pub(super) fn finds(
        &self,
        window: Range<usize>,
        decoder: &mut Decoder,
    ) -> Result<Vec<Find>, WhisperError> {
        let tokenizer = decoder.tokenizer;
        let within = self.suspects.iter().filter(|(it, sought)| {
            window.contains(&it.place.start)
                && (!sought.only_if_rare || is_rare(it.words, tokenizer) && !self.is_inflection(it))
        });
        let mut finds = Vec::new();
        for (rank, (suspect, sought)) in within.enumerate() {
            let evidence = match rank {
                ..MOST_WEIGHED => self.evidence(suspect, &window, decoder)?,
                _ => None,
            };
            let is_other_value = self.is_other_value(suspect);
            let is_near = suspect.distance < NEAR_ENOUGH_FOR_DOUBT
                && !is_other_value
                && is_rare(suspect.words, tokenizer);
            let least = if is_near || rank >= MOST_WEIGHED { DOUBTFUL } else { 0.0 };
            let confidence = evidence.map_or(0.0, Evidence::confidence).max(least);
            finds.extend((confidence >= DOUBTFUL).then(|| Find {
                phrase: sought.phrase.clone(),
                place: suspect.place.clone(),
                words: suspect.words.into(),
                confidence,
                is_sure: confidence >= SURE && !is_other_value,
            }));
        }
        Ok(finds)
    }

    fn heard(&self, suspect: &Suspect) -> &str {
        &self.transcript[suspect.place.clone()]
    }

    /// Whether the word heard is just another form of the suspect's.
    fn is_inflection(&self, suspect: &Suspect) -> bool {
        let [word, heard] = [suspect.words, self.heard(suspect)].map(str::to_lowercase);
        let shared = word.chars().zip(heard.chars()).take_while(|(a, b)| a == b).count();
        !heard.contains(' ') && shared + 2 >= word.chars().count()
    }

    /// Whisper knows every number and letter, so a value or code that it wrote is not another.
    fn is_other_value(&self, suspect: &Suspect) -> bool {
        let texts = [suspect.words, self.heard(suspect)];
        let [wanted, heard] = texts.map(|words| digits_in(words, self.locale));
        let are_codes = texts.iter().all(|words| !words.contains(char::is_lowercase));
        let are_values = !wanted.is_empty() && !heard.is_empty();
        suspect.cost >= SAME_SOUND && (are_codes || are_values && wanted != heard)
    }

    /// `None` if Whisper will not write the suspect's words even with a hint.
    fn evidence(
        &self,
        suspect: &Suspect,
        window: &Range<usize>,
        decoder: &mut Decoder,
    ) -> Result<Option<Evidence>, WhisperError> {
        let (heard, tokenizer) = (self.heard(suspect), decoder.tokenizer);
        let words = in_case_of(heard, suspect.words);
        // A space belongs to the token after it, and Whisper may write a hyphen for one.
        let before = format!(" {}", &self.transcript[window.start..suspect.place.start]);
        let (before, gap) =
            before.strip_suffix([' ', '-']).map_or((&*before, ""), |rest| (rest, " "));
        // The token that follows shows whether the words account for all of the sound.
        let after = self.transcript.get(suspect.place.end..window.end).unwrap_or_default();
        let next = tokenizer.encode(&after.replace('-', " ")).first().copied();
        let [wanted, free] = [&*words, heard].map(|it| tokenizer.encode(&format!("{gap}{it}")));

        let opening = decoder.open(Some(&format!(" {words}.")), before)?;
        let Some(hinted) = decoder.weigh(&opening, &wanted, next, HOPELESS)? else {
            return Ok(None);
        };
        let opening = decoder.open(None, before)?;
        let unhinted = decoder.weigh(&opening, &wanted, next, f32::MIN)?;
        let free = decoder.weigh(&opening, &free, next, f32::MIN)?;
        let evidence = |(unhinted, free)| Evidence { cost: suspect.cost, hinted, unhinted, free };
        Ok(unhinted.zip(free).map(evidence))
    }
}

fn is_rare(words: &str, tokenizer: &Tokenizer) -> bool {
    let tokens = |word| tokenizer.encode(&format!(" {word}")).len();
    words.split(' ').any(|word| tokens(word) >= FEWEST_TOKENS_IF_RARE)
}

/// `words` with a capital if `heard` has one, as at the start of a sentence.
fn in_case_of(heard: &str, words: &str) -> String {
    let mut words = words.to_owned();
    if heard.starts_with(char::is_uppercase)
        && !words.contains('@')
        && let Some(first) = words.get_mut(..1)
    {
        first.make_ascii_uppercase();
    }
    words
}
