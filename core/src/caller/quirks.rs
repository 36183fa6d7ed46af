//! When a simulated caller does not wait its turn, and what it then says.
//!
//! The words are fixed, and are spoken before the call, since no model writes them in the second
//! that an interruption has.

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::ReadyInput;
use crate::scenario::{Behavior, Intent};
use crate::text::Locale;
use crate::timeline::{Activity, Timeline};

/// Stands in a line where the caller hesitates, for this long.
pub const HESITATION_MARK: &str = " ... ";
pub const HESITATION: Duration = Duration::from_millis(1_200);
/// How far into the bot's speech the caller talks over it, in milliseconds.
const OVERLAP_AFTER: std::ops::Range<u64> = 700..1_100;
/// A moment that was missed by more is let go.
const MOST_LATENESS: Duration = Duration::from_millis(300);

/// The words of each quirk that `behavior` has.
pub fn quirk_phrases(behavior: Behavior, locale: Locale) -> Vec<(Intent, &'static str)> {
    let interruption = [
        "Sorry, wait, could you say that again?",
        "Perdón, un momento, ¿puede repetirlo?",
        "Entschuldigung, Moment, können Sie das wiederholen?",
        "Pardon, attendez, pouvez-vous répéter ?",
    ];
    let aside = [
        "Not now, dear, I am on the phone.",
        "Ahora no, cariño, estoy al teléfono.",
        "Jetzt nicht, Schatz, ich telefoniere.",
        "Pas maintenant, chéri, je suis au téléphone.",
    ];
    let all = [
        (behavior.interrupt, Intent::Interruption, interruption),
        (behavior.backchannel, Intent::Backchannel, ["Uh-huh.", "Ajá.", "Aha.", "Oui."]),
        (behavior.aside, Intent::Aside, aside),
    ];
    all.into_iter()
        .filter(|it| it.0 > 0.0)
        .map(|(_, intent, it)| (intent, locale.pick(it)))
        .collect()
}

/// The two halves of a line that is long enough to hesitate in.
pub fn halves(line: &str) -> Option<[String; 2]> {
    let words = Vec::from_iter(line.split_whitespace());
    let mut middles = Vec::from_iter(2..words.len().saturating_sub(1));
    middles.sort_by_key(|middle| middle.abs_diff(words.len() / 2));
    let middle = middles.into_iter().find(|&it| words[it - 1].ends_with(char::is_alphanumeric))?;
    Some([words[..middle].join(" "), words[middle..].join(" ")])
}

/// One call's quirks. At most one comes between two answers.
#[derive(Default)]
pub struct Quirks {
    pub behavior: Behavior,
    pub seed: u32,
    /// Each of [`quirk_phrases`], spoken.
    pub lines: Vec<(Intent, ReadyInput)>,
}

impl Quirks {
    /// Whether the caller hesitates in its next answer.
    pub fn hesitates(&self, timeline: &Timeline) -> bool {
        self.dice(timeline, 0).random_bool(self.behavior.hesitate)
    }

    /// When the caller will talk over what the bot is now saying, and to what end.
    pub(super) fn overlap(&self, timeline: &Timeline, now: Duration) -> Option<(Duration, Intent)> {
        let Behavior { interrupt, backchannel, .. } = self.behavior;
        let mut dice = self.dice(timeline, 1);
        let chances = [(interrupt, Intent::Interruption), (backchannel, Intent::Backchannel)];
        let intent = draw(&mut dice, chances).filter(|_| follows_answer(timeline))?;
        // A caller who cut every reply short would never let a good bot meet its goal.
        let has_just_cut =
            timeline.sends.iter().nth_back(1).is_some_and(|it| it.intent == Intent::Interruption);
        if intent == Intent::Interruption && has_just_cut {
            return None;
        }
        let voice = timeline.speech.open_at(now)?.voice?;
        let due = voice.onset + Duration::from_millis(dice.random_range(OVERLAP_AFTER));
        let is_reply = timeline.sends.last().is_none_or(|sent| sent.end() <= voice.onset);
        let is_talking = timeline.reply.latest() == Activity::Talking;
        (is_reply && is_talking && now <= due + MOST_LATENESS).then_some((due, intent))
    }

    /// What the caller does before it answers.
    pub(super) fn before_answer(&self, timeline: &Timeline) -> Option<Intent> {
        let Behavior { go_silent, aside, .. } = self.behavior;
        let chances = [(go_silent, Intent::Silence), (aside, Intent::Aside)];
        draw(&mut self.dice(timeline, 2), chances).filter(|_| follows_answer(timeline))
    }

    pub(super) fn saying(&self, intent: Intent) -> ReadyInput {
        let line = self.lines.iter().find(|line| line.0 == intent);
        line.map_or(ReadyInput::Nothing, |line| line.1.clone())
    }

    /// From the answers so far, so that neither a look more nor a quirk changes a later draw.
    fn dice(&self, timeline: &Timeline, purpose: u64) -> ChaCha8Rng {
        let mut dice = ChaCha8Rng::seed_from_u64(self.seed.into());
        dice.set_stream(answers(timeline) as u64 * 3 + purpose);
        dice
    }
}

/// How many turns the caller has taken in its own words.
pub(super) fn answers(timeline: &Timeline) -> usize {
    timeline.sends.iter().filter(|sent| sent.intent.is_answer()).count()
}

fn follows_answer(timeline: &Timeline) -> bool {
    timeline.sends.last().is_none_or(|sent| sent.intent.is_answer())
}

/// Two chances that pass 1 together share the turn in their proportion.
fn draw(
    dice: &mut ChaCha8Rng,
    [(first, one), (second, other)]: [(f64, Intent); 2],
) -> Option<Intent> {
    let roll = dice.random::<f64>() * (first + second).max(1.0);
    (roll < first + second).then_some(if roll < first { one } else { other })
}
