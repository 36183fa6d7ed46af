//! What a check or a budget comes to when voxcheck itself was held up.

use super::*;
use crate::outcome::FailureKind::*;

#[test]
fn a_pause_of_ours_decides_nothing_against_the_bot_and_hides_nothing_of_it() {
    let paused = || Act::at(500).pauses_caller(3_000).wait(500);
    let played = one_turn(TEXT, "{event: response, within_ms: 2000}", paused().writes("Hi"));
    assert!(!played.fails(Error, "paused for 3000 ms").outcome.clock.trusted);
    one_turn(TEXT, "{event: response, within_ms: 4000}", paused().writes("Hi")).passes();
    one_turn(TEXT, "{event: response, within_ms: 4000}", paused()).fails(Timeout, "");
    one_turn(TEXT, "{event: response, within_ms: 400}", paused()).fails(Timeout, "");
    one_turn(TEXT, "{event: response, absent: true, within_ms: 4000}", paused()).passes();
    let expect = "{event: response, text_excludes: Rome, within_ms: 2000}";
    let unread = Act::at(10).writes("Hi").pauses_caller(3_000).wait(3_050).writes("Rome");
    one_turn(TEXT, expect, unread).fails(TextPresent, "Rome");
    let budgeted = |delay| {
        case(
            AUDIO,
            "[{user: A, budgets: {voice_to_voice_ms: 900}}]",
            [paused().wait(delay).says("Hi", 500)],
        )
        .play()
    };
    budgeted(500).fails(Error, "paused for 3000 ms");
    budgeted(4_500).fails(OverBudget, "was 4510");
}

#[test]
fn a_late_microphone_leaves_a_budget_undecided_only_if_it_could_have_turned_it() {
    let turns = "[{user: A, budgets: {voice_to_voice_ms: 900}}]";
    let play = |reply| case(AUDIO, turns, [reply]).play();
    let late_by = |late, reply_at: u64| {
        play(Act::at(1_400).delays_microphone(late).wait(reply_at - 1_400).says("Hi", 500))
    };
    late_by(50, 1_870).passes();
    late_by(50, 1_920).fails(Error, "was 930, over its budget of 900, but voxcheck was paused");
    late_by(10, 1_920).fails(OverBudget, "was 930");
    late_by(50, 1_990).fails(OverBudget, "was 1000");
    // The reply may have come at any time in this hold-up, which a frame shows only in part.
    let at_arrival =
        || Act::at(1_920).announces("Hi", |act| act.delays_microphone(30).sound("Hi", 500));
    play(at_arrival()).fails(Error, "was 930, over its budget of 900, but");
    let smooth = |reply| case(AUDIO, "[{user: A, budgets: {stall_ms: 20}}]", [reply]).play();
    smooth(at_arrival()).fails(Error, "within its budget of 20, but");
    smooth(Act::at(1_400).delays_microphone(30).wait(530).says("Hi", 500)).passes();
    let afterwards = Act::at(1_920).says("Hi", 500).delays_microphone(50);
    assert!(play(afterwards).fails(OverBudget, "was 930").outcome.clock.trusted);
}
