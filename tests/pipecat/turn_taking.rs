//! The ready turn-taking scenarios, and a bad line.

use super::*;

fn ready(name: &str) -> String {
    support::project_path(&format!("scenarios/{name}.yaml")).display().to_string()
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_bot_must_stop_for_a_barge_in_and_go_on_through_a_backchannel() {
        let _alone = support::real_time();
        let bot = PipecatBot::start(Pipecat::V1_19, &[]);
        let result = run_file(&ready("turn-taking/barge-in"), &bot.url()).expect_exit(0).json();
        // The bot's voice varies, so the caller may begin in the pause after "Once upon a time".
        let (timing, in_a_pause) =
            (&result["timings"][1], "the bot was between words, and made no more sound");
        assert!(
            timing["barge_in_stop_ms"].is_f64()
                || timing["missing"]["barge_in_stop_ms"] == in_a_pause,
            "{result}"
        );
        // This bot stops for any voice, or with its fault for none.
        let backchannel = ready("turn-taking/backchannel");
        expect_failure(&run_file(&backchannel, &bot.url()), "unexpected_event", "bot_interrupted");
        run_file(&backchannel, &bot.url_with_fault("no-interrupt")).expect_exit(0);
    }

    #[test]
    #[ignore = "slow"]
    fn a_bot_is_understood_and_timed_over_a_bad_line() {
        let _alone = support::real_time();
        let bot = PipecatBot::start(Pipecat::V1_19, &[]);
        let run = run_file(&ready("bad-line"), &bot.url());
        let timing = &run.expect_exit(0).json()["timings"][0];
        assert!(timing["voice_to_voice_ms"].is_f64(), "{timing}");
        assert!(timing["word_error_rate"].as_f64().unwrap() <= 0.5, "{timing}");
    }
}
