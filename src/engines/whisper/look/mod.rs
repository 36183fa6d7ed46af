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

/// The suspects that are weighed in one window, nearest first. So many cost about a transcription.
const MOST_WEIGHED: usize = 4;
/// A further one that sounds this near is left in doubt.
const NEAR_ENOUGH_FOR_DOUBT: f32 = 0.2;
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
                && (!sought.only_if_rare || self.is_rare(it, tokenizer))
        });
        let mut finds = Vec::new();
        for (rank, (suspect, sought)) in within.enumerate() {
            let confidence = match rank {
                ..MOST_WEIGHED => {
                    self.evidence(suspect, &window, decoder)?.map(Evidence::confidence)
                }
                _ => (suspect.distance < NEAR_ENOUGH_FOR_DOUBT).then_some(DOUBTFUL),
            };
            finds.extend(confidence.filter(|&it| it >= DOUBTFUL).map(|confidence| Find {
                phrase: sought.phrase.clone(),
                place: suspect.place.clone(),
                words: suspect.words.into(),
                confidence,
                is_sure: confidence >= SURE && !self.changes_a_number(suspect),
            }));
        }
        Ok(finds)
    }

    fn heard(&self, suspect: &Suspect) -> &str {
        &self.transcript[suspect.place.clone()]
    }

    /// Whether the suspect's word is a rare one, and not just another form of the word heard.
    fn is_rare(&self, suspect: &Suspect, tokenizer: &Tokenizer) -> bool {
        let [word, heard] = [suspect.words, self.heard(suspect)].map(str::to_lowercase);
        let shared = word.chars().zip(heard.chars()).take_while(|(a, b)| a == b).count();
        let is_inflection = !heard.contains(' ') && shared + 2 >= word.chars().count();
        !is_inflection && tokenizer.encode(&format!(" {word}")).len() >= FEWEST_TOKENS_IF_RARE
    }

    /// Whisper knows every number, so one that it wrote is never taken for another.
    fn changes_a_number(&self, suspect: &Suspect) -> bool {
        let [wanted, heard] =
            [suspect.words, self.heard(suspect)].map(|words| digits_in(words, self.locale));
        !wanted.is_empty() && !heard.is_empty() && wanted != heard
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
        // A space belongs to the token after it.
        let before = format!(" {}", &self.transcript[window.start..suspect.place.start]);
        let (before, gap) = before.strip_suffix(' ').map_or((&*before, ""), |rest| (rest, " "));
        // The token that follows shows whether the words account for all of the sound.
        let after = self.transcript.get(suspect.place.end..window.end).unwrap_or_default();
        let next = tokenizer.encode(after).first().copied();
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
