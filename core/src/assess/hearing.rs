//! How far the ear can be trusted on some speech, given its second looks and the bot's own text.

use crate::listen::sought_by;
use crate::outcome::{Failure, FailureKind, SecondLook};
use crate::text::{self, Locale};
use crate::timeline::Piece;

/// Past this share of differing words, the bot's own text is of other speech, or of part of it.
const MOST_DIFFERENCE: f64 = 0.5;
/// An own text this many times the length of the transcript is not compared with it.
const MOST_TIMES_LONGER: usize = 8;

/// Some pieces of speech, and the bot's own text of them.
pub(super) struct Hearing {
    /// What was freely transcribed.
    pub(super) transcript: String,
    /// The same, with the phrases that a second look was sure of.
    pub(super) words: String,
    pub(super) own_text: String,
    pub(super) second_looks: Vec<SecondLook>,
    locale: Locale,
}

impl Hearing {
    pub(super) fn of(pieces: &[&Piece], own_text: String, locale: Locale) -> Self {
        let free = pieces.iter().filter_map(|piece| piece.text.as_deref().map(str::trim));
        Self {
            transcript: Vec::from_iter(free.filter(|text| !text.is_empty())).join(" "),
            words: Vec::from_iter(pieces.iter().filter_map(|piece| piece.words())).join(" "),
            own_text,
            second_looks: pieces.iter().flat_map(|piece| SecondLook::all_in(piece)).collect(),
            locale,
        }
    }

    /// The share of the words heard that the bot's own text lacks, if it is comparable. The text
    /// may go on past what has been heard.
    pub(super) fn share_not_in_own_text(&self) -> Option<f64> {
        if !(1..=MOST_TIMES_LONGER * self.words.len()).contains(&self.own_text.len()) {
            return None;
        }
        let (heard, own) = (plain_words(&self.words), plain_words(&self.own_text));
        let surplus = own.len().saturating_sub(heard.len());
        let lacking = strsim::generic_levenshtein(&heard, &own) - surplus;
        Some(lacking as f64 / heard.len().max(1) as f64)
    }

    /// Whether the bot's own text is of this very speech.
    pub(super) fn own_text_fits(&self) -> bool {
        self.share_not_in_own_text().is_some_and(|share| share <= MOST_DIFFERENCE)
    }

    /// Whether the bot's own text has other words than were heard, and does not stop short of them.
    pub(super) fn own_text_is_another_whole(&self) -> bool {
        self.share_not_in_own_text().is_some() && {
            let (heard, own) = (plain_words(&self.words), plain_words(&self.own_text));
            own != heard && own.concat().len() * 10 >= heard.concat().len() * 8
        }
    }

    pub(super) fn own_text_has(&self, phrase: &str) -> bool {
        text::mentions(&self.own_text, phrase, self.locale)
    }

    /// The look that leaves it open whether `phrase` was said, unless something else settles that.
    pub(super) fn doubt(&self, phrase: &str) -> Option<&SecondLook> {
        let look = self.second_looks.iter().find(|look| !look.sure && look.phrase == phrase)?;
        let is_said = text::contains_spoken(&self.words, phrase, self.locale);
        let is_unsaid = self.own_text_denies(look);
        (!is_said && !is_unsaid).then_some(look)
    }

    /// Whether the bot's own text covers the place of `look`, and lacks its phrase.
    fn own_text_denies(&self, look: &SecondLook) -> bool {
        let (before, after) = look.transcript.split_once(&look.heard).unwrap_or_default();
        let beside =
            plain_words(before).pop().into_iter().chain(plain_words(after).into_iter().take(1));
        let (own, beside) = (plain_words(&self.own_text), Vec::from_iter(beside));
        // A text that was cut short says nothing of the words after it.
        let is_covered = beside.iter().all(|word| own.contains(word));
        is_covered && self.own_text_fits() && !self.own_text_has(&look.phrase)
    }

    /// Each look that alone found its phrase, where the bot's own text has other words.
    pub(super) fn contradicted(&self) -> impl Iterator<Item = &SecondLook> {
        self.second_looks.iter().filter(|look| {
            look.sure
                && !text::contains_spoken(&self.transcript, &look.phrase, self.locale)
                && self.own_text_fits()
                && !self.own_text_has(&look.phrase)
        })
    }

    /// The look that leaves it open whether a name in `criterion` was said.
    pub(super) fn doubt_in(&self, criterion: &str) -> Option<&SecondLook> {
        sought_by(criterion).find_map(|sought| self.doubt(&sought.phrase))
    }

    /// The failure of a check on `event` that rests on `look`.
    pub(super) fn unclear(&self, event: &str, look: &SecondLook) -> Failure {
        let reason = format!("voxcheck cannot tell what the bot said: {look}");
        let failure = Failure {
            expected: Some(look.phrase.clone()),
            heard: Some(self.transcript.clone()),
            ..Failure::new(FailureKind::UnclearSpeech, event, reason)
        };
        failure.with_hint("listen to the recording; a larger Whisper model leaves less in doubt")
    }
}

fn plain_words(text: &str) -> Vec<String> {
    let plain = text::canonical(text).to_lowercase();
    let words = plain.split(|it: char| !it.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(Into::into).collect()
}
