//! What was not seen, or not surely, does not pass.

use super::*;
use crate::outcome::Failure;
use crate::outcome::FailureKind::*;
use crate::timeline::Report;

#[test]
fn a_close_call_decides_nothing_unless_it_is_accepted() {
    for (reply, accepted) in [("Berlin, perhaps.", vec![]), ("Rome, perhaps.", vec![JudgeNo])] {
        let case = case(
            TEXT,
            "[{user: A, expect: [{event: response, eval: says Berlin}]}]",
            [Act::at(10).writes(reply)],
        );
        assert!(
            !case.play().fails(JudgeNoVerdict, "unsure").outcome.turns[0].expectations[0].passed
        );
        let failure = case.play().outcome.failures.remove(0);
        assert_eq!((failure.turn_index, failure.expectation_index), (Some(0), Some(0)));
        assert_eq!(Case { accepts_unsure: true, ..case }.play().kinds(), accepted);
    }
}

#[test]
fn a_budget_that_applied_to_no_turn_does_not_pass() {
    let (plain, with_tool) = (|| Act::at(1_500).says("Hi", 500), || spoken_weather(300));
    let head = format!("{AUDIO}budgets: {{answer_ms: 3000}}\n");
    case(&head, "[{user: A}, {user: B}]", [plain(), with_tool()]).play().passes();
    case(&head, "[{user: A}, {user: B}]", [plain(), plain()])
        .play()
        .fails(NotExercised, "applied to no turn");
    case(AUDIO, "[{user: A, budgets: {answer_ms: 3000}}]", [plain()])
        .play()
        .fails(NotExercised, "called no tool");
}

#[test]
fn words_are_never_checked_on_a_call_that_has_no_transcript() {
    let timed =
        case(AUDIO, "[{user: A, expect: [event: response]}]", [Act::at(1_500).sound("Rome.", 500)]);
    let played = Case { hearing_out: HearingOut::EveryReply, ..timed }.play();
    let edited = scenario(AUDIO, "[{user: A, expect: [{event: response, text_excludes: Rome}]}]");
    let rules = parts(&edited).1.untranscribed_if_possible(&edited);
    assert_eq!(kinds(&assessed(&edited, rules, &played.passes().timeline, false)), [Error]);
}

#[test]
fn a_call_that_we_broke_off_does_not_pass() {
    let case = case(
        TEXT,
        "[{user: A, expect: [{event: response, text_excludes: Rome}]}]",
        [Act::at(10).writes("Hi")],
    );
    let (played, end) = (case.play(), CallEnd::BrokenOff(Failure::new(Error, "", "interrupted")));
    let call = FinishedCall {
        scenario: &case.scenario,
        rules: parts(&case.scenario).1,
        timeline: &played.timeline,
        end,
        simulated: None,
    };
    assert_eq!(
        kinds(&assess(&call, Judging { judge: &WordJudge, accepts_unsure: false })),
        [Error]
    );
}

#[test]
fn a_bot_that_is_down_does_not_pass_for_calling_nothing() {
    let error = || Act::at(1_500).report(Report::Error { text: "llm down".into(), fatal: false });
    let expect = "{event: function_call, absent: true}";
    one_turn(TEXT, expect, error().writes("")).fails(NoContent, "llm down");
    one_turn(TEXT, expect, error().writes("Sorry.")).passes();
    one_turn(AUDIO, expect, error().sound("Sorry.", 500)).passes();
}
