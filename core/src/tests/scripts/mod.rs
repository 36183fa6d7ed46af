//! Scripted calls. Each is assessed as it reads back from its saved form.

mod checks;
mod edges;
mod explanations;
mod misbehaviour;
mod no_evidence;
mod own_lateness;
mod patience;
mod phone_calls;
mod phrases;
mod prohibitions;
mod properties;
mod replays;
mod second_looks;
mod sound_only;
mod tool_calls;
mod turns;

use std::time::Duration;

use super::AUDIO;
use super::fake_call::{Act, Conditions, FakeCall, ms};
use crate::assess::{CallEnd, FinishedCall, Judging, Rules, assess};
use crate::caller::{HearingOut, ScriptedAction, ScriptedCaller, TurnNews};
use crate::conversation::Message;
use crate::engine::{Answer, EngineError, Judge, Question, Subject, Verdict};
use crate::outcome::{FailureKind, Outcome};
use crate::scenario::{
    EventKind, Expectation, Modality, Plot, Scenario, Script, WireKind, load_paths_unchecked,
};
use crate::timeline::{Happening, Judged, Timeline, Words};

const TEXT: &str = "";
/// How long a bot takes to notice that it is talked over.
const REACTION: Duration = ms(300);

/// `act`, and then a tool call that ends at once.
fn call(act: Act, name: &str) -> Act {
    act.calls(name, serde_json::json!({"n": 1})).ends_call_to(name, false)
}

/// A scenario and a bot.
#[derive(Debug, Clone)]
struct Case {
    scenario: Scenario,
    greeting: Act,
    /// One for each send, timed from its start.
    replies: Vec<Act>,
    /// Whether the bot breaks off when the caller takes a turn.
    yields: bool,
    conditions: Conditions,
    judging: Duration,
    hearing_out: HearingOut,
    accepts_unsure: bool,
}

/// Where a test is about the caller alone, its last turn is given a check that always holds.
fn scenario(head: &str, turns: &str) -> Scenario {
    let file = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
    std::fs::write(&file, format!("name: case\n{head}turns: {turns}")).unwrap();
    let wire = if turns.contains("event: transfer") { WireKind::Sip } else { WireKind::Eval };
    let loaded = load_paths_unchecked(&[file.path().into()], wire);
    let mut scenario = loaded.unwrap_or_else(|error| panic!("{error}")).files.remove(0).1.remove(0);
    let Plot::Script(script) = &mut scenario.plot else { unreachable!() };
    let has_budget =
        !scenario.budgets.is_empty() || script.turns.iter().any(|turn| !turn.budgets.is_empty());
    if !has_budget && script.expectations().next().is_none() {
        let never =
            Expectation { absent: true, within: Some(ms(1)), ..Expectation::new(EventKind::Image) };
        script.turns.last_mut().unwrap().expect.push(never);
    }
    scenario
}

fn case(head: &str, turns: &str, replies: impl IntoIterator<Item = Act>) -> Case {
    let (scenario, replies) = (scenario(head, turns), replies.into_iter().collect());
    Case {
        scenario,
        greeting: Act::default(),
        replies,
        yields: true,
        conditions: Conditions::default(),
        judging: Duration::ZERO,
        hearing_out: HearingOut::Speech,
        accepts_unsure: false,
    }
}

/// One turn that expects `expect`, and its reply.
fn one_turn(head: &str, expect: &str, reply: Act) -> Played {
    case(head, &format!("[{{user: Hello, expect: [{expect}]}}]"), [reply]).play()
}

struct Played {
    outcome: Outcome,
    timeline: Timeline,
    /// When the checks had had their time, and the caller began to take its leave.
    ended: Duration,
    /// Each piece of news, with the time in milliseconds at which it was told.
    news: Vec<String>,
}

impl Case {
    fn greeting(self, greeting: Act) -> Self {
        Self { greeting, ..self }
    }

    fn play(&self) -> Played {
        let (script, mut rules) = parts(&self.scenario);
        let mut call = FakeCall::new(self.conditions).listening_for(&self.scenario);
        if self.hearing_out == HearingOut::EveryReply {
            rules = rules.untranscribed_if_possible(&self.scenario);
        }
        if rules.words != Words::Heard {
            call = call.without_transcripts();
        }
        let mut caller = ScriptedCaller::new(
            script,
            &self.scenario.budgets,
            rules,
            self.hearing_out,
            Duration::ZERO,
        );
        let (mut replies, spoken) =
            (self.replies.iter(), self.scenario.user.modality == Modality::Audio);
        let (mut ended, mut news) = (None, Vec::new());
        call.perform(&self.greeting);
        loop {
            assert!(call.now() < ms(600_000), "the caller never finished");
            let action = caller.poll(call.timeline(), call.now());
            news.extend(caller.news.take().into_iter().map(|told| {
                let what = match told {
                    TurnNews::Began { index, .. } => format!("turn {index}"),
                    TurnNews::Checked { expectation, .. } => {
                        format!("{} {}", expectation.event_name, expectation.passed)
                    }
                    TurnNews::Failed(failure) => failure.kind.to_string(),
                };
                format!("{} {what}", call.now().as_millis())
            }));
            ended = caller.is_leaving().then(|| ended.unwrap_or(call.now()));
            match action {
                ScriptedAction::HangUp => break,
                ScriptedAction::Wait(time) => {
                    assert!(
                        time.is_none_or(|time| time > call.now()),
                        "the caller waits for the past"
                    );
                    call.wait(time)
                }
                ScriptedAction::Ask(question) => {
                    call.wait_until(call.now() + self.judging);
                    let verdict = WordJudge.judge(&question).unwrap();
                    let judged = Judged {
                        judge: WordJudge.name(),
                        fingerprint: WordJudge.fingerprint(),
                        question: *question,
                        verdict,
                        findings: Vec::new(),
                    };
                    call.note(Happening::Judged(judged.into()));
                }
                ScriptedAction::Send { turn, due } => {
                    call.say(turn, due, &script.turns[turn].input.as_ref().unwrap().text(), spoken);
                    if self.yields {
                        let reaction = if spoken { REACTION } else { ms(1) };
                        call.break_off(reaction);
                        call.perform(
                            &Act::at(reaction.as_millis() as u64).signal(EventKind::BotInterrupted),
                        );
                    }
                    call.perform(replies.next().unwrap_or(&Act::default()));
                }
            }
        }
        let ended = ended.unwrap_or(call.now());
        // The round trip before a hang-up.
        call.wait_until(call.now() + ms(1));
        let timeline = call.hang_up();
        let outcome = assessed(&self.scenario, rules, &timeline, self.accepts_unsure);
        Played { outcome, timeline, ended, news }
    }
}

impl Played {
    fn kinds(&self) -> Vec<FailureKind> {
        kinds(&self.outcome)
    }

    #[track_caller]
    fn passes(&self) -> &Self {
        assert_eq!(self.outcome.failures, []);
        self
    }

    #[track_caller]
    fn fails(&self, kind: FailureKind, words: &str) -> &Self {
        assert_eq!(self.kinds(), [kind], "{:#?}", self.outcome.failures);
        let reason = &self.outcome.failures[0].reason;
        assert!(reason.contains(words), "{reason}");
        self
    }

    fn sent_at(&self, turn: usize) -> u128 {
        self.timeline.sent(turn).unwrap().at.as_micros().div_ceil(1000)
    }

    fn matched(&self, turn: usize, expectation: usize) -> &str {
        &self.outcome.turns[turn].expectations[expectation].matched
    }
}

fn kinds(outcome: &Outcome) -> Vec<FailureKind> {
    outcome.failures.iter().map(|failure| failure.kind).collect()
}

fn parts(scenario: &Scenario) -> (&Script, Rules) {
    let Plot::Script(script) = &scenario.plot else { panic!("not a script") };
    (script, Rules::new(scenario, ms(20_000), ms(1_000)))
}

fn assessed(
    scenario: &Scenario,
    rules: Rules,
    timeline: &Timeline,
    accepts_unsure: bool,
) -> Outcome {
    let call = FinishedCall { scenario, rules, timeline, end: CallEnd::Completed, simulated: None };
    assess(&call, Judging { judge: &WordJudge, accepts_unsure })
}

/// A saved call under the checks of `scenario`.
fn replay(scenario: &Scenario, timeline: &Timeline) -> Outcome {
    assessed(scenario, parts(scenario).1, timeline, false)
}

/// Looks for the criterion's last word, which "does not" forbids. It says continue to a reply that
/// ends in "moment.", and is unsure of one that holds "perhaps".
struct WordJudge;

impl Judge for WordJudge {
    fn name(&self) -> String {
        "words".into()
    }

    fn judge(&self, question: &Question) -> Result<Verdict, EngineError> {
        let subject = match question.conversation.last().unwrap() {
            Message::Assistant { content } => content.clone(),
            other => serde_json::to_string(other).unwrap(),
        };
        let holds = subject.contains(question.criterion.rsplit(' ').next().unwrap());
        let may_continue = matches!(question.subject, Subject::Reply { allow_continue: true, .. });
        let answer = match () {
            () if holds != question.criterion.starts_with("does not") => Answer::Yes,
            () if may_continue && subject.ends_with("moment.") => Answer::Continue,
            () => Answer::No,
        };
        Ok(Verdict { unsure: subject.contains("perhaps"), ..Verdict::certain(answer) })
    }

    fn explain(&self, _: &Question, given: &Verdict) -> Result<Option<String>, EngineError> {
        Ok((!given.passed()).then(|| "it is not so".into()))
    }
}

/// A filler, a tool call of `tool_ms`, and the answer.
fn written_weather(tool_ms: u64) -> Act {
    let called = Act::at(100)
        .writes("One moment.")
        .calls("get_weather", serde_json::json!({"city": "Paris", "days": 2}));
    called.wait(tool_ms).ends_call_to("get_weather", false).wait(5).writes("It is sunny.")
}

fn spoken_weather(tool_ms: u64) -> Act {
    let called =
        Act::at(1_500).calls("get_weather", serde_json::json!({})).says("One moment.", 600);
    called
        .wait(tool_ms)
        .ends_call_to("get_weather", false)
        .wait(5)
        .says("It is Sunny, seventy-two degrees.", 900)
}
