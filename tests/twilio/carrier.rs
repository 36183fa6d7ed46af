//! What a bot gets from voxcheck as its carrier.

use std::fs;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use walkdir::WalkDir;

use super::phone_bot::{PhoneBot, answering};
use super::{call_mock, with_turns};
use crate::support::{ClockBot, Pipecat, project_path, real_time};

#[test]
fn a_call_is_numbered_from_start_to_stop_and_its_parameters_reach_the_bot_alone() {
    let _alone = real_time();
    let (url, bot) = answering(|mut bot| {
        bot.wait_for("dtmf");
        bot.send(bot.tone(801));
        bot.send(bot.mark("said"));
        bot.stay()
    });
    let sandbox = with_turns("[{dtmf: '4#', expect: [event: bot_stopped_speaking]}]");
    sandbox.write("secrets", "\u{feff}# For the desk\r\ntoken = s3cret=\r\nlanguage=de\r\n");
    let flags = "--parameter-file secrets --parameter language=en --out out --debug --settle-ms 0";
    let run = call_mock(&sandbox, &url, &Vec::from_iter(flags.split(' ')));
    run.expect_exit(0);

    let heard = bot.join().unwrap();
    let (media, others): (Vec<_>, Vec<_>) = heard.iter().partition(|it| it["event"] == "media");
    let events = Vec::from_iter(others.iter().map(|it| &it["event"]));
    assert_eq!(events, ["connected", "start", "dtmf", "dtmf", "mark", "stop"]);
    assert_eq!([&heard[1], &heard[heard.len() - 1]], [others[1], others[5]]);
    assert_eq!([&others[2]["dtmf"]["digit"], &others[3]["dtmf"]["digit"]], ["4", "#"]);
    for (number, message) in heard.iter().enumerate().skip(1) {
        assert_eq!(message["sequenceNumber"], number.to_string());
    }
    assert!(media.len() >= 50, "the line is open though the caller never speaks");
    for (index, message) in media.iter().enumerate() {
        let (chunk, timestamp) = ((index + 1).to_string(), (20 * index).to_string());
        let silence = BASE64_STANDARD.encode([0xff; 160]);
        let frame =
            json!({"track": "inbound", "chunk": chunk, "timestamp": timestamp, "payload": silence});
        assert_eq!(message["media"], frame);
    }

    let parameters = &heard[1]["start"]["customParameters"];
    assert_eq!(*parameters, json!({"token": "s3cret=", "language": "en"}));
    let files = WalkDir::new(sandbox.path("out")).into_iter();
    let saved = Vec::from_iter(files.flat_map(|file| fs::read(file.unwrap().path())));
    let written = format!("{run}{}", String::from_utf8_lossy(&saved.concat()));
    assert!(written.contains("bot_stopped_speaking") && !written.contains("s3cret"));

    let replayed = sandbox.voxcheck(["replay", "out", "--json"]).expect_exit(0).json();
    assert_eq!(replayed["events_seen"], run.json()["events_seen"]);
    let edited = sandbox.read("s.yaml").replace("bot_stopped_speaking", "llm_started");
    sandbox.write("s.yaml", edited);
    let refused = sandbox.voxcheck(["replay", "out", "--scenario", "s.yaml"]);
    refused.expect_exit(3).expect_output("cannot carry `llm_started`");
}

#[test]
fn a_mark_comes_back_once_its_audio_has_played_or_been_cleared() {
    let _alone = real_time();
    let (url, bot) = answering(|mut bot| {
        let (second, minute) = (bot.tone(8_000), bot.tone(480_000));
        let start = Instant::now();
        for message in [bot.mark("idle"), second, bot.mark("played"), minute, bot.mark("cleared")] {
            bot.send(message);
        }
        let next = |bot: &mut PhoneBot| {
            (bot.wait_for("mark").unwrap()["mark"]["name"].clone(), start.elapsed())
        };
        let (idle, played) = (next(&mut bot), next(&mut bot));
        bot.send(bot.clear());
        let cleared = next(&mut bot);
        bot.stay();
        [idle, played, cleared]
    });
    // Unless the speaker is emptied, the sound goes on for a minute.
    let expect = "[event: bot_interrupted, {event: bot_stopped_speaking, within_ms: 10000}]";
    call_mock(&with_turns(&format!("[expect: {expect}]")), &url, &[]).expect_exit(0);
    let echoes = bot.join().unwrap();
    assert_eq!(echoes.clone().map(|echo| echo.0), ["idle", "played", "cleared"]);
    let [idle, played, _] = echoes.map(|echo| echo.1);
    assert!(idle < Duration::from_secs(1), "{idle:?}");
    assert!((1_000..1_500).contains(&played.as_millis()), "{played:?}");
}

#[test]
fn a_goodbye_is_lost_unless_the_bot_waits_for_its_mark() {
    let _alone = real_time();
    let goodbye = |waits: bool| {
        let (url, _) = answering(move |mut bot| {
            bot.send(bot.tone(24_000));
            bot.send(bot.mark("said"));
            if waits {
                bot.wait_for("mark");
            }
            bot.hang_up();
        });
        let sandbox = with_turns("[expect: [event: bot_ended]]");
        let result = call_mock(&sandbox, &url, &["--out", "out"]).expect_exit(0).json();
        let wav = hound::WavReader::open(sandbox.path("out/calls/s/call.wav")).unwrap();
        (wav.duration() / wav.spec().sample_rate, result["bot_errors"].to_string())
    };
    let (seconds, errors) = goodbye(true);
    assert!(seconds >= 3 && errors == "[]", "{seconds} s, {errors}");
    let (seconds, errors) = goodbye(false);
    assert!(seconds < 2 && errors.contains("still to play"), "{seconds} s, {errors}");
}

#[test]
fn a_manifests_entry_names_its_wire_and_the_flag_serves_the_rest() {
    let _alone = real_time();
    let sandbox = with_turns("[expect: [{event: bot_started_speaking, within_ms: 5000}]]");
    let clock_bot = project_path("tests/bots/clock/clock_bot.py");
    sandbox.write("eval", "exec \"$@\"");
    sandbox.write("phone", "exec \"$@\" --twilio");
    let entry = |bot, wire| json!({"bot": bot, "wire": wire, "scenarios": ["s.yaml"]});
    let manifest = json!({
        "spawn": format!("sh {{bot}} {{python}} {clock_bot:?} --log {{port}}.log --port {{port}}"),
        "python": Pipecat::V1_19.python(),
        "suite": [entry("eval", Some("eval")), entry("phone", None)],
    });
    sandbox.write("m.yaml", manifest.to_string());
    let run = sandbox.voxcheck(["suite", "m.yaml", "--wire", "twilio", "--json"]);
    assert_eq!(run.expect_exit(0).json_lines().len(), 2);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_bench_times_calls_over_a_bad_line_and_keeps_the_wires_apart() {
        let _alone = real_time();
        let bot = ClockBot::start(&["--no-greeting", "--delay-ms", "400", "--threshold", "1000"]);
        let line = "line: {preset: phone, noise: {kind: pink, snr_db: 40}}";
        let sandbox = with_turns(&format!("[{{user: Hello., expect: [event: response]}}]\n{line}"));
        let bench = |options, flags: &str| {
            let url = bot.url_with("", options);
            let words = format!("bench s.yaml -n 5 -c 5 --warmup 0 --json --bot-url {url} {flags}");
            sandbox.voxcheck(words.split(' '))
        };
        let summary = bench("twilio=1", "--wire twilio --out phone").expect_exit(0).json();
        assert_eq!([&summary["answered"], &summary["voice_to_voice_ms"]["count"]], [5, 5]);
        bench("", "--baseline phone").expect_exit(2).expect_output("wire was");
    }
}
