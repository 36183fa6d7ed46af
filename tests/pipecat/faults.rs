//! Each fault that the bot can be given fails a scenario, for the right reason.

use super::*;

#[test]
fn each_planted_fault_fails_for_its_own_reason() {
    let _alone = support::real_time();
    let bot = PipecatBot::start(Pipecat::V1_19, &[]);
    let cases = [
        ("wrong-answer", "capital_text", "text_mismatch", "Sydney"),
        ("slow", "capital_text", "timeout", "within 2000 ms"),
        ("no-tool", "booking_text", "missing_function_call", "book_table"),
        ("no-interrupt", "barge_in_audio", "timeout", "bot_interrupted"),
        ("mute", "capital_audio", "timeout", "no audible audio"),
    ];
    for (fault, scenario, kind, words) in cases {
        let run = run_file(&PipecatBot::scenario(scenario), &bot.url_with_fault(fault));
        expect_failure(&run, kind, words);
    }
}
