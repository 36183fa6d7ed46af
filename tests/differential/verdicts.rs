//! Each scenario and fault gets the same verdict from both tools, but for the listed differences.

use std::collections::HashMap;

use super::scenario;
use crate::support::{self, Pipecat, PipecatBot, Run, Sandbox};

use Expected::{Both, Differ};

const HEALTHY: &str = "";
const PASSED: &str = "passed";

/// A verdict is `passed`, or each failure's turn, event and kind.
enum Expected {
    Both(&'static str),
    Differ { pipecat: &'static str, ours: &'static str },
}

/// A fault, and scenarios to run under it in one start of each tool.
type Batch = (&'static str, &'static [(&'static str, Expected)]);

const TEXT: &[Batch] = &[
    (
        HEALTHY,
        &[
            ("capital", Both(PASSED)),
            ("llm_events", Both(PASSED)),
            ("pattern", Both(PASSED)),
            ("excludes", Both(PASSED)),
            ("weather", Both(PASSED)),
            ("booking", Both(PASSED)),
            ("keypad", Both(PASSED)),
            ("metrics", Both(PASSED)),
            ("no_call_made", Both(PASSED)),
            ("letter_case", Both("turn 1 llm_response text_mismatch")),
            ("other_arguments", Both("turn 1 function_call function_args_mismatch")),
            ("other_function", Both("turn 1 function_call missing_function_call")),
            ("no_call_wanted", Both("turn 1 function_call unexpected_event")),
            ("event_never_sent", Both("turn 1 server_message timeout")),
            ("turn_after_hang_up", Both("turn 1 function_call bot_ended")),
            ("stops_at_failure", Both("turn 1 llm_response text_mismatch")),
            (
                "goes_on_after_failure",
                Both("turn 1 llm_response text_mismatch; turn 2 llm_response text_mismatch"),
            ),
            // Pipecat reads the filler alone, and we read the answer after the tool call too.
            (
                "excludes_after_filler",
                Differ { pipecat: PASSED, ours: "turn 1 llm_response text_present" },
            ),
        ],
    ),
    (
        "wrong-answer",
        &[
            ("capital", Both("turn 1 llm_response text_mismatch")),
            ("pattern", Both("turn 1 llm_response text_unmatched")),
            ("excludes", Both("turn 1 llm_response text_present")),
            ("weather", Both("turn 1 llm_response text_mismatch")),
            ("booking", Both("turn 1 llm_response text_mismatch")),
        ],
    ),
    ("slow", &[("capital", Both("turn 1 llm_response timeout")), ("in_time", Both(PASSED))]),
    (
        "no-tool",
        &[
            (
                "weather",
                Both("turn 1 function_call missing_function_call; turn 1 llm_response timeout"),
            ),
            ("no_call_wanted", Both(PASSED)),
        ],
    ),
];

const AUDIO: &[Batch] = &[
    (
        HEALTHY,
        &[
            ("spoken_capital", Both(PASSED)),
            // Whisper writes "42", and we compare a transcript by value.
            ("number_in_words", Differ { pipecat: "turn 1 response text_mismatch", ours: PASSED }),
        ],
    ),
    (
        "mute",
        &[
            ("heard_speech", Both("turn 0 response timeout")),
            // The bot reports words that it never made a sound of.
            ("reported_speech", Differ { pipecat: PASSED, ours: "turn 0 tts_response no_content" }),
        ],
    ),
];

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn audio_verdicts_agree() {
        let _alone = support::real_time();
        compare(AUDIO, &verdicts(AUDIO, pipecat_verdicts), &verdicts(AUDIO, our_verdicts));
    }

    #[test]
    #[ignore = "slow"]
    fn text_verdicts_agree() {
        let _alone = support::real_time();
        // The calls are mostly waiting, so the tools run side by side, each with a bot of its own.
        let (pipecat, ours) = std::thread::scope(|scope| {
            let pipecat = scope.spawn(|| verdicts(TEXT, pipecat_verdicts));
            let ours = verdicts(TEXT, our_verdicts);
            (pipecat.join().expect("Pipecat's harness ran"), ours)
        });
        compare(TEXT, &pipecat, &ours);
    }
}

/// Verdicts by the name of the scenario's file.
type Verdicts = HashMap<String, String>;

/// Runs the batches at once, against one bot.
fn verdicts(batches: &[Batch], tool: fn(&str, &[&str]) -> Verdicts) -> Vec<Verdicts> {
    let bot = PipecatBot::start_with(Pipecat::V1_19, |command| command.env("BOT_SLOW_MS", "6000"));
    // A bot stalls on its first call, which would cost the calls beside it their deadlines.
    our_verdicts(&bot.url(), &["llm_events"]);
    let run = |(fault, cases): &Batch| {
        let names: Vec<_> = cases.iter().map(|(name, _)| *name).collect();
        tool(&bot.url_with_fault(fault), &names)
    };
    std::thread::scope(|scope| {
        let running = Vec::from_iter(batches.iter().map(|batch| scope.spawn(|| run(batch))));
        running.into_iter().map(|batch| batch.join().expect("the tool ran")).collect()
    })
}

fn compare(batches: &[Batch], pipecat: &[Verdicts], ours: &[Verdicts]) {
    let mut wrong = Vec::new();
    for (place, (fault, cases)) in batches.iter().enumerate() {
        for (name, expected) in *cases {
            let expected = match *expected {
                Both(verdict) => (verdict, verdict),
                Differ { pipecat, ours } => (pipecat, ours),
            };
            let got = (pipecat[place][*name].as_str(), ours[place][*name].as_str());
            if got != expected {
                wrong.push(format!("{name} with fault {fault:?}: {got:?}, not {expected:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "verdicts as (Pipecat's, ours):\n{}", wrong.join("\n"));
}

fn our_verdicts(url: &str, names: &[&str]) -> Verdicts {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command();
    let run = Run::of(
        command
            .args(["run", "--json", "--connect-timeout", "60", "--bot-url", url])
            .args(names.iter().map(|name| scenario(name))),
    );
    let records = run.json_lines();
    assert_eq!(records.len(), names.len(), "{run}");
    let text = |value: &serde_json::Value| value.as_str().expect("text").to_owned();
    let verdict = |record: &serde_json::Value| {
        let failures = record["failures"].as_array().expect("a list").iter();
        let failures: Vec<_> = failures
            .map(|one| {
                format!(
                    "turn {} {} {}",
                    one["turn_index"],
                    text(&one["event_name"]),
                    text(&one["kind"])
                )
            })
            .collect();
        let verdict = if record["passed"] == true { PASSED.into() } else { failures.join("; ") };
        (file_of(&text(&record["scenario"])), verdict)
    };
    records.iter().map(verdict).collect()
}

/// `pipecat eval run` writes no records, so its verdicts are read from what it prints: a line
/// `✓ URL NAME` for a pass, or `✗ URL NAME` and then `• turn N EVENT KIND — why` for each failure.
fn pipecat_verdicts(url: &str, names: &[&str]) -> Verdicts {
    let run =
        Run::of(Pipecat::V1_19.eval_command(url).args(names.iter().map(|name| scenario(name))));
    let mut verdicts = HashMap::<_, Vec<_>>::new();
    let mut current = String::new();
    for line in run.stdout.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["✓", _, name, ..] => verdicts.entry(file_of(name)).or_default().push(PASSED.into()),
            ["✗", _, name, ..] => current = file_of(name),
            ["•", ref words @ ..] => {
                let words: Vec<_> = words.iter().copied().take_while(|&word| word != "—").collect();
                verdicts.entry(current.clone()).or_default().push(words.join(" "));
            }
            _ => {}
        }
    }
    assert_eq!(verdicts.len(), names.len(), "{run}");
    verdicts.into_iter().map(|(name, parts)| (name, parts.join("; "))).collect()
}

fn file_of(scenario: &str) -> String {
    scenario.split('/').next().unwrap_or(scenario).to_owned()
}
