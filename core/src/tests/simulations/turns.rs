//! When the caller speaks, and what it has heard by then.

use serde_json::json;

use super::*;

#[test]
fn a_line_is_written_while_the_bot_settles_and_said_once_it_has() {
    let held = asking("", writes("Berlin.")).hold();
    assert_eq!(held.starts(), [1_110, 2_220]);
    assert_eq!(held.simulated.caller_pauses_ms, [1_000.0, 1_000.0]);
    assert_eq!(held.drafts[1], [bot("Hello."), caller("Which city?"), bot("Berlin.")]);
}

#[test]
fn a_slow_line_is_the_callers_wait_and_no_silence_of_the_bots() {
    let held = Case { thinking: ms(5_000), ..asking("max_silence_s: 2", writes("Berlin.")) }.hold();
    assert_eq!(held.starts(), [5_110, 10_220]);
    assert_eq!(held.timeline.sends[0].wait(), ms(4_000));
    assert_eq!(held.kinds(), []);
}

#[test]
fn a_slow_transcript_is_waited_for_and_is_no_silence_either() {
    let conditions = Conditions { transcription: ms(9_000), ..Conditions::default() };
    let keys = format!("{AUDIO}max_silence_s: 2");
    let held = Case { conditions, ..asking(&keys, Act::at(1_500).says("Berlin.", 500)) }.hold();
    assert_eq!(held.drafts[1].last(), Some(&bot("Berlin.")));
    assert_eq!(held.kinds(), []);
}

#[test]
fn a_filler_is_not_answered_and_the_tool_call_is_not_heard() {
    let filler = writes("One moment.").calls("look_up", json!({"secret": 1}));
    let reply = filler.wait(20_000).ends_call_to("look_up", false).writes("Berlin.");
    let held = asking("", reply).hold();
    assert_eq!(held.starts(), [1_110, 22_230]);
    assert_eq!(held.drafts[1], [bot("Hello."), caller("Which city?"), bot("One moment. Berlin.")]);
    assert_eq!(held.read_ahead[0].last(), Some(&bot("One moment.")));
}

#[test]
fn a_bot_that_goes_on_within_the_settling_time_has_the_draft_dropped() {
    let held = asking("", writes("A joke.").wait(800).writes("Berlin.")).hold();
    let answered: Vec<_> = held.drafts[1..].iter().map(|heard| heard.last().unwrap()).collect();
    assert_eq!(answered, [&bot("A joke."), &bot("A joke. Berlin.")]);
    assert_eq!(held.starts(), [1_110, 3_030]);
}

#[test]
fn a_bot_that_begins_again_is_not_talked_over_by_a_slow_caller() {
    let reply = Act::at(1_500).says("Well.", 500).wait(1_500).says("Berlin.", 4_000);
    let held = Case { thinking: ms(2_000), ..asking(AUDIO, reply) }.hold();
    assert!(held.timeline.sends[1].start() > held.timeline.speech.stretches[2].end);
    assert_eq!(held.drafts.last().unwrap().last(), Some(&bot("Well. Berlin.")));
}

#[test]
fn a_tool_that_will_bring_no_more_words_holds_the_caller_for_five_seconds() {
    let unworded = writes("Berlin.").calls("log", json!({})).ends_call_to("log", false);
    let in_background = writes("Berlin. Anything else?").calls("log", json!({}));
    for reply in [unworded, in_background] {
        assert_eq!(asking("", reply).hold().starts(), [1_110, 6_220]);
    }
}

#[test]
fn speech_begins_with_its_first_part_and_goes_on_as_one_turn() {
    let turns = [("First.|Second.#", Act::at(2_500).says("Berlin.", 500))];
    let held = Case { thinking: ms(1_050), ..case(AUDIO, turns) }.hold();
    // The greeting is heard out 100 ms after its last sample.
    assert_eq!((held.starts(), held.said()), (vec![1_760], vec!["First. Second."]));
    assert_eq!(held.simulated.ended_by, crate::outcome::Ending::EndCall);
}

#[test]
fn a_part_that_comes_too_late_is_dropped_and_later_turns_wait_until_they_are_whole() {
    let reply = || Act::at(2_500).says("Berlin.", 500);
    let turns = [("First.|Too late.#", reply()), ("Third.|Goodbye.#", reply())];
    let held = Case { thinking: ms(1_200), ..case(AUDIO, turns) }.hold();
    assert_eq!(held.said(), ["First.", "Third. Goodbye."]);
}
