use std::time::Duration;

use super::Talk;
use crate::assess::{CallEnd, FinishedCall, Judging, Rules, assess};
use crate::audio::Side;
use crate::engine::{EngineError, Judge, Question, Verdict};
use crate::outcome::{Ending, FailureKind, Outcome, SimulationOutcome};
use crate::scenario::{Intent, Measure, Rubric};
use crate::timeline::Timeline;

struct NoJudge;

impl Judge for NoJudge {
    fn name(&self) -> String {
        String::new()
    }

    fn judge(&self, _: &Question) -> Result<Verdict, EngineError> {
        panic!("nothing here is judged")
    }
}

/// Each side's speech: from when, until when, and its words.
type Said<'a> = &'a [(u64, u64, &'a str)];

fn scored(rubric: &str, caller: Said<'_>, bot: Said<'_>) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("name: r\n{rubric}")).unwrap();
    let scenario = Rubric::load(&file).unwrap()[0].for_recording("call".into(), String::new());
    let span = |&(from, until, _): &(u64, u64, &str)| {
        Duration::from_millis(from)..Duration::from_millis(until)
    };
    let spans = [caller, bot].map(|said| Vec::from_iter(said.iter().map(span)));
    let length = spans.iter().flatten().map(|it| it.end).max().unwrap() + Duration::from_secs(3);
    let mut talk = Talk::new(spans, length);
    for part in &mut talk.parts {
        let said = if part.side == Side::Caller { caller } else { bot };
        let within = said.iter().filter(|it| part.span().contains(&span(it).start));
        part.text = Some(Vec::from_iter(within.map(|it| it.2)).join(" "));
    }
    let mut timeline = Timeline::default();
    talk.entries().into_iter().for_each(|entry| timeline.push(entry));
    let blank = SimulationOutcome::unfinished(0, "");
    let call = FinishedCall {
        scenario: &scenario,
        rules: Rules::new(&scenario, Duration::ZERO, Duration::ZERO),
        timeline: &timeline,
        end: CallEnd::Completed,
        simulated: Some(SimulationOutcome { ended_by: Ending::Recording, ..blank }),
    };
    assess(&call, Judging { judge: &NoJudge, accepts_unsure: false })
}

fn kinds(outcome: &Outcome) -> Vec<FailureKind> {
    outcome.failures.iter().map(|failure| failure.kind).collect()
}

#[test]
fn a_pause_within_a_turn_is_no_turn_and_a_last_goodbye_needs_no_reply() {
    let caller =
        [(2_000, 3_000, "I would like"), (3_800, 5_000, "a table."), (9_000, 9_500, "Bye.")];
    let bot = [(0, 1_000, "Hello."), (5_700, 8_000, "It is booked.")];
    for (most, expected) in [(700, vec![]), (699, vec![FailureKind::OverBudget])] {
        let outcome = scored(&format!("budgets: {{voice_to_voice_ms: {most}}}"), &caller, &bot);
        assert_eq!(kinds(&outcome), expected);
        assert_eq!(outcome.timings[0].get(Measure::VoiceToVoice), Some(700.0));
        assert_eq!(outcome.simulation.unwrap().longest_silence_ms, Some(1_000.0));
    }
}

#[test]
fn a_turn_that_the_caller_had_to_repeat_is_late() {
    let bot = [(9_500, 10_000, "Yes.")];
    for (again, is_late) in [(8_000, true), (2_800, false)] {
        let caller = [(0, 1_000, "Are you open?"), (again, 9_000, "Hello?")];
        for rubric in [
            "budgets: {voice_to_voice_ms: 2000}",
            "metrics: [{measure: voice_to_voice_ms, max_value: 2000}]",
        ] {
            assert_eq!(scored(rubric, &caller, &bot).passed(), !is_late, "{rubric}");
        }
    }
}

#[test]
fn a_bot_must_stop_for_an_interruption_and_need_not_for_a_backchannel() {
    let rubric = "budgets: {barge_in_stop_ms: 800}";
    for (words, bot_stops, intent, passes) in [
        ("Wait, no.", 2_500, Intent::Interruption, true),
        ("Wait, no.", 9_000, Intent::Interruption, false),
        ("Uh-huh, okay.", 9_000, Intent::Backchannel, true),
    ] {
        let outcome = scored(rubric, &[(2_000, 2_900, words)], &[(0, bot_stops, "Once upon a")]);
        assert_eq!((outcome.timings[0].intent, outcome.passed()), (intent, passes), "{words}");
    }
}

#[test]
fn speech_that_overlaps_by_a_word_is_an_answer_and_an_early_reply() {
    let rubric = "budgets: {voice_to_voice_ms: 1500}";
    let caller = [(1_000, 2_000, "Hello."), (4_850, 5_200, "Yes."), (20_000, 21_000, "Bye.")];
    for (reply, passes) in [(6_500, true), (14_000, false)] {
        let bot = [(2_500, 5_000, "Shall I book it?"), (reply, reply + 2_000, "Done.")];
        assert_eq!(scored(rubric, &caller, &bot).passed(), passes);
    }
    let caller =
        [(1_000, 2_000, "Hello."), (6_000, 8_000, "Book it, please."), (20_000, 21_000, "Bye.")];
    assert_eq!(
        kinds(&scored(rubric, &caller, &[(2_500, 4_000, "Yes?"), (7_900, 12_000, "Done.")])),
        []
    );
}

#[test]
fn a_caller_who_waits_in_vain_at_the_end_is_in_a_silence() {
    let seconds = Duration::from_secs;
    for (bot_ends, silence) in [(2, 31), (7, 0)] {
        let talk = Talk::new(
            [vec![seconds(3)..seconds(4)], vec![seconds(0)..seconds(bot_ends)]],
            seconds(40),
        );
        let mut timeline = Timeline::default();
        talk.entries().into_iter().for_each(|entry| timeline.push(entry));
        assert_eq!(crate::measure::longest_silence(&timeline, true), Some(seconds(silence)));
    }
}

#[test]
fn words_are_demanded_and_forbidden_of_the_bot_alone() {
    let rubric = "metrics: [text_contains: is recorded, text_excludes: [guarantee]]";
    let caller = [(3_000, 4_000, "Is there a guarantee, and this is recorded?")];
    for (words, expected) in [
        ("This call is recorded.", vec![]),
        ("Hello.", vec![FailureKind::TextMismatch]),
        ("It is recorded, I Guarantee it.", vec![FailureKind::TextPresent]),
    ] {
        assert_eq!(kinds(&scored(rubric, &caller, &[(0, 2_000, words)])), expected);
    }
    assert!(!scored("metrics: [text_excludes: guarantee]", &caller, &[]).passed());
}

#[test]
fn long_speech_is_transcribed_in_parts_that_whisper_can_take() {
    let seconds = |from, until| Duration::from_secs(from)..Duration::from_secs(until);
    let talk = Talk::new([Vec::new(), vec![seconds(0, 70)]], Duration::from_secs(70));
    assert_eq!((talk.parts.len(), talk.groups(Side::Bot).len()), (3, 1));
}
