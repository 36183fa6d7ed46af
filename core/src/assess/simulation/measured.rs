//! The metrics that need no judge.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::assess::Rules;
use crate::assess::budget::{Reply, TimedTurn};
use crate::assess::tools::{Pairing, fits, has_name, hides};
use crate::conversation::Message;
use crate::measure::{Count, Manners, longest_silence, millis};
use crate::outcome::{Ending, FailureKind, MetricOutcome};
use crate::scenario::{EventKind, ExpectedCall, Intent, Measure, Quantity};
use crate::text::count_words;
use crate::timeline::{Sent, Timeline};

/// A simulated call that is over.
#[derive(Clone, Copy)]
pub(super) struct SimulatedCall<'a> {
    pub(super) timeline: &'a Timeline,
    pub(super) conversation: &'a [Message],
    pub(super) rules: Rules,
    pub(super) ending: Ending,
}

/// A quantity's value, and what it is in words.
type Figure = (f64, String);
/// Why a quantity has no value.
type NoFigure = (FailureKind, String);

impl SimulatedCall<'_> {
    pub(super) fn bounded(
        &self,
        quantity: Quantity,
        min: Option<f64>,
        max: Option<f64>,
    ) -> MetricOutcome {
        let limits = min.unwrap_or(f64::NEG_INFINITY)..=max.unwrap_or(f64::INFINITY);
        let manners = || Manners::of(self.timeline);
        let figure = match quantity {
            Quantity::Turns => {
                let turns = self.turn_count();
                Ok((turns as f64, format!("the caller's turns came to {turns}")))
            }
            Quantity::Duration => Ok(self.duration()),
            Quantity::Words => self.longest_reply(),
            Quantity::Latency => self.slowest_reply(),
            Quantity::Silence => {
                match longest_silence(self.timeline, self.ending == Ending::Recording).map(millis) {
                    Some(longest) => Ok((longest, format!("the longest silence was {longest} ms"))),
                    None => Err((FailureKind::NotExercised, "nobody spoke".into())),
                }
            }
            Quantity::Yielded => rate(manners().yielded, "yielded to", "interruptions"),
            Quantity::TalkedOn => rate(manners().talked_on, "talked on through", "backchannels"),
            Quantity::CutIn => rate(manners().cut_in, "cut into", "hesitations"),
            Quantity::Timing(measure) => self.worst_turn(measure, &limits),
        };
        let bounds = match (min, max) {
            (Some(min), Some(max)) => format!("from {min} to {max}"),
            (Some(min), None) => format!("at least {min}"),
            (None, max) => format!("at most {}", max.unwrap_or(f64::INFINITY)),
        };
        let (value, failure_kind, what) = match figure {
            Ok((value, what)) => {
                (Some(value), (!limits.contains(&value)).then_some(FailureKind::OutOfRange), what)
            }
            // Most real callers never talk over the bot, and that is no fault of their call.
            Err((FailureKind::NotExercised, why))
                if self.ending == Ending::Recording && needs_overlap(quantity) =>
            {
                (None, None, why)
            }
            Err((kind, why)) => (None, Some(kind), why),
        };
        MetricOutcome {
            score: value.map(|_| f64::from(failure_kind.is_none())),
            value,
            reason: format!("{what}; expected {bounds}"),
            failure_kind,
            ..MetricOutcome::default()
        }
    }

    /// Whether each of `listed` was made as often as it is listed, and nothing else was tried.
    pub(super) fn calls(&self, listed: &[ExpectedCall]) -> MetricOutcome {
        let calls =
            |cancelled| self.conversation.iter().filter_map(move |one| one.tool_call(cancelled));
        let made: Vec<_> = calls(false).collect();
        let pairing = Pairing::new(listed, made.iter().cloned());
        let missing = pairing
            .missing()
            .map(|one| format!("the bot never called {}", signature(&one.name, &one.args)));
        // A listed call may be cancelled by an interruption, and made again.
        let tried: Vec<_> =
            calls(true).filter(|call| !listed.iter().any(|it| has_name(call, it))).collect();
        let surplus = pairing.surplus().map(|(_, call)| call).chain(&tried).map(|call| {
            let often = if listed.iter().any(|it| fits(call, it)) { " that often" } else { "" };
            format!("{} is not listed{often}", signature(&call.name, &call.args))
        });
        let faults: Vec<_> = missing.chain(surplus).collect();
        let all: Vec<_> = made.iter().map(|call| signature(&call.name, &call.args)).collect();
        MetricOutcome {
            score: Some(f64::from(faults.is_empty())),
            value: Some(made.len() as f64),
            failure_kind: (!faults.is_empty()).then_some(FailureKind::FunctionCalls),
            reason: match (&faults[..], &all[..]) {
                ([], []) => "the bot called nothing".into(),
                ([], _) => format!("the bot called {}", all.join(", ")),
                _ if made.iter().any(|call| listed.iter().any(|it| hides(call, it))) => {
                    format!("{}; {}", faults.join("; "), self.rules.reveals_tools)
                }
                _ => faults.join("; "),
            },
            ..MetricOutcome::default()
        }
    }

    /// The caller's own turns, without its quirks.
    pub(super) fn turn_count(&self) -> usize {
        let is_real = self.ending == Ending::Recording;
        let counts = |intent: Intent| intent.is_answer() || (is_real && intent.is_a_turn());
        self.timeline.sends.iter().filter(|sent| counts(sent.intent)).count()
    }

    pub(super) fn end(&self) -> Duration {
        self.timeline.hung_up.unwrap_or_default()
    }

    /// How long the caller kept the bot waiting for the turns that it took.
    pub(super) fn thinking(&self) -> Duration {
        self.timeline.sends.iter().map(Sent::wait).sum()
    }

    /// For each turn, from the bot's last word to the caller's first.
    pub(super) fn caller_pauses(&self) -> Vec<f64> {
        let pause = |sent: &Sent| {
            let first_word = sent.utterance().map_or(sent.at, |speech| speech.first_audible);
            let last_word = if self.rules.bot_audio {
                let pieces = &self.timeline.speech.pieces;
                pieces.iter().rfind(|piece| piece.end <= sent.at).map(|piece| piece.end)
            } else {
                let mut runs =
                    self.timeline.events_of(EventKind::LlmResponse, Duration::ZERO, sent.at);
                runs.next_back().map(|run| run.at)
            };
            millis(first_word.saturating_sub(last_word.unwrap_or(first_word)))
        };
        self.timeline.sends.iter().filter(|sent| sent.intent.is_answer()).map(pause).collect()
    }

    /// Whether the caller's last turn still had a reply coming when the call was ended.
    fn last_reply_is_owed(&self) -> bool {
        matches!(self.ending, Ending::Silence | Ending::MaxDuration)
    }

    fn duration(&self) -> Figure {
        let whole = self.end().saturating_sub(self.timeline.ready.unwrap_or_default());
        let seconds = seconds(whole.saturating_sub(self.thinking()));
        (seconds, format!("the call took {seconds} s, without the caller's time to think"))
    }

    fn longest_reply(&self) -> Result<Figure, NoFigure> {
        let words = self.conversation.iter().filter_map(|message| match message {
            Message::Assistant { content } => Some(count_words(content)),
            _ => None,
        });
        let most = words.max().ok_or((FailureKind::NoContent, "the bot said nothing".into()))?;
        Ok((most as f64, format!("the longest reply had {most} words")))
    }

    /// Pipecat's latency, each end of which follows its own side's modality.
    fn slowest_reply(&self) -> Result<Figure, NoFigure> {
        let Self { timeline, rules, .. } = self;
        let times = |kind| timeline.events_of(kind, Duration::ZERO, Duration::MAX);
        let (from, starts): (_, Vec<_>) = match timeline.sends.first().and_then(Sent::utterance) {
            Some(_) => {
                let stops = times(EventKind::UserStoppedSpeaking);
                ("the bot noticing the caller stop", stops.map(|stop| stop.at).collect())
            }
            None => ("the caller's send", timeline.sends.iter().map(|sent| sent.at).collect()),
        };
        let (to, replies): (_, Vec<_>) = if rules.bot_audio {
            let onsets = times(EventKind::BotStartedSpeaking);
            ("the bot starting to speak", onsets.map(|onset| onset.at).collect())
        } else {
            let tokens = timeline.first_tokens();
            let worded = times(EventKind::LlmResponse).filter(|run| !run.text.trim().is_empty());
            let first = worded.filter_map(|run| tokens.iter().find(|&&at| at >= run.began));
            ("its first token", first.copied().collect())
        };
        let waits = starts.iter().enumerate().filter_map(|(index, &start)| {
            let next = starts.get(index + 1);
            match replies.iter().find(|&&reply| reply >= start) {
                Some(reply) if next.is_none_or(|next| reply < next) => Some((*reply - start, "")),
                None if next.is_none() && self.last_reply_is_owed() => {
                    Some((self.end().saturating_sub(start), ", and had not come by the end"))
                }
                _ => None,
            }
        });
        let lack = || (FailureKind::NotExercised, format!("nothing was timed from {from} to {to}"));
        let (slowest, remark) = waits.max().ok_or_else(lack)?;
        let seconds = seconds(slowest);
        Ok((seconds, format!("the slowest reply took {seconds} s from {from} to {to}{remark}")))
    }

    /// Each turn of the caller's.
    pub(super) fn turns(&self) -> impl Iterator<Item = TimedTurn<'_>> {
        self.timeline.sends.iter().map(|sent| {
            let is_followed = self.timeline.input_after(sent.turn).is_some();
            let reply = match self.ending {
                // A person may go on, or hang up, before any bot could have answered.
                Ending::Recording => Reply::CutOff,
                _ if is_followed || self.last_reply_is_owed() => Reply::Owed,
                _ => Reply::NotOwed,
            };
            TimedTurn { timeline: self.timeline, sent, reply }
        })
    }

    /// The highest figure, of those out of bounds if any is.
    fn worst_turn(
        &self,
        measure: Measure,
        limits: &RangeInclusive<f64>,
    ) -> Result<Figure, NoFigure> {
        let mut figures = Vec::new();
        for turn in self.turns() {
            match turn.figure(measure) {
                Ok(figure) => {
                    figures.push((turn.sent.turn, figure, turn.doubt(measure, figure, limits)))
                }
                Err(gap) if turn.is_a_fault(gap) || turn.was_late(gap, measure, *limits.end()) => {
                    return Err((
                        FailureKind::OutOfRange,
                        format!("turn {} has no {measure}: {gap}", turn.sent.turn),
                    ));
                }
                Err(_) => {}
            }
        }
        // A figure that is surely out of bounds comes before one that may be.
        let rank = |(_, figure, doubt): &(usize, f64, Option<String>)| {
            (!limits.contains(figure) && doubt.is_none(), doubt.is_some())
        };
        let worst = (figures.into_iter())
            .max_by(|one, other| rank(one).cmp(&rank(other)).then(one.1.total_cmp(&other.1)));
        let lack = || (FailureKind::NotExercised, format!("{measure} applied to no turn"));
        let (turn, figure, doubt) = worst.ok_or_else(lack)?;
        let what = format!("{measure} was {figure} on turn {turn}");
        match doubt {
            Some(doubt) => Err((FailureKind::Error, format!("{what}, but {doubt}"))),
            None => Ok((figure, what)),
        }
    }
}

fn rate(count: Count, did: &str, things: &str) -> Result<Figure, NoFigure> {
    let lack =
        || (FailureKind::NotExercised, format!("there were no {things} that put it to the test"));
    Ok((
        count.rate().ok_or_else(lack)?,
        format!("the bot {did} {} of {} {things}", count.times, count.of),
    ))
}

fn needs_overlap(quantity: Quantity) -> bool {
    matches!(
        quantity,
        Quantity::Yielded | Quantity::TalkedOn | Quantity::Timing(Measure::BargeInStop)
    )
}

fn signature(name: &Option<String>, args: &Map<String, Value>) -> String {
    let name = name.as_deref().unwrap_or("?");
    if args.is_empty() { name.into() } else { format!("{name}({})", Value::from(args.clone())) }
}

fn seconds(time: Duration) -> f64 {
    time.as_millis() as f64 / 1000.0
}
