//! The phrases that a scenario names, and the second look for them in a piece of speech.

use std::cmp::Reverse;

use crate::audio::Pcm;
use crate::engine::{EngineError, Find, Sought, Transcriber, corrected, with_sure_finds};
use crate::scenario::{EventKind, Expectation, Metric, Phrases, Plot, Scenario};
use crate::text::{self, Locale};
use crate::timeline::{Sent, Timeline};

/// What to listen for on a call.
#[derive(Debug, Clone, Default)]
pub struct Vocabulary {
    throughout: Vec<Sought>,
    /// For each scripted turn, whether the caller gives an input, and what its checks name.
    turns: Vec<(bool, Vec<Sought>)>,
    locale: Locale,
}

/// What to listen for in one piece of speech.
#[derive(Debug, Clone, Default)]
pub struct Watchlist {
    sought: Vec<Sought>,
    locale: Locale,
}

impl Vocabulary {
    pub fn of(scenario: &Scenario) -> Self {
        let settings = &scenario.judge.transcription;
        let mut throughout = Vec::from_iter(settings.vocabulary.iter().map(|it| named(it)));
        let mut turns = Vec::new();
        match &scenario.plot {
            Plot::Script(script) => turns.extend(script.turns.iter().map(|turn| {
                (turn.input.is_some(), turn.expect.iter().flat_map(named_by).collect())
            })),
            Plot::Simulation(_) | Plot::Recording(_) => {
                throughout.extend(scenario.criteria().into_iter().flat_map(sought_by));
                throughout.extend(scenario.metrics().iter().flat_map(Metric::phrases).map(named));
            }
        }
        Self { throughout, turns, locale: Locale::of(settings.language.as_deref()) }
    }

    /// What is listened for in every piece.
    pub fn throughout(&self) -> Watchlist {
        Watchlist::new(self.throughout.iter().cloned(), self.locale)
    }

    /// What is named by the turns whose checks may read the piece number `piece`. The phrases of
    /// other turns are left out, since each one more is a chance to hear what was not said.
    pub fn in_piece(&self, timeline: &Timeline, piece: usize) -> Watchlist {
        let speech = &timeline.speech;
        let stretch =
            &speech.stretches[speech.stretches.partition_point(|it| it.pieces.end <= piece)];
        let inputs_by = |time| {
            let sends = timeline.sends.iter().rev();
            sends.filter(move |sent: &&Sent| sent.text().is_some() && sent.start() <= time)
        };
        let first = inputs_by(stretch.arrived)
            .find(|sent| timeline.old_reply_ends(sent) <= stretch.arrived)
            .map_or(0, |sent| sent.turn);
        let after = inputs_by(speech.pieces[piece].end).next().map_or(0, |sent| sent.turn + 1);
        let turns = self.turns.iter().enumerate().skip(first);
        let reading = turns.take_while(|(index, (has_input, _))| *index < after || !has_input);
        let named = reading.flat_map(|(_, (_, sought))| sought).chain(&self.throughout);
        Watchlist::new(named.cloned(), self.locale)
    }
}

impl Watchlist {
    /// For speech that belongs to no call.
    pub fn of(phrases: &[String], locale: Locale) -> Self {
        Self::new(phrases.iter().map(|phrase| named(phrase)), locale)
    }

    fn new(sought: impl Iterator<Item = Sought>, locale: Locale) -> Self {
        let mut sought = Vec::from_iter(sought);
        sought.sort_by(|a, b| (&a.phrase, a.only_if_rare).cmp(&(&b.phrase, b.only_if_rare)));
        sought.dedup_by(|a, b| a.phrase == b.phrase);
        Self { sought, locale }
    }

    pub fn has(&self, phrase: &str) -> bool {
        self.sought.binary_search_by(|it| it.phrase.as_str().cmp(phrase)).is_ok()
    }

    /// Whether a look at `transcript` may find other things than one for `earlier` did.
    pub fn may_differ(&self, earlier: &Self, transcript: &str) -> bool {
        self.sought != earlier.sought
            && text::has_words(transcript)
            && self.sought.iter().any(|it| !self.holds(transcript, &it.phrase))
    }

    /// Asks `audio` about the phrases that its `transcript` lacks.
    pub fn look(
        &self,
        transcriber: &dyn Transcriber,
        audio: &Pcm,
        transcript: &str,
    ) -> Result<Vec<Find>, EngineError> {
        let (held, lacking): (Vec<_>, Vec<_>) =
            self.sought.iter().cloned().partition(|it| self.holds(transcript, &it.phrase));
        if lacking.is_empty() || !text::has_words(transcript) {
            return Ok(Vec::new());
        }
        let mut finds = transcriber.listen_for(audio, transcript, &lacking)?;
        finds.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        let mut standing: Vec<Find> = Vec::new();
        for find in finds {
            // Words that are one named phrase are less likely to be another.
            let changed = corrected(transcript, [&find]);
            let mut named = held.iter().filter(|it| !it.only_if_rare);
            let has_rival = named.any(|it| !self.holds(&changed, &it.phrase))
                || standing.iter().any(|other| {
                    other.is_sure
                        && other.overlaps(&find)
                        && !self.holds(&corrected(transcript, [other]), &find.phrase)
                        && !self.holds(&changed, &other.phrase)
                });
            if find.is_sure || !has_rival {
                standing.push(Find { is_sure: find.is_sure && !has_rival, ..find });
            }
        }
        // Of two sure finds that agree, the longer holds the other, and so is put in first.
        standing.sort_by_key(|find| (!find.is_sure, Reverse(find.place.len())));
        let words = with_sure_finds(transcript, &standing);
        for find in &mut standing {
            find.is_sure &= self.holds(&words, &find.phrase);
        }
        Ok(standing)
    }

    fn holds(&self, transcript: &str, phrase: &str) -> bool {
        text::contains_spoken(transcript, phrase, self.locale)
    }
}

fn named(phrase: &str) -> Sought {
    Sought { phrase: phrase.into(), only_if_rare: false }
}

fn named_by(expectation: &Expectation) -> Vec<Sought> {
    if expectation.event != EventKind::Response {
        return Vec::new();
    }
    let lists = expectation.text_contains.iter().chain(&expectation.text_excludes);
    let of_criterion = expectation.eval.iter().flat_map(|criterion| sought_by(criterion));
    lists.flat_map(Phrases::iter).map(named).chain(of_criterion).collect()
}

/// What is listened for on behalf of `criterion`.
pub(crate) fn sought_by(criterion: &str) -> impl Iterator<Item = Sought> {
    let if_rare = |word: &str| Sought { phrase: word.into(), only_if_rare: true };
    let names = text::names_in(criterion).into_iter().map(named);
    names.chain(text::long_words_in(criterion).map(if_rare))
}
