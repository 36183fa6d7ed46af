use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::engines::{EngineOptions, Engines};
use crate::measure::Timing;
use crate::models::Profile;
use crate::outcome::{Failure, FailureKind, Outcome};
use crate::scenario::{Budget, Measure, Plot, Turn};
use crate::store::bench::CallFigures;
use crate::suite::Conclusion::{self, Failed, Passed, Undecided};
use crate::suite::{Gate, Summary};

const WAIT: Series = Series::Turns(Measure::VoiceToVoice);
const LOAD: Load = Load {
    shard: None,
    calls: 10,
    concurrency: 2,
    warmup: 0,
    ramp: Duration::ZERO,
    settle: Duration::ZERO,
    verify: false,
};

fn call(series: Series, waits: impl IntoIterator<Item = f64>) -> CallFigures {
    let waits = waits.into_iter().map(|wait| wait.is_finite().then_some(wait)).collect();
    CallFigures { figures: [(series.to_string(), waits)].into(), doubt_ms: 0.0 }
}

fn steady(count: usize, wait: f64, doubt_ms: f64) -> Vec<CallFigures> {
    vec![CallFigures { doubt_ms, ..call(WAIT, [wait]) }; count]
}

/// Twenty calls of three turns. Each call is slow or quick as a whole, by up to `spread`.
fn noisy(random: &mut ChaCha8Rng, centre: f64, spread: f64) -> Vec<CallFigures> {
    let one = |_| {
        let own = centre + random.random_range(-spread..spread);
        call(WAIT, [(); 3].map(|()| own + random.random_range(-5.0..5.0)))
    };
    (0..20).map(one).collect()
}

fn compare(baseline: Vec<CallFigures>, calls: Vec<CallFigures>, tolerance: &str) -> Conclusion {
    let tolerance = tolerance.parse().unwrap();
    let gates = Gates { limits: Vec::new(), baseline: Some(baseline), tolerance };
    gates.judge(&Measurements { calls, ..Measurements::default() }).conclusion
}

fn hold(limit: &str, calls: Vec<CallFigures>) -> Conclusion {
    let (limits, tolerance) = (vec![limit.parse().unwrap()], Tolerance::Percent(0.0));
    let gates = Gates { limits, baseline: None, tolerance };
    gates.judge(&Measurements { calls, ..Measurements::default() }).conclusion
}

fn workload(turns: &str, load: Load) -> Workload {
    let folder = tempfile::tempdir().unwrap();
    let head =
        "name: a\nuser: {modality: audio}\njudge: {modality: audio}\nscenarios:\n- name: b\n";
    std::fs::write(folder.path().join("a.yaml"), format!("{head}  turns:\n{turns}")).unwrap();
    let loaded = crate::scenario::load_paths_unchecked(&[folder.path().into()], Default::default());
    Workload::new(loaded.unwrap().files.remove(0).1.remove(0), load).unwrap()
}

#[test]
fn a_percentile_is_the_value_at_its_rank() {
    let sample = Sample::new((1..=200).rev().map(|value| vec![f64::from(value)]));
    let figures = Statistic::ALL.map(|statistic| sample.get(statistic).unwrap());
    assert_eq!(figures, [100.0, 190.0, 198.0, 200.0]);
    assert_eq!(Sample::new([vec![]]).get(Statistic::P50), None);
}

#[test]
fn the_interval_of_a_median_is_the_binomial_one() {
    // Of 100 independent values, the 40th and the 60th hold the median 95 times in 100.
    let sample = Sample::new((1..=100).map(|value| vec![f64::from(value)]));
    let [low, high] = sample.distribution().figures[0].2.unwrap();
    assert!((low - 40.0).abs() <= 1.0 && (high - 60.0).abs() <= 1.0, "{low} to {high}");
}

#[test]
fn more_turns_of_the_same_calls_make_nothing_surer() {
    let figures = |turns| {
        Sample::new((1..=10).map(|value| vec![f64::from(value); turns])).distribution().figures
    };
    assert_eq!(figures(1)[0], figures(30)[0]);
    assert_eq!(figures(1)[1].2, None, "the p95 of ten values is the largest");
}

#[test]
fn a_slowdown_of_50_ms_is_found_in_20_noisy_calls() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..5 {
        let (before, now) = (noisy(&mut random, 800.0, 25.0), noisy(&mut random, 850.0, 25.0));
        assert_eq!(compare(before.clone(), now.clone(), "25"), Failed);
        assert_eq!(compare(now, before, "25"), Passed);
    }
}

#[test]
fn noise_far_above_the_tolerance_is_no_regression() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..10 {
        let (before, now) = (noisy(&mut random, 800.0, 300.0), noisy(&mut random, 800.0, 300.0));
        assert_eq!(compare(before, now, "0"), Passed);
    }
}

#[test]
fn a_sure_rise_must_also_pass_the_tolerance() {
    for (tolerance, expected) in [("39ms", Failed), ("40", Passed), ("4%", Failed), ("5 %", Passed)]
    {
        let conclusion = compare(steady(5, 800.0, 0.0), steady(5, 840.0, 0.0), tolerance);
        assert_eq!(conclusion, expected, "{tolerance}");
    }
}

#[test]
fn a_slow_tail_is_a_regression_and_one_slow_call_is_not() {
    let with_slow = |slow| [steady(20 - slow, 800.0, 0.0), steady(slow, 2000.0, 0.0)].concat();
    assert_eq!(compare(with_slow(0), with_slow(8), "25"), Failed);
    assert_eq!(compare(with_slow(0), with_slow(1), "25"), Passed);
}

#[test]
fn a_verdict_that_our_own_lateness_could_turn_is_undecided() {
    assert_eq!(compare(steady(5, 800.0, 0.0), steady(5, 850.0, 40.0), "25"), Undecided);
    assert_eq!(compare(steady(5, 850.0, 40.0), steady(5, 850.0, 0.0), "25"), Undecided);
    assert_eq!(compare(steady(5, 800.0, 0.0), steady(5, 900.0, 40.0), "25"), Failed);
    assert_eq!(hold("voice_to_voice_ms.max=820", steady(1, 850.0, 40.0)), Undecided);
    assert_eq!(hold("voice_to_voice_ms.max=800", steady(1, 850.0, 40.0)), Failed);
}

#[test]
fn a_series_that_cannot_be_compared_is_no_pass() {
    let tool_turns = vec![call(Series::ToolTurns(Measure::VoiceToVoice), [3000.0]); 5];
    assert_eq!(compare(steady(5, 800.0, 0.0), tool_turns, "25"), Undecided);
    assert_eq!(compare(steady(4, 800.0, 0.0), steady(5, 800.0, 0.0), "25"), Undecided);
    assert_eq!(hold("barge_in_stop_ms.p50=500", steady(5, 800.0, 0.0)), Failed);
}

#[test]
fn unanswered_turns_count_against_a_percentile() {
    let calls = [steady(9, 800.0, 0.0), steady(1, f64::INFINITY, 0.0)].concat();
    assert_eq!(hold("voice_to_voice_ms.p50=800", calls.clone()), Passed);
    assert_eq!(hold(" Voice_to_voice_ms.P95 = 60000 ms", calls), Failed);
}

#[test]
fn malformed_gates_are_refused() {
    for limit in ["voice_to_voice_ms=1", "voice_ms.p50=1", "stall_ms.p90=1", "stall_ms.max=nan"] {
        assert!(limit.parse::<Limit>().is_err(), "{limit}");
    }
    for tolerance in ["0.05", "-1", "inf", "%", "5s", ""] {
        assert!(tolerance.parse::<Tolerance>().is_err(), "{tolerance}");
    }
}

const TURNS: &str = "
  - user: Tell me a story.
    expect: [{event: bot_started_speaking, within_ms: 900}, {event: bot_ended, absent: true}]
  - user: Yes.
    send_after: {delay_ms: 500}
    expect: [{event: bot_interrupted, absent: true}]
  - user: What is the weather?
    budgets: {answer_ms: 1}
    expect:
    - {event: function_call, calls: [{name: get_weather}]}
    - {event: response, text_contains: sunny, eval: gives the weather, within_ms: 7000}
";

#[test]
fn only_cues_and_a_wait_for_each_reply_are_left_of_the_checks() {
    let Plot::Script(script) = &workload(TURNS, LOAD).scenario.plot.clone() else { panic!() };
    let waits = script.turns.iter().map(|turn| {
        assert!(turn.budgets.iter().all(|budget| budget.limit == Budget::ANY_FIGURE));
        assert!(turn.expect.iter().all(|one| one.text_contains.is_none() && one.eval.is_none()));
        let waits = turn.expect.iter().map(|one| format!("{} {:?}", one.event, one.within));
        waits.collect::<String>()
    });
    assert_eq!(
        Vec::from_iter(waits),
        ["bot_started_speaking Some(900ms)", "", "response Some(7s)"]
    );
}

#[test]
fn a_lost_turn_stays_in_its_own_count_and_a_call_that_we_lost_in_none() {
    let (workload, mut measurements) = (workload(TURNS, LOAD), Measurements::default());
    let measures = [(Measure::VoiceToVoice, Some(700.0))].into();
    for kind in [FailureKind::BotEnded, FailureKind::Error] {
        let timings = vec![Timing { measures: Clone::clone(&measures), ..Timing::default() }];
        let failures = vec![Failure::new(kind, "", "")];
        measurements.add(&workload, &Outcome { timings, failures, ..Outcome::default() });
    }
    let kept = serde_json::json!({
        "voice_to_voice_ms": [700.0],
        "tool_turns.voice_to_voice_ms": [null],
        "tool_turns.answer_ms": [null],
    });
    assert_eq!(measurements.calls.len(), 1);
    assert_eq!(serde_json::json!(measurements.calls[0].figures), kept);
    assert_eq!((measurements.answered_calls(), measurements.answered_turns()), (0, (1, 2)));
}

#[test]
fn settings_differ_by_what_the_caller_does_and_by_nothing_else() {
    let engines = Engines::new(EngineOptions { profile: Profile::Tiny, ..Default::default() });
    let settings = |turns: &str, load| workload(turns, load).settings(&engines).unwrap();
    let differing = |turns: &str, load| differences(&settings(TURNS, LOAD), &settings(turns, load));
    assert!(differing(&TURNS.replace("sunny", "rain"), Load { calls: 99, ..LOAD }).is_empty());
    assert_eq!(differing(TURNS, Load { concurrency: 8, ..LOAD }), ["concurrency was 2 and is 8"]);
    for (old, new) in [("story", "joke"), ("500", "600")] {
        assert!(differing(&TURNS.replace(old, new), LOAD)[0].starts_with("turns was"));
    }
}

#[test]
fn a_warm_up_that_reached_the_bot_goes_on_though_it_was_undecided() {
    let summary = Summary {
        conclusion: Undecided,
        total: Default::default(),
        pairs: Vec::new(),
        gate: Gate::AllPass,
        duration: Duration::ZERO,
    };
    let unreached = Measurements { summary: Some(summary), ..Measurements::default() };
    assert!(unreached.rules_out_more_calls());
    let undecided = Measurements { has_connected: true, ..unreached };
    assert!(!undecided.rules_out_more_calls() && !undecided.can_be_a_baseline());
}

#[test]
fn a_greeting_that_was_awaited_and_never_came_is_an_endless_wait() {
    let greetings = |opening: &str| {
        let workload =
            workload(&format!("{opening}  - user: Hello.\n    expect: [event: response]"), LOAD);
        let mut measurements = Measurements::default();
        for greeting_ms in [Some(300.0), None] {
            measurements.add(&workload, &Outcome { greeting_ms, ..Outcome::default() });
        }
        Vec::from_iter(Series::Greeting.sample(&measurements.calls).values())
    };
    assert_eq!(greetings("  - expect: [event: response]\n"), [300.0, f64::INFINITY]);
    assert_eq!(greetings(""), [300.0]);
}

#[test]
fn only_a_turn_that_is_owed_a_reply_fails_its_call_by_having_none() {
    let workload = workload(TURNS, LOAD);
    let Plot::Script(script) = &workload.scenario.plot else { unreachable!() };
    let must_be_timed = |turn: &Turn| turn.budgets.iter().any(|it| it.limit == Budget::ANY_FIGURE);
    let turns = script.turns.iter().enumerate().filter(|(_, turn)| must_be_timed(turn));
    assert_eq!(Vec::from_iter(turns.map(|(index, _)| index)), [0, 2]);
}
