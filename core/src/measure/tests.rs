use serde_json::json;

use super::*;
use crate::scenario::EventKind::*;
use crate::scenario::Measure::*;
use crate::tests::fake_call::{Act, Conditions, FakeCall, ms};
use crate::timeline::{Entry, Happening, Sound};

/// The caller speaks from 2 s to 3 s. `before` starts at zero, and `reply` with the caller.
fn call(before: Act, reply: Act) -> FakeCall {
    let mut call = FakeCall::new(Conditions::default());
    call.perform(&before);
    call.wait_until(ms(2_000));
    call.say(0, ms(2_000), "question", true);
    call.perform(&reply);
    call
}

fn finish(mut call: FakeCall) -> Timeline {
    call.wait_until(ms(12_000));
    call.hang_up()
}

fn timed(before: Act, reply: Act) -> Timing {
    timings(&finish(call(before, reply))).remove(0)
}

fn stages(timing: &Timing) -> [Option<f64>; 6] {
    [Endpointing, Transcription, TurnDecision, LlmFirstToken, TtsFirstAudio, LeadingSilence]
        .map(|stage| timing.get(stage))
}

#[test]
fn the_stages_sum_to_the_whole() {
    let heard =
        Act::at(1_200).signal(VadUserStoppedSpeaking).wait(300).signal(UserTranscription).wait(40);
    let reply = heard
        .signal(UserStoppedSpeaking)
        .wait(95)
        .writes("Hi")
        .wait(145)
        .silence(60)
        .sound("Hi", 500);
    let timing = timed(Act::default(), reply);
    assert_eq!(stages(&timing), [200.0, 300.0, 40.0, 100.0, 150.0, 60.0].map(Some));
    assert_eq!(timing.get(VoiceToVoice), Some(850.0));
}

#[test]
fn a_stage_that_is_missing_or_out_of_order_joins_the_next() {
    let heard = Act::at(1_200).signal(UserStoppedSpeaking).wait(300).signal(UserTranscription);
    let timing = timed(Act::default(), heard.wait(95).writes("Hi").wait(45).sound("Hi", 500));
    assert_eq!(stages(&timing), [None, Some(500.0), None, Some(100.0), Some(50.0), Some(0.0)]);
    assert_eq!(timing.missing[&TurnDecision], Unmeasured::StageUnreported.to_string());
}

#[test]
fn an_unanswered_turn_is_null_with_a_reason() {
    let timing = timed(Act::default(), Act::at(1_500).signal(BotStartedSpeaking).silence(2_000));
    assert_eq!(timing.get(VoiceToVoice), None);
    assert_eq!(timing.missing[&VoiceToVoice], Unmeasured::NoReply.to_string());
    assert_eq!(serde_json::to_value(&timing).unwrap()["voice_to_voice_ms"], json!(null));
}

#[test]
fn speech_that_was_already_playing_is_no_reply() {
    let story =
        Act::at(0).says("story", 4_000).wait(300).signal(BotStartedSpeaking).sound("more", 500);
    let timing = timed(story.signal(BotStoppedSpeaking), Act::at(3_990).says("answer", 500));
    assert_eq!(timing.get(VoiceToVoice), Some(3_000.0));
    assert_eq!(timing.get(BargeInStop), Some(2_009.9));
}

#[test]
fn a_barge_in_stops_at_the_last_sample_that_played() {
    let mut call = call(Act::at(0).says("story", 9_000), Act::default());
    call.break_off(ms(330));
    call.perform(&Act::at(330).signal(BotInterrupted));
    assert_eq!(timings(&finish(call))[0].get(BargeInStop), Some(329.9));
}

#[test]
fn a_bot_that_outtalks_the_call_has_no_stop() {
    let timing = timed(Act::at(0).says("story", 20_000), Act::default());
    assert_eq!(timing.missing[&BargeInStop], Unmeasured::NeverStopped.to_string());
}

#[test]
fn a_filler_is_no_answer_even_after_the_result() {
    let tool = Act::at(1_400)
        .writes("One moment.")
        .calls("look_up", json!({}))
        .wait(40)
        .ends_call_to("look_up", false);
    let filler = tool
        .wait(50)
        .signal(BotStartedSpeaking)
        .sound("One moment.", 800)
        .signal(BotStoppedSpeaking);
    let timing = timed(Act::default(), filler.wait(190).says("Sunny.", 500));
    assert_eq!((timing.get(VoiceToVoice), timing.get(Answer)), (Some(500.0), Some(1_500.0)));
    assert!(timing.used_tool);
}

#[test]
fn hiss_before_the_voice_is_no_talk_over() {
    for (onset, talk_over) in [(2_800, 1_200.0), (3_500, 0.0)] {
        let mut timeline = finish(call(Act::default(), Act::default()));
        for (at, sound) in [
            (2_100, Sound::Began { first_sample: ms(2_100), arrived: ms(2_100) }),
            (onset + 100, Sound::Voice { onset: ms(onset) }),
            (4_300, Sound::Piece { onset: ms(2_100), end: ms(4_000) }),
            (5_000, Sound::Ended { stalled: ms(0) }),
        ] {
            timeline.push(Entry { at: ms(at), what: Happening::Sound(sound) });
        }
        assert_eq!(timings(&timeline)[0].get(TalkOver), Some(talk_over));
    }
}

#[test]
fn sound_begun_over_the_caller_is_talk_over_and_no_reply() {
    let timing = timed(Act::default(), Act::at(390).says("But", 200).wait(1_190).says("Yes", 500));
    assert_eq!((timing.get(TalkOver), timing.get(VoiceToVoice)), (Some(199.9), Some(800.0)));
}

#[test]
fn stalls_are_summed_over_the_reply() {
    let reply = Act::at(1_500)
        .signal(BotStartedSpeaking)
        .sound("a", 200)
        .wait(120)
        .sound("b", 200)
        .wait(700)
        .sound("c", 200);
    assert_eq!(timed(Act::default(), reply).get(Stall), Some(820.0));
}

#[test]
fn the_greeting_is_apart() {
    assert_eq!(
        greeting(&finish(call(Act::at(240).says("Hello", 500), Act::default()))),
        Some(250.0)
    );
    assert_eq!(greeting(&finish(call(Act::default(), Act::at(1_500).says("Hello", 500)))), None);
}

#[test]
fn only_lateness_that_could_move_a_figure_costs_trust() {
    let slipped = |at, late| {
        let mut call = call(Act::default(), Act::at(1_790).says("Hi", 500));
        call.wait_until(ms(at));
        call.note(Happening::MicFrame { late: ms(late) });
        finish(call)
    };
    let slight = slipped(3_020, 12);
    assert_eq!((clock(&slight).trusted, clock(&slight).error_ms), (true, 12.0));
    let errors = timings(&slight).remove(0).error_bounds;
    assert_eq!(errors.get(&Measure::VoiceToVoice), Some(&12.0));
    assert_eq!(errors.get(&Measure::LeadingSilence), None);

    let clock_with_slip_at = |at| clock(&slipped(at, 30));
    let harmless = clock_with_slip_at(5_000);
    assert_eq!((harmless.trusted, harmless.mic_late_max_ms), (true, Some(30.0)));
    assert_eq!(
        clock_with_slip_at(3_020).cause.as_deref(),
        Some("voxcheck ran 30 ms late while it was timing turn 0")
    );
}

#[test]
fn lateness_before_the_greeting_or_in_a_stall_costs_trust() {
    let stalled = Act::at(1_790).sound("Hi", 500).wait(200).sound("there", 500);
    let mut stalled = call(Act::default(), stalled);
    let in_stall = stalled.now() + ms(2_400);
    stalled.wait_until(in_stall);
    stalled.note(Happening::MicFrame { late: ms(100) });
    assert!(!clock(&finish(stalled)).trusted);

    let mut greeted = FakeCall::new(Conditions::default());
    greeted.perform(&Act::at(300).says("Hello", 500));
    greeted.wait_until(ms(200));
    greeted.note(Happening::MicFrame { late: ms(100) });
    assert!(clock(&finish(greeted)).cause.unwrap().contains("the greeting"));
}
