//! Recordings that are put together from the caller's own voice.

use std::fs;

use hound::{SampleFormat, WavReader, WavSpec, WavWriter};
use serde_json::{Value, json};

use super::voxcheck;
use crate::support::Sandbox;

const TIMING: &str = "name: calls\nbudgets: {voice_to_voice_ms: 1500}";
const AUDIBLE: i16 = 600;

struct Studio {
    sandbox: Sandbox,
    rate: u32,
    question: Vec<i16>,
    answer: Vec<i16>,
}

impl Studio {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("timing.yaml", TIMING);
        let say = |words: &str| {
            sandbox.voxcheck(["say", words, "-o", "said.wav"]).expect_exit(0);
            let mut file = WavReader::open(sandbox.path("said.wav")).unwrap();
            let samples = Vec::from_iter(file.samples::<i16>().map(Result::unwrap));
            fs::remove_file(sandbox.path("said.wav")).unwrap();
            let first = samples.iter().position(|it| it.abs() > AUDIBLE).unwrap();
            let last = samples.iter().rposition(|it| it.abs() > AUDIBLE).unwrap();
            (file.spec().sample_rate, samples[first..=last].to_vec())
        };
        let (rate, question) = say("What is the capital of Germany?");
        let answer = say("Good morning, that would be Berlin.").1;
        Self { sandbox, rate, question, answer }
    }

    /// The caller's channel and the bot's.
    fn sides(&self, gap_ms: usize) -> [Vec<i16>; 2] {
        let quiet = |ms: usize| vec![0; ms * self.rate as usize / 1000];
        let (unasked, unanswered) = (vec![0; self.question.len()], vec![0; self.answer.len()]);
        [[&self.question, &unanswered], [&unasked, &self.answer]].map(|[first, second]| {
            [&quiet(500)[..], first, &quiet(gap_ms), second, &quiet(1500)].concat()
        })
    }

    fn save(&self, name: &str, channels: &[Vec<i16>]) {
        let spec = WavSpec {
            channels: channels.len() as u16,
            sample_rate: self.rate,
            bits_per_sample: 16,
            sample_format: SampleFormat::Int,
        };
        let mut file = WavWriter::create(self.sandbox.write(name, ""), spec).unwrap();
        for frame in 0..channels[0].len() {
            channels.iter().for_each(|channel| file.write_sample(channel[frame]).unwrap());
        }
    }
}

fn gap(record: &Value) -> f64 {
    record["timings"][0]["voice_to_voice_ms"].as_f64().unwrap_or_else(|| panic!("{record}"))
}

#[test]
fn a_folder_is_scored_past_a_bad_file_and_each_other_command_reads_the_result() {
    let studio = Studio::new();
    let voxcheck = |words| voxcheck(&studio.sandbox, words);
    studio.save("calls/a.wav", &studio.sides(700));
    studio.sandbox.write("calls/b.wav", "no audio");
    let [caller, bot] = studio.sides(2000);
    studio.save("calls/c-in.wav", &[caller]);
    studio.save("calls/c-out.WAV", &[bot]);

    let scored = voxcheck("score timing.yaml calls --bot-channel 2 -c 1 --out out");
    scored.expect_exit(1).expect_output("voice_to_voice_ms");
    let records = studio.sandbox.read_json_lines("out/results.jsonl");
    let statuses =
        |records: &[Value]| Value::from_iter(records.iter().map(|it| it["status"].clone()));
    assert_eq!(statuses(&records), json!(["passed", "error", "failed"]), "{scored}");
    for (record, truth) in [(&records[0], 700.0), (&records[2], 2000.0)] {
        assert!((gap(record) - truth).abs() < 30.0, "{} for {truth}", gap(record));
    }
    assert_eq!(statuses(&voxcheck("replay out --json").json_lines()), statuses(&records));
    voxcheck("report out").expect_exit(0);
    voxcheck("score timing.yaml out --bot-channel 2 --out out --overwrite").expect_exit(2);
    let shard = voxcheck("score timing.yaml calls --bot-channel 2 --shard 1/3 --json");
    assert_eq!(gap(&shard.expect_exit(0).json()), gap(&records[0]));

    // An interrupted run leaves no summary.
    fs::remove_file(studio.sandbox.path("out/summary.json")).unwrap();
    let resumed = voxcheck("score timing.yaml calls --bot-channel 2 -c 1 --out out");
    resumed.expect_exit(1).expect_output("going on from where");
    assert_eq!(statuses(&studio.sandbox.read_json_lines("out/results.jsonl")), statuses(&records));
}

#[test]
fn words_are_checked_on_the_bots_side_which_is_never_guessed() {
    let studio = Studio::new();
    let voxcheck = |words| voxcheck(&studio.sandbox, words);
    studio.save("call.wav", &studio.sides(700));
    studio.save("mixed.wav", &studio.sides(700)[..1]);
    voxcheck("score timing.yaml call.wav").expect_exit(2).expect_output("--bot-channel");
    voxcheck("score timing.yaml mixed.wav --bot-channel 1")
        .expect_exit(2)
        .expect_output("one channel");

    for (check, code) in [
        ("text_contains: Berlin, text_excludes: Germany", 0),
        ("text_contains: Germany", 1),
        ("text_excludes: Berlin", 1),
    ] {
        studio.sandbox.write("words.yaml", format!("name: w\nmetrics: [{{name: said, {check}}}]"));
        voxcheck("score words.yaml call.wav --bot-channel 2").expect_exit(code);
    }
    let stretch = voxcheck("hear mixed.wav --json").json()["stretches"][0].clone();
    assert!((stretch["start_ms"].as_f64().unwrap() - 500.0).abs() < 50.0, "{stretch}");
}
