//! The player on virtual time. Every case is also replayed, and must come out the same.

mod checks;
mod properties;
mod replays;
mod sound_only;
mod turns;

use std::time::Duration;

use super::{Player, Rules, Step};
use crate::conversation::Message;
use crate::engine::{Answer, Question, Subject, Verdict};
use crate::fake_call::{Act, Conditions, FakeCall, ms};
use crate::outcome::{FailureKind, Outcome};
use crate::scenario::{EventKind, Modality, Plot, Scenario, Script};
use crate::timeline::{Entry, Happening, Judged, Timeline};

const TEXT: &str = "";
const AUDIO: &str = "user: {modality: audio}\njudge: {modality: audio}\n";
/// How long a bot takes to notice that it is talked over.
const REACTION: Duration = ms(300);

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
}

fn scenario(head: &str, turns: &str) -> Scenario {
    let file = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
    std::fs::write(&file, format!("name: case\n{head}turns: {turns}")).unwrap();
    let loaded = crate::scenario::load_paths_unchecked(&[file.path().into()], Default::default());
    loaded.unwrap_or_else(|error| panic!("{error}")).files.remove(0).1.remove(0)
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
    }
}

/// One turn that expects `expect`, and its reply.
fn one_turn(head: &str, expect: &str, reply: Act) -> Played {
    case(head, &format!("[{{user: Hello, expect: [{expect}]}}]"), [reply]).play()
}

struct Played {
    outcome: Outcome,
    timeline: Timeline,
    /// When the player was done.
    ended: Duration,
}

impl Case {
    fn greeting(self, greeting: Act) -> Self {
        Self { greeting, ..self }
    }

    fn play(&self) -> Played {
        let (script, rules) = parts(&self.scenario);
        let mut player = Player::new(script, &self.scenario.budgets, rules);
        let mut call = FakeCall::new(self.conditions);
        let (mut replies, spoken) =
            (self.replies.iter(), self.scenario.user.modality == Modality::Audio);
        call.perform(&self.greeting);
        loop {
            assert!(call.now() < ms(600_000), "the player never finished");
            match player.poll(call.timeline(), call.now()) {
                Step::Done => break,
                Step::Wait(time) => call.wait(time),
                Step::Ask(question) => {
                    call.wait_until(call.now() + self.judging);
                    call.note(judged(*question));
                }
                Step::Send { turn, due } => {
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
        let ended = call.now();
        call.wait_until(ended + ms(1_500));
        let mut timeline = call.hang_up();
        let outcome = outcome_of(player, &timeline, rules);
        assert_eq!(replay(&self.scenario, &mut timeline), outcome, "the replay differs");
        Played { outcome, timeline, ended }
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

fn outcome_of(player: Player<'_>, timeline: &Timeline, rules: Rules) -> Outcome {
    let mut outcome = Outcome::default();
    outcome.digest(timeline, rules.words);
    player.into_score().apply(&mut outcome);
    outcome
}

fn replay(scenario: &Scenario, timeline: &mut Timeline) -> Outcome {
    let (script, rules) = parts(scenario);
    let mut player = Player::new(script, &scenario.budgets, rules);
    loop {
        match player.poll(timeline, Duration::MAX) {
            Step::Done => return outcome_of(player, timeline, rules),
            Step::Ask(question) => {
                timeline.push(Entry { at: timeline.hung_up.unwrap(), what: judged(*question) })
            }
            other => panic!("a replay asked for {other:?}"),
        }
    }
}

/// Yes if the subject holds the criterion's words, and continue if it ends in "moment.".
fn judged(question: Question) -> Happening {
    let subject = match question.conversation.last().unwrap() {
        Message::Assistant { content } => content.clone(),
        other => serde_json::to_string(other).unwrap(),
    };
    let may_continue = matches!(question.subject, Subject::Reply { allow_continue: true, .. });
    let answer = match () {
        () if subject.contains(&question.criterion) => Answer::Yes,
        () if may_continue && subject.ends_with("moment.") => Answer::Continue,
        () => Answer::No,
    };
    Happening::Judged(Box::new(Judged {
        judge: "fake".into(),
        question,
        verdict: Verdict::certain(answer),
    }))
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
