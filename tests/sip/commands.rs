//! The commands beside `run`, against the clock bot's SIP phone.

use std::process::Command;

use serde_json::json;

use super::far_end::ringing;
use super::{HEARS_TONE, command};
use crate::daemon::process::{COLD, Daemon, SOCKET};
use crate::support::{Peer, Pipecat, Run, expect_failure, isolated, project_path, real_time};
use crate::twilio::with_turns;

const ASKS: &str = "[{user: Hello there., expect: [event: bot_started_speaking]}]";
const CLOCK_BOT: &str = "tests/bots/clock/sip_bot.py";

#[test]
fn a_bench_is_within_3_ms_of_the_truth_at_the_median() {
    isolated(|| {
        let (_alone, sandbox) = (real_time(), with_turns(ASKS));
        let mut bot = Command::new(Pipecat::V1_19.python());
        let _bot =
            Peer::start(bot.arg(project_path(CLOCK_BOT)).arg("--log").arg(sandbox.path("truth")));
        // The warm-up's call waits for the bot to start.
        let bench = "bench s.yaml --json -n 5 -c 5 --settle-ms 0 --out out --connect-timeout 60 \
                     --bot-url sip:bot@127.0.0.1:5070;delay_ms=500;continuous=1";
        let summary = sandbox.voxcheck(bench.split(' ')).expect_exit(0).json();
        assert_eq!(summary["ring_ms"]["count"], 5);
        let mut results = sandbox.read_json_lines("out/results.jsonl");
        results.sort_by_key(|result| result["attempt"].as_u64());
        let mut truth = sandbox.read_json_lines("truth");
        truth.retain(|line| line["event"] == "turn" && line["call"] != 0);
        truth.sort_by_key(|line| line["call"].as_u64());
        let errors = results.iter().zip(&truth).map(|(result, truth)| {
            let figure = result["timings"][0]["voice_to_voice_ms"].as_f64().unwrap();
            figure - truth["gap_live_mic_ms"].as_f64().unwrap()
        });
        let errors = Vec::from_iter(errors);
        assert!(errors.iter().filter(|error| error.abs() <= 3.0).count() >= 3, "{errors:?}");
    });
}

#[test]
fn a_password_file_reaches_the_bot_through_the_daemon_and_is_kept_nowhere() {
    isolated(|| {
        let sandbox = with_turns(HEARS_TONE);
        let daemon = Daemon::start(&sandbox, COLD);
        let (url, far) = ringing(|far| {
            let challenge = "401 Unauthorized\r\nWWW-Authenticate: Digest realm=\"r\", nonce=\"n\"";
            far.respond(&far.invite, challenge, "");
            let again = far.wait_for("INVITE");
            far.respond(&again, "486 Busy Here", "");
            again
        });
        let password = sandbox.write("password", "\u{feff}s3cret\r\n");
        let flags = [
            "--any-sound",
            "--daemon",
            SOCKET,
            "--sip-user",
            "ann",
            "--sip-password-file",
            "password",
        ];
        expect_failure(&Run::of(&mut command(&sandbox, &url, &flags)), "busy", "486");
        let md5 = |text: String| {
            String::from_iter(
                <md5::Md5 as md5::Digest>::digest(text).iter().map(|it| format!("{it:02x}")),
            )
        };
        let digest =
            md5(format!("{}:n:{}", md5("ann:r:s3cret".into()), md5(format!("INVITE:{url}"))));
        assert!(far.join().unwrap().contains(&digest));
        drop(daemon);
        std::fs::remove_file(password).unwrap();
        for file in walkdir::WalkDir::new(sandbox.dir()) {
            let bytes = std::fs::read(file.unwrap().path()).unwrap_or_default();
            assert!(!String::from_utf8_lossy(&bytes).contains("s3cret"));
        }
    });
}

#[test]
fn what_cannot_be_dialled_is_refused_before_any_call() {
    isolated(|| {
        let sandbox = with_turns(HEARS_TONE);
        sandbox.write("two-lines", "s3cret\nmore\n");
        for (flags, words) in [
            ("sip:bot@127.0.0.1 --wire twilio", "--wire sip"),
            ("ws://127.0.0.1:9/ws --wire sip", "sip:bot@"),
            ("sip:bot:s3cret@127.0.0.1", "VOXCHECK_SIP_PASSWORD"),
            ("sip:bot@127.0.0.1 --sip-user ann", "VOXCHECK_SIP_PASSWORD"),
            ("sip:bot@127.0.0.1 --sip-user ann --sip-password-file two-lines", "one line"),
            ("sip:bot@127.0.0.1 --header From:s3cret", "--caller-number"),
            ("sip:bot@127.0.0.1 --sip-ports 9-8", "--sip-ports"),
            ("sip:bot@127.0.0.1 --sip-bind 0.0.0.0", "one address"),
            ("sip:bot@127.0.0.1 --allow-stream-host a", "no effect"),
            ("ws://127.0.0.1:9/ws --sip-codec PCMA", "no effect"),
            ("tcp://127.0.0.1:9 --wire audiosocket --parameter uuid=s3cret", "32 hex digits"),
        ] {
            let run = sandbox.voxcheck(format!("run s.yaml --bot-url {flags}").split(' '));
            assert!(!run.expect_exit(2).expect_output(words).stderr.contains("s3cret"), "{run}");
        }
        let transfer = with_turns("[expect: [{event: transfer, absent: true}]]");
        transfer.voxcheck(["check", "s.yaml"]).expect_exit(0);
        let on_eval = transfer.voxcheck(["run", "s.yaml", "--bot-url", "ws://127.0.0.1:9/ws"]);
        on_eval.expect_exit(2).expect_output("cannot carry `transfer`");
    });
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_suite_spawns_a_sip_bot_and_calls_it_over_a_bad_line() {
        isolated(|| {
            let _alone = real_time();
            let sandbox = with_turns(&format!("{ASKS}\nline: {{preset: phone, jitter_ms: 20}}"));
            let entry =
                json!({"bot": project_path(CLOCK_BOT), "wire": "sip", "scenarios": ["s.yaml"]});
            sandbox.write(
                "m.yaml",
                json!({"python": Pipecat::V1_19.python(), "suite": [entry]}).to_string(),
            );
            let result = sandbox.voxcheck(["suite", "m.yaml", "--json"]).expect_exit(0).json();
            assert!(result["timings"][0]["voice_to_voice_ms"].is_f64(), "{result}");
        });
    }
}
