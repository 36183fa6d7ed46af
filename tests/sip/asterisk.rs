//! A real PBX. `.ci/run --all` fetches it, and runs these.

use std::process::Command;

use super::{command, peers_files};
use crate::support::{
    Peer, Pipecat, PipecatBot, Run, Sandbox, expect_failure, isolated, project_path, real_time,
    tools_dir,
};
use crate::twilio::with_turns;

fn asterisk(files: &Sandbox) -> Peer {
    let mut command = Command::new(project_path("tests/peers/asterisk.sh"));
    let pbx = Peer::start(command.arg("start").arg(tools_dir().join("asterisk")).arg(files.dir()));
    pbx.await_log("Asterisk Ready.");
    pbx
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "needs Asterisk"]
    fn each_transport_and_codec_carries_speech_and_keys() {
        isolated(|| {
            let (_alone, files) = (real_time(), peers_files("0"));
            let pbx = asterisk(&files);
            let call = |url: &str, flags: &str, turns: &str| {
                let sandbox = with_turns(turns);
                let mut command = command(&sandbox, url, &Vec::from_iter(flags.split_whitespace()));
                command.env("SSL_CERT_FILE", files.path("authority.pem"));
                Run::of(command.env("VOXCHECK_SIP_PASSWORD", "test-password"))
            };
            let keys = "[{expect: [{event: response, text_contains: garden}]},
                {dtmf: '1190*#', expect: [event: bot_ended]}]";
            for (url, flags, from) in [
                ("sip:keys@127.0.0.1:22060", "--sip-user tester", "tester"),
                ("sip:keys@127.0.0.1:22060;transport=tcp", "--caller-number tones", "tones"),
                ("sips:keys@127.0.0.1:22061", "--caller-number secure --sip-codec g722", "secure"),
            ] {
                call(url, flags, keys).expect_exit(0);
                pbx.await_log(&format!("KEYS=1190* FROM={from}"));
            }
            let repeated = "[{user: My sister lives in Berlin., expect: [{event: response, text_contains: Berlin}]}]";
            for codecs in ["pcma", "g722", "g722,pcmu"] {
                let flags = format!("--sip-codec {codecs}");
                call("sip:parrot@127.0.0.1:22060", &flags, repeated).expect_exit(0);
            }
        });
    }

    #[test]
    #[ignore = "needs Asterisk"]
    fn refusals_early_media_and_a_transfer_are_told_apart() {
        isolated(|| {
            let (_alone, files) = (real_time(), peers_files("0"));
            let pbx = asterisk(&files);
            let call = |number: &str, check: &str, flags: &[&str]| {
                let (sandbox, url) = (
                    with_turns(&format!("[expect: [{check}]]")),
                    format!("sip:{number}@127.0.0.1:22060"),
                );
                Run::of(command(&sandbox, &url, flags).env("VOXCHECK_SIP_PASSWORD", "wrong"))
            };
            let greeting = "{event: response, text_contains: garden}";
            expect_failure(&call("busy", greeting, &[]), "busy", "486");
            expect_failure(&call("declined", greeting, &[]), "declined", "declined");
            expect_failure(
                &call("ringing", greeting, &["--bot-ready-timeout", "1"]),
                "unanswered",
                "rang",
            );
            expect_failure(
                &call("keys", greeting, &["--sip-user", "tester"]),
                "unauthorized",
                "refused",
            );
            let early = call("early", greeting, &[]).expect_exit(0).json();
            assert!(
                early["ring_ms"].as_f64() > Some(2_000.0) && early["greeting_ms"] == 0.0,
                "{early}"
            );
            call("transfer", "{event: transfer, text_contains: sales}, event: bot_ended", &[])
                .expect_exit(0);
            pbx.await_log("TRANSFER=SUCCESS");
        });
    }
}

mod cpu_profile {
    use super::*;

    #[test]
    #[ignore = "needs Asterisk and the cpu profile"]
    fn a_judged_call_with_a_key_press_and_a_barge_in_passes_and_finds_a_wrong_answer() {
        isolated(|| {
            let (_alone, files, sandbox) = (real_time(), peers_files("0"), Sandbox::new());
            let _pbx = asterisk(&files);
            let call = |faults: &str| {
                let mut bot = PipecatBot::command(Pipecat::V1_19);
                let bot =
                    Peer::start(bot.args(["--phone", "--port", "22100"]).env("BOT_FAULTS", faults));
                bot.await_log("Uvicorn running");
                let mut run = sandbox.command();
                run.arg("run").arg(project_path("scenarios/phone.yaml"));
                Run::of(run.args([
                    "--json",
                    "--profile",
                    "cpu",
                    "--bot-url",
                    "sip:bot@127.0.0.1:22060",
                ]))
            };
            let result = call("").expect_exit(0).json();
            assert!(result["timings"][1]["barge_in_stop_ms"].is_f64(), "{result}");
            expect_failure(&call("wrong-answer"), "judge_no", "not met");
        });
    }
}
