//! One manifest through both tools' `suite`: the same flags, files and result fields.

use std::process::Command;

use serde_json::{Value, json};

use super::scenario;
use crate::support::{self, Pipecat, PipecatBot, Run, Sandbox};

/// Fields whose values are times or prose. Only their types must agree.
const FREE: [&str; 2] = ["duration_ms", "reason"];
/// Lists whose length turns on timing.
const TIMED: [&str; 2] = ["bot_metrics", "events_seen"];

/// `ours` has all that `theirs` has, and may have more fields.
fn assert_holds(field: &str, ours: &Value, theirs: &Value) {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) => {
            for (key, value) in theirs {
                let own = ours.get(key).unwrap_or_else(|| panic!("no {key} in {ours:?}"));
                assert_holds(key, own, value);
            }
        }
        (Value::Array(ours), Value::Array(theirs)) if TIMED.contains(&field) => {
            for item in theirs {
                let keys = item.as_object().unwrap().keys();
                let alike = |own: &Value| {
                    own["type"] == item["type"] && keys.clone().all(|key| own.get(key).is_some())
                };
                assert!(ours.iter().any(alike), "{field} has nothing like {item} in {ours:?}");
            }
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            assert_eq!(ours.len(), theirs.len(), "{field}: {ours:?} against {theirs:?}");
            ours.iter().zip(theirs).for_each(|(ours, theirs)| assert_holds(field, ours, theirs));
        }
        _ if FREE.contains(&field) => {
            assert_eq!(
                (ours.is_u64(), ours.is_string()),
                (theirs.is_u64(), theirs.is_string()),
                "{field}"
            );
        }
        _ => assert_eq!(ours, theirs, "{field}"),
    }
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn our_record_holds_all_of_pipecats() {
        let _alone = support::real_time();
        let (theirs, ours) = (Sandbox::new(), Sandbox::new());
        let manifest = json!({
            "concurrency": 1,
            "spawn": "{python} {bot} -t eval --port {port}",
            "bots_dir": PipecatBot::script().parent(),
            "suite": [{
                "bot": "bot.py",
                "name": "blue/garden",
                "scenarios": [scenario("weather"), scenario("stops_at_failure")],
            }],
        });
        let python = Pipecat::V1_19.python();
        let suite = |sandbox: &Sandbox, mut command: Command| {
            sandbox.write("manifest.yaml", format!("{manifest:#}"));
            command.args(["suite", "manifest.yaml", "-n", "same", "--python"]).arg(&python);
            Run::of(command.args(["--base-port", &support::free_port().to_string()]))
                .expect_exit(1);
            sandbox.read_json_lines("eval-runs/same/results.jsonl")
        };
        let mut pipecat = Command::new(python.with_file_name("pipecat"));
        pipecat
            .arg("eval")
            .current_dir(theirs.dir())
            .env("BOT_MODELS", support::tools_dir().join("bot-models"));
        let (their_records, our_records) = (suite(&theirs, pipecat), suite(&ours, ours.command()));

        assert_eq!((their_records.len(), our_records.len()), (2, 2));
        for (their_record, our_record) in their_records.iter().zip(&our_records) {
            assert_holds("", our_record, their_record);
            assert_eq!(
                our_record.get("events_seen").is_some(),
                their_record.get("events_seen").is_some()
            );
            for path in their_record["artifacts"].as_object().unwrap().values() {
                assert!(ours.path(path.as_str().unwrap()).is_file(), "{path}");
            }
        }
    }
}
