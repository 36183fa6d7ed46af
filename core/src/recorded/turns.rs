//! From each side's speech to turns and stretches, and to the entries of a timeline.

use std::ops::Range;
use std::time::Duration;

use crate::audio::{Pcm, Side};
use crate::engine::Find;
use crate::timeline::{
    Entry, Happening, Intent, LONGEST_PAUSE_IN_STRETCH, Report, Sent, SentInput, Sound, Utterance,
};

type Span = Range<Duration>;

/// A caller who goes on after a longer pause than this was waiting for a reply.
const LONGEST_PAUSE_IN_TURN: Duration = Duration::from_millis(1_500);
/// Whisper takes in 30 s at once.
const LONGEST_PART: Duration = Duration::from_secs(27);
/// Soft consonants lie outside what was found.
const AROUND_SPEECH: Duration = Duration::from_millis(250);
/// Untranscribed, a shorter sound over the bot is a backchannel.
const LONGEST_BACKCHANNEL: Duration = Duration::from_millis(600);
/// A bot that ends sooner after the caller began had finished, and the caller is answering early.
const QUICKEST_STOP: Duration = Duration::from_millis(250);
const ACKNOWLEDGMENTS: &str = "ah aha alright bien bon claro d'accord genau good got great gut hm \
    hmm huh i it ja mhm mm mmhmm mmm oh ok okay oui right see si sure sí uh um vale yeah yep yes yup";
/// Stands for the words of a caller who was not transcribed.
const UNTRANSCRIBED: &str = "(speech)";

/// Speech of one side that is transcribed at once.
#[derive(Debug, Clone, PartialEq)]
pub struct Part {
    pub side: Side,
    /// The turn or stretch of its side that it belongs to.
    group: usize,
    speech: Vec<Span>,
    pub text: Option<String>,
    pub finds: Vec<Find>,
}

impl Part {
    pub fn span(&self) -> Span {
        self.speech[0].start..self.speech[self.speech.len() - 1].end
    }

    /// The time around it that [`Self::isolate`] needs.
    pub fn surroundings(&self) -> Span {
        self.span().start.saturating_sub(AROUND_SPEECH)..self.span().end + AROUND_SPEECH
    }

    /// Silences all but its speech in `audio`, which is of its surroundings. An echo in a pause
    /// would be transcribed too.
    pub fn isolate(&self, audio: &mut Pcm) {
        let (from, length) = (self.surroundings().start, audio.samples.len());
        let place = |time: Duration| audio.rate.samples_in(time - from).min(length);
        let pauses = self.speech.windows(2).map(|pair| {
            place(pair[0].end + AROUND_SPEECH)
                ..place(pair[1].start.saturating_sub(AROUND_SPEECH).max(from))
        });
        for pause in Vec::from_iter(pauses.filter(|pause| !pause.is_empty())) {
            audio.samples[pause].fill(0);
        }
    }
}

/// All that was said in a recording.
pub struct Talk {
    /// In the order in which they begin.
    pub parts: Vec<Part>,
    pub length: Duration,
}

impl Talk {
    pub fn new([callers, bots]: [Vec<Span>; 2], length: Duration) -> Self {
        let mut parts =
            parts_of(Side::Bot, &bots, |pause| pause.end - pause.start >= LONGEST_PAUSE_IN_STRETCH);
        let firsts = parts.chunk_by(|a, b| a.group == b.group).map(|it| it[0].span().start);
        let onsets = Vec::from_iter(firsts);
        parts.extend(parts_of(Side::Caller, &callers, |pause| {
            let next_onset = onsets.get(onsets.partition_point(|&onset| onset < pause.start));
            pause.end - pause.start >= LONGEST_PAUSE_IN_TURN
                || next_onset.is_some_and(|&onset| onset < pause.end)
        }));
        parts.sort_by_key(|part| part.span().start);
        Self { parts, length }
    }

    /// Each turn or stretch of `side`: its span and its parts.
    pub fn groups(&self, side: Side) -> Vec<(Span, Vec<&Part>)> {
        let own = Vec::from_iter(self.parts.iter().filter(|part| part.side == side));
        let groups = own.chunk_by(|a, b| a.group == b.group);
        groups.map(|it| (it[0].span().start..it[it.len() - 1].span().end, it.to_vec())).collect()
    }

    /// In order of time.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries = vec![(Duration::ZERO, Happening::Bot(Report::PickedUp))];
        let (stretches, mut pieces) = (self.groups(Side::Bot), 0..);
        for (stretch, parts) in &stretches {
            // The line's sound never ceases, so no reply has a first sample of its own.
            let began = Sound::Began { first_sample: Duration::ZERO, arrived: stretch.start };
            let opening = [Sound::Queued, began, Sound::Voice { onset: stretch.start }];
            entries.extend(opening.map(|sound| (stretch.start, Happening::Sound(sound))));
            for (part, piece) in parts.iter().zip(&mut pieces) {
                let Span { start: onset, end } = part.span();
                entries.push((end, Happening::Sound(Sound::Piece { onset, end })));
                let (text, finds) = (part.text.clone(), part.finds.clone());
                entries
                    .extend(text.map(|text| (end, Happening::Transcript { piece, text, finds })));
            }
            let closing = [Sound::Ended { stalled: Duration::ZERO }, Sound::Drained];
            entries.extend(closing.map(|sound| (stretch.end, Happening::Sound(sound))));
        }
        let turns = self.groups(Side::Caller).into_iter().filter_map(|(span, parts)| {
            let words = parts.iter().map(|part| part.text.as_deref().map(str::trim));
            let words =
                words.collect::<Option<Vec<_>>>().map(|all| all.join(" ").trim().to_owned());
            let over = &stretches[stretches.partition_point(|it| it.0.end < span.start)..];
            let is_over_bot = over.first().is_some_and(|it| {
                it.0.start <= span.start && it.0.end > span.start + QUICKEST_STOP
            });
            let intent = intent(is_over_bot, &span, words.as_deref());
            // A cough has a voice, and no words.
            (intent == Intent::Backchannel || words.as_deref() != Some(""))
                .then_some((span, words, intent))
        });
        for (turn, (Span { start, end }, words, intent)) in turns.enumerate() {
            let text = words.filter(|words| !words.is_empty()).unwrap_or(UNTRANSCRIBED.into());
            let speech = Utterance { text, start, first_audible: start, last_audible: end, end };
            let (input, keyed) = (SentInput::Spoken(speech), Duration::ZERO);
            entries.push((
                start,
                Happening::Sent(Sent { turn, at: start, due: start, input, keyed, intent }),
            ));
        }
        entries.push((self.length, Happening::HungUp));
        entries.sort_by_key(|entry| entry.0);
        entries.into_iter().map(|(at, what)| Entry { at, what }).collect()
    }
}

fn intent(is_over_bot: bool, span: &Span, words: Option<&str>) -> Intent {
    let only_acknowledges = |words: &str| {
        let words = words.to_lowercase();
        let mut words = words.split(|it: char| !it.is_alphanumeric() && it != '\'');
        words.all(|word| word.is_empty() || ACKNOWLEDGMENTS.split(' ').any(|it| it == word))
    };
    match words.map_or(span.end - span.start < LONGEST_BACKCHANNEL, only_acknowledges) {
        _ if !is_over_bot => Intent::Answer,
        true => Intent::Backchannel,
        false => Intent::Interruption,
    }
}

/// `speech` in parts, with a new group after each pause that `divides`.
fn parts_of(side: Side, speech: &[Span], divides: impl Fn(Span) -> bool) -> Vec<Part> {
    let short_enough = speech.iter().flat_map(|span| {
        let count = (span.end - span.start).div_duration_f64(LONGEST_PART).ceil().max(1.0) as u32;
        let place = move |part| span.start + (span.end - span.start) * part / count;
        (0..count).map(move |part| place(part)..place(part + 1))
    });
    let mut parts: Vec<Part> = Vec::new();
    for span in short_enough {
        let group = parts
            .last()
            .map_or(0, |last| last.group + usize::from(divides(last.span().end..span.start)));
        match parts.last_mut() {
            Some(last) if last.group == group && span.end - last.span().start <= LONGEST_PART => {
                last.speech.push(span);
            }
            _ => {
                parts.push(Part { side, group, speech: vec![span], text: None, finds: Vec::new() })
            }
        }
    }
    parts
}
