//! Holds a check on speech against what the ear was unsure of, and against the bot's own text.

use super::check::{Decision, Search};
use super::prohibition::Prohibition;
use super::window::Output;
use crate::assess::hearing::Hearing;
use crate::assess::scope::Scope;
use crate::listen::sought_by;
use crate::outcome::{ExpectationOutcome, Failure, FailureKind};
use crate::scenario::{EventKind, Phrases};
use crate::text;

/// An expectation on the bot's speech, and how that speech was heard.
pub(super) struct HeardCheck<'a> {
    search: &'a Search<'a>,
    hearing: Hearing,
    /// What the bot's LLM wrote, which comes sooner than its synthesizer's text.
    written: String,
}

impl<'a> HeardCheck<'a> {
    /// `None` unless the expectation is on words that were heard.
    pub(super) fn new(turn: &Prohibition<'a>, decision: &Decision) -> Option<Self> {
        let Prohibition { scope: Scope { timeline, rules, .. }, search, output } = turn;
        if !rules.is_heard(search.expectation.event) || decision.claims.is_empty() {
            return None;
        }
        let speech = &timeline.speech;
        let mut claims = decision.claims.clone();
        claims.dedup();
        let claimed = claims.into_iter().flat_map(|claim| match claim {
            Output::Stretch(place) => speech.pieces_of(&speech.stretches[place]),
            Output::Event(_) => &[],
        });
        let pieces = match search.expectation.is_prohibition() {
            true => Vec::from_iter(output.pieces().map(|(_, piece)| piece)),
            false => claimed.collect(),
        };
        let hearing = Hearing::of(&pieces, output.own_text_of_speech(), search.locale);
        let written = output.text(EventKind::LlmResponse).unwrap_or_default();
        Some(Self { search, hearing, written })
    }

    /// Adds the second looks that bear on the expectation, and the own text where it differs.
    pub(super) fn describe(&self, outcome: &mut ExpectationOutcome) {
        let Hearing { second_looks, own_text, .. } = &self.hearing;
        let expectation = self.search.expectation;
        let of_criterion = expectation.eval.iter().flat_map(|criterion| sought_by(criterion));
        let names = Vec::from_iter(of_criterion.map(|sought| sought.phrase));
        let is_named = |phrase: &str| {
            let mut listed = self.demanded().chain(self.forbidden());
            listed.any(|it| it == phrase) || names.iter().any(|it| it == phrase)
        };
        let bearing = second_looks.iter().filter(|look| look.sure || is_named(&look.phrase));
        outcome.second_looks = bearing.cloned().collect();
        let differs = self.hearing.share_not_in_own_text().is_some_and(|share| share > 0.0);
        outcome.own_text = differs.then(|| own_text.clone());
    }

    /// What keeps an expectation that seemed to hold from passing.
    pub(super) fn against_pass(&self) -> Option<Failure> {
        let (hearing, expectation) = (&self.hearing, self.search.expectation);
        // A second look for one phrase must not hide a forbidden one that was freely heard.
        self.search
            .forbidden_phrase(&hearing.transcript, true)
            .or_else(|| {
                let doubt = self.forbidden().find_map(|phrase| hearing.doubt(phrase));
                let doubt = doubt.or_else(|| hearing.doubt_in(expectation.eval.as_deref()?));
                doubt.map(|look| hearing.unclear(self.search.event.name(), look))
            })
            .or_else(|| self.contradicted())
    }

    /// The failure of a phrase that only a second look found, and that the bot's own text lacks.
    fn contradicted(&self) -> Option<Failure> {
        let Self { search, hearing, written } = self;
        let is_read = |phrase: &str| {
            let mut names = search.expectation.eval.iter().flat_map(|it| sought_by(it));
            self.demanded().any(|it| it == phrase)
                || names.any(|it| it.phrase == phrase)
                || !search.expectation.text_matches.is_empty()
        };
        let look = hearing.contradicted().find(|look| {
            is_read(&look.phrase) && !text::mentions(written, &look.phrase, search.locale)
        })?;
        let failure = hearing.unclear(search.event.name(), look);
        let reason = format!("{}, but its own text is {:?}", failure.reason, hearing.own_text);
        Some(Failure { reason, ..failure })
    }

    /// `failure`, left undecided if it rests on a doubt, and else with what explains it.
    pub(super) fn weigh(&self, mut failure: Failure) -> Failure {
        use FailureKind::{JudgeContinue, JudgeNo, TextMismatch, TextPresent};
        let Self { search, hearing, .. } = self;
        let missing =
            Vec::from_iter(self.demanded().filter(|it| !search.holds(&hearing.words, it)));
        let doubt = match failure.kind {
            TextMismatch | JudgeContinue if !missing.is_empty() => {
                let doubts = missing.iter().map(|phrase| hearing.doubt(phrase));
                doubts.collect::<Option<Vec<_>>>().map(|doubts| doubts[0])
            }
            JudgeNo | JudgeContinue => {
                search.expectation.eval.as_deref().and_then(|it| hearing.doubt_in(it))
            }
            _ => None,
        };
        let is_misspoken = missing.iter().any(|phrase| hearing.own_text_has(phrase));
        if let Some(look) = doubt {
            failure = hearing.unclear(search.event.name(), look);
        } else if failure.kind == TextPresent {
            let sure = hearing.second_looks.iter().filter(|look| look.sure);
            for look in sure.filter(|look| self.forbidden().any(|phrase| phrase == look.phrase)) {
                failure.reason += &format!("; {look}");
            }
        }
        if is_misspoken && (doubt.is_some() || matches!(failure.kind, TextMismatch | JudgeContinue))
        {
            let own = &hearing.own_text;
            failure.hint =
                Some(format!("the bot's own text has it, so its voice may be at fault: {own:?}"));
        }
        failure
    }

    fn demanded(&self) -> impl Iterator<Item = &str> {
        self.search.expectation.text_contains.iter().flat_map(Phrases::iter)
    }

    fn forbidden(&self) -> impl Iterator<Item = &str> {
        self.search.expectation.text_excludes.iter().flat_map(Phrases::iter)
    }
}
