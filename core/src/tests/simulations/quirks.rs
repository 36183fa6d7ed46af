//! A caller who does not wait its turn, against a bot that takes it well and one that does not.

use super::*;
use crate::scenario::{EventKind, Intent};

const IN_AUDIO: &str = "user: {modality: audio}\njudge: {modality: audio}";

fn speaks(words: &str, length: u64) -> Act {
    let begun = Act::at(2_500).writes(words).signal(EventKind::BotStartedSpeaking);
    begun.sound(words, length).signal(EventKind::BotStoppedSpeaking)
}

/// The greeting lasts `length`, unless the bot `yields` to the quirk.
fn with_quirk(keys: &str, length: u64, yields: bool) -> Held {
    let reaction =
        if yields { Act::at(300).signal(EventKind::BotInterrupted) } else { Act::default() };
    let turns = [("", reaction), ("Which city? Goodbye.#", speaks("It is Berlin.", 500))];
    Case {
        yields,
        greeting: speaks("Hello and welcome.", length),
        ..case(&format!("{IN_AUDIO}\n{keys}"), turns)
    }
    .hold()
}

#[test]
fn an_interruption_must_be_yielded_to_and_a_backchannel_talked_through() {
    let interrupts = "behavior: {interrupt: 1}\nmetrics: [{measure: yield_rate, min_value: 1}]";
    let acknowledges =
        "behavior: {backchannel: 1}\nmetrics: [{measure: talk_on_rate, min_value: 1}]";
    for (keys, intent, good, bad) in [
        (interrupts, Intent::Interruption, true, false),
        (acknowledges, Intent::Backchannel, false, true),
    ] {
        let held = with_quirk(keys, 6_000, good);
        assert_eq!((held.kinds(), held.timeline.sends[0].intent), (vec![], intent));
        assert_eq!(held.simulated.turns, 1);
        assert_eq!(with_quirk(keys, 6_000, bad).kinds(), [FailureKind::OutOfRange]);
        // This greeting is over before either can be told.
        assert_eq!(with_quirk(keys, 1_300, false).kinds(), [FailureKind::NotExercised]);
    }
}

#[test]
fn the_reply_after_an_interruption_is_heard_out() {
    let turns = [
        ("", Act::at(300).signal(EventKind::BotInterrupted)),
        ("Which city?", speaks("It is Berlin.", 6_000)),
        ("Goodbye.#", speaks("Bye.", 300)),
    ];
    let case = case(&format!("{IN_AUDIO}\nbehavior: {{interrupt: 1}}"), turns);
    let held = Case { yields: true, greeting: speaks("Hello and welcome.", 6_000), ..case }.hold();
    let intents = Vec::from_iter(held.timeline.sends.iter().map(|sent| sent.intent));
    assert_eq!(intents, [Intent::Interruption, Intent::Answer, Intent::Answer]);
}

#[test]
fn the_caller_goes_on_after_a_silence_or_an_aside_that_the_bot_lets_pass() {
    for (keys, intent) in [("{go_silent: 1}", Intent::Silence), ("{aside: 1}", Intent::Aside)] {
        let held = with_quirk(&format!("behavior: {keys}"), 500, false);
        let [quirk, answer] = &held.timeline.sends[..] else { panic!("{:?}", held.timeline.sends) };
        assert_eq!((held.kinds(), quirk.intent, answer.intent), (vec![], intent, Intent::Answer));
        assert!(answer.start() >= quirk.end() + ms(5_000));
    }
}

#[test]
fn a_line_is_parted_within_a_clause() {
    let halves = |line| crate::caller::halves(line).map(|it| it.join("|"));
    assert_eq!(halves("Yes, please, a table for four.").unwrap(), "Yes, please, a|table for four.");
    assert_eq!(halves("Yes, please do."), None);
}
