//! Simulated calls on virtual time, with a caller whose lines are written out.

mod endings;
mod freezing;
mod metrics;
mod quirks;
mod turns;

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use super::fake_call::{Act, Conditions, FakeCall, ms};
use super::{AUDIO, bot, caller};
use crate::assess::{CallEnd, FinishedCall, Judging, Rules, assess};
use crate::audio::{Pcm, SampleRate};
use crate::caller::{Drafted, Quirks, ReadyInput, SimulatedAction, SimulatedCaller, quirk_phrases};
use crate::conversation::Message;
use crate::engine::{Answer, EngineError, Judge, Question, Subject, Verdict};
use crate::measure::millis;
use crate::outcome::{Failure, FailureKind, MetricOutcome, SimulationOutcome};
use crate::scenario::{Modality, Plot, Scenario, Simulation};
use crate::timeline::Timeline;

/// Ends a line of the caller's with which it hangs up. A bar divides a line into parts.
const HANGS_UP: &str = "#";

fn load(yaml: &str) -> Scenario {
    let file = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
    std::fs::write(&file, yaml).unwrap();
    Scenario::load(file.path()).unwrap_or_else(|error| panic!("{error}")).remove(0)
}

fn simulation_of(scenario: &Scenario) -> &Simulation {
    let Plot::Simulation(simulation) = &scenario.plot else { panic!("not a simulation") };
    simulation
}

/// Says yes if the bot's judged words hold the criterion's last word. "mumble" gets no verdict,
/// "perhaps" an unsure one, and "anyway" does not apply.
#[derive(Default)]
struct WordJudge(Mutex<Vec<Question>>);

impl Judge for WordJudge {
    fn name(&self) -> String {
        "words".into()
    }

    fn judge(&self, question: &Question) -> Result<Verdict, EngineError> {
        self.0.lock().unwrap().push(question.clone());
        let count = if question.subject == Subject::Conversation { usize::MAX } else { 1 };
        let judged = question.conversation.iter().rev().take(count);
        let judged: Vec<_> = judged.filter(|one| !matches!(one, Message::User { .. })).collect();
        let has = |word| format!("{judged:?}").contains(word);
        let answer = match has(question.criterion.rsplit(' ').next().unwrap()) {
            true => Answer::Yes,
            false if has("mumble") => return Err(EngineError::Failed("it mumbled".into())),
            false if has("anyway") => Answer::NotApplicable,
            false => Answer::No,
        };
        Ok(Verdict { unsure: has("perhaps"), ..Verdict::certain(answer) })
    }
}

struct Case {
    scenario: Scenario,
    greeting: Act,
    /// Whether the bot breaks off when the caller speaks.
    yields: bool,
    /// Each line of the caller's, and the bot's reply from that line's start.
    turns: Vec<(&'static str, Act)>,
    /// How long each part of a line takes to write.
    thinking: Duration,
    conditions: Conditions,
    accepts_unsure: bool,
    end: CallEnd,
}

/// A bot that greets at 100 ms: done by 110 ms in text, and by 610 ms in audio.
fn case(keys: &str, turns: impl IntoIterator<Item = (&'static str, Act)>) -> Case {
    let scenario = load(&format!("name: case\npersona: P\ngoal: G\nsuccess: names Berlin\n{keys}"));
    let greeting = match scenario.judge.modality {
        Modality::Audio => Act::at(100).says("Hello.", 500),
        _ => Act::at(100).writes("Hello."),
    };
    Case {
        scenario,
        greeting,
        turns: turns.into_iter().collect(),
        thinking: ms(200),
        conditions: Conditions::default(),
        yields: false,
        accepts_unsure: false,
        end: CallEnd::Completed,
    }
}

/// A question that gets `reply`, and a goodbye that gets one too.
fn asking(keys: &str, reply: Act) -> Case {
    let farewell = match keys.contains(AUDIO) {
        true => Act::at(1_500).says("Bye.", 500),
        false => writes("Bye."),
    };
    case(keys, [("Which city?", reply), ("Goodbye.#", farewell)])
}

/// A written reply that begins after 100 ms, has its first token 5 ms later, and ends 5 ms on.
fn writes(text: &str) -> Act {
    Act::at(100).writes(text)
}

struct Held {
    simulated: SimulationOutcome,
    failures: Vec<Failure>,
    timeline: Timeline,
    /// What each draft answered, and what the persona was given to read ahead.
    drafts: Vec<Vec<Message>>,
    read_ahead: Vec<Vec<Message>>,
    questions: Vec<Question>,
}

impl Case {
    fn hold(&self) -> Held {
        let simulation = simulation_of(&self.scenario);
        let rules = Rules::new(&self.scenario, ms(60_000), ms(1_000));
        let spoken = self.scenario.user.modality == Modality::Audio;
        let (mut call, mut caller) = (
            FakeCall::new(self.conditions).listening_for(&self.scenario),
            SimulatedCaller::new(simulation, rules),
        );
        let line = |(intent, text): (_, &str)| {
            let audio = Pcm::silence(SampleRate::WIDEBAND, ms(0)).into();
            (intent, ReadyInput::Spoken { text: text.into(), audio })
        };
        let lines = quirk_phrases(simulation.behavior, rules.caller_locale).into_iter().map(line);
        caller.quirks = Quirks { behavior: simulation.behavior, seed: 0, lines: lines.collect() };
        let (mut drafts, mut read_ahead, mut coming) = (Vec::new(), Vec::new(), VecDeque::new());
        call.perform(&self.greeting);
        let ended_by = loop {
            while let Some((_, drafted)) = coming.pop_front_if(|(at, _)| *at <= call.now()) {
                caller.drafted(drafted);
            }
            match caller.poll(call.timeline(), call.now()) {
                SimulatedAction::End(ending) => break ending,
                SimulatedAction::Wait(time) => {
                    assert!(time > call.now(), "the caller waits for the past");
                    call.wait(Some(coming.front().map_or(time, |(at, _)| time.min(*at))));
                }
                SimulatedAction::Listen(heard) => read_ahead.push(heard),
                SimulatedAction::Draft(heard) => {
                    drafts.push(heard);
                    coming = self.draft(call.timeline().sends.len(), call.now(), spoken);
                }
                SimulatedAction::Abandon => coming.clear(),
                SimulatedAction::Say { turn, due, saying, intent } => {
                    call.intent = intent;
                    let (ReadyInput::Typed(text) | ReadyInput::Spoken { text, .. }) = saying else {
                        call.keep_silent(turn, due);
                        call.perform(&self.turns[turn].1);
                        continue;
                    };
                    if call.timeline().sent(turn).is_none() {
                        if self.yields {
                            call.break_off(ms(300));
                        }
                        call.perform(&self.turns[turn].1);
                    }
                    call.say(turn, due, &text, spoken);
                }
            }
        };
        let last_wait_ms = millis(caller.owed(call.now()));
        let blank = SimulationOutcome::unfinished(0, &simulation.success);
        let simulated = Some(SimulationOutcome { ended_by, last_wait_ms, ..blank });
        let (timeline, judge) = (call.hang_up(), WordJudge::default());
        let (scenario, end) = (&self.scenario, self.end.clone());
        let call = FinishedCall { scenario, rules, timeline: &timeline, end, simulated };
        let outcome = assess(&call, Judging { judge: &judge, accepts_unsure: self.accepts_unsure });
        let (simulated, failures) = (outcome.simulation.unwrap(), outcome.failures);
        let questions = judge.0.lock().unwrap().clone();
        Held { simulated, failures, timeline, drafts, read_ahead, questions }
    }

    fn draft(&self, turn: usize, mut at: Duration, spoken: bool) -> VecDeque<(Duration, Drafted)> {
        let line = self.turns[turn].0;
        let mut pieces = VecDeque::new();
        for part in line.trim_end_matches(HANGS_UP).split_terminator('|') {
            at += self.thinking;
            let (text, audio) = (part.into(), Pcm::silence(SampleRate::WIDEBAND, ms(0)).into());
            let saying =
                if spoken { ReadyInput::Spoken { text, audio } } else { ReadyInput::Typed(text) };
            pieces.push_back((at, Drafted::Part(saying)));
        }
        pieces.push_back((at, Drafted::Done { hangs_up: line.ends_with(HANGS_UP) }));
        pieces
    }
}

impl Held {
    fn kinds(&self) -> Vec<FailureKind> {
        self.failures.iter().map(|failure| failure.kind).collect()
    }

    /// When each turn of the caller's began, in milliseconds.
    fn starts(&self) -> Vec<u128> {
        self.timeline.sends.iter().map(|sent| sent.start().as_millis()).collect()
    }

    fn end(&self) -> u128 {
        self.timeline.hung_up.unwrap().as_millis()
    }

    fn said(&self) -> Vec<&str> {
        self.timeline.sends.iter().map(|sent| sent.text().unwrap()).collect()
    }

    fn metric(&self) -> &MetricOutcome {
        &self.simulated.assessment.metrics[0]
    }
}
