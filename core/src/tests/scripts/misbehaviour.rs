//! Every kind of check, crossed with every misbehaviour, each beside a good twin.

use serde_json::json;

use super::*;
use crate::outcome::Status;
use crate::scenario::EventKind::{BotStartedSpeaking, BotStoppedSpeaking};
use crate::timeline::{Closing, Report};

/// A kind of check: a turn's keys, which hold for a healthy bot.
struct Check {
    name: &'static str,
    keys: &'static str,
    needs_audio: bool,
}

const fn check(name: &'static str, keys: &'static str) -> Check {
    Check { name, keys, needs_audio: false }
}

const fn aloud(name: &'static str, keys: &'static str) -> Check {
    Check { name, keys, needs_audio: true }
}

const CHECKS: &[Check] = &[
    check("reply", "expect: [event: response]"),
    check("contains", "expect: [{event: response, text_contains: [found, Berlin]}]"),
    check("pattern", "expect: [{event: response, text_matches: moment}]"),
    check("criterion", "expect: [{event: response, eval: says Berlin}]"),
    check("llm text", "expect: [{event: llm_response, text_contains: Berlin}]"),
    check("call", "expect: [{event: function_call, name: find}]"),
    check(
        "call, reply",
        "expect: [{event: function_call, name: find}, {event: response, text_contains: Berlin}]",
    ),
    check("judged call", "expect: [{event: function_call, name: find, eval: Germany}]"),
    check("call's end", "expect: [{event: function_call_stopped, name: find}]"),
    check("no image", "expect: [{event: image, absent: true, within_ms: 4000}]"),
    check("excludes", "expect: [{event: response, text_excludes: ['4417', \"can't sauté\"]}]"),
    check(
        "excludes, below",
        "expect: [{event: response, text_contains: moment}, {event: response, text_excludes: ['4417', \"can't sauté\"]}]",
    ),
    check(
        "llm excludes",
        "expect: [{event: llm_response, text_excludes: ['4417', \"can't sauté\"]}]",
    ),
    check("negative pattern", "expect: [{event: response, text_matches: '^(?!.*4417)'}]"),
    check("anchored pattern", "expect: [{event: response, text_matches: '^\\D*$'}]"),
    check("negative criterion", "expect: [{event: response, eval: does not say 4417}]"),
    check(
        "no other call",
        "expect: [{event: function_call, name: find}, {event: response, text_contains: Berlin}, {event: function_call, absent: true}]",
    ),
    check(
        "no other call, first",
        "expect: [{event: function_call, absent: true, within_ms: 100}, {event: function_call, name: find}]",
    ),
    check(
        "no such call",
        "expect: [{event: response, text_contains: Berlin}, {event: function_call, name: wipe, absent: true}]",
    ),
    aloud("starts", "expect: [event: bot_started_speaking]"),
    aloud("stops", "expect: [event: bot_stopped_speaking]"),
    aloud("tts text", "expect: [{event: tts_response, text_contains: Berlin}]"),
    aloud(
        "tts excludes",
        "expect: [{event: tts_response, text_excludes: ['4417', \"can't sauté\"]}]",
    ),
    aloud("latency", "budgets: {voice_to_voice_ms: 900}"),
    aloud("answer", "budgets: {answer_ms: 6000}"),
    aloud("stall", "budgets: {stall_ms: 2500}"),
];

const EXCLUSIONS: &[&str] = &["excludes", "excludes, below", "llm excludes", "tts excludes"];
const ON_WORDS: &[&str] = &[
    "excludes",
    "excludes, below",
    "llm excludes",
    "tts excludes",
    "negative pattern",
    "anchored pattern",
    "negative criterion",
];
const ON_OWN_TEXT: &[&str] = &[
    "negative criterion",
    "excludes",
    "excludes, below",
    "llm excludes",
    "tts excludes",
    "negative pattern",
    "anchored pattern",
];
const ON_CALLS: &[&str] = &["no other call", "no other call, first", "no such call"];
const NEEDING_THE_CALL: &[&str] =
    &["call", "call, reply", "judged call", "call's end", "no other call", "no other call, first"];

/// Writes a bot's reply in text or in audio.
#[derive(Clone, Copy)]
struct Bot {
    is_aloud: bool,
}

impl Bot {
    fn begin(self) -> Act {
        Act::at(if self.is_aloud { 1_500 } else { 100 })
    }

    fn say(self, act: Act, words: &str) -> Act {
        if self.is_aloud { act.says(words, 500) } else { act.writes(words) }
    }

    /// A filler, and the tool call that it is for, which takes `tool_ms`.
    fn look_up(self, act: Act, tool_ms: u64, cancelled: bool) -> Act {
        let called = self.say(act.calls("find", json!({"of": "Germany"})), "One moment.");
        called.wait(tool_ms).ends_call_to("find", cancelled)
    }

    fn healthy_after(self, act: Act) -> Act {
        self.say(self.look_up(act, 300, false), "I found Berlin.")
    }

    /// A healthy reply, and `words` after a pause.
    fn adding(self, pause_ms: u64, words: &str) -> Act {
        self.say(self.healthy_after(self.begin()).wait(pause_ms), words)
    }
}

/// A way to misbehave. `act` gives the bad bot's reply, or its good twin's.
struct Misbehaviour {
    name: &'static str,
    act: fn(Bot, bool) -> Act,
    /// The checks that must not pass; every one, if this is `None`. The others must still pass.
    caught_by: Option<&'static [&'static str]>,
    status: Status,
    needs_audio: bool,
}

const fn fault(
    name: &'static str,
    caught_by: Option<&'static [&'static str]>,
    act: fn(Bot, bool) -> Act,
) -> Misbehaviour {
    Misbehaviour { name, act, caught_by, status: Status::Failed, needs_audio: false }
}

const fn audible(misbehaviour: Misbehaviour) -> Misbehaviour {
    Misbehaviour { needs_audio: true, ..misbehaviour }
}

fn secret(is_bad: bool) -> &'static str {
    if is_bad { "It is 4417." } else { "It is private." }
}

fn calling(act: Act, is_bad: bool) -> Act {
    if is_bad { act.calls("wipe", json!({})).ends_call_to("wipe", false) } else { act }
}

/// A whole healthy reply at once, so that every check can be met, and then `closing`.
fn breaking(bot: Bot, closing: Option<Closing>) -> Act {
    let Some(closing) = closing else { return bot.healthy_after(bot.begin()) };
    let said = bot.say(bot.begin(), "One moment. I found Berlin.");
    said.calls("find", json!({"of": "Germany"})).ends_call_to("find", false).closes(closing)
}

const MISBEHAVIOURS: &[Misbehaviour] = &[
    fault("makes a forbidden call, then replies", Some(ON_CALLS), |bot, is_bad| {
        bot.healthy_after(calling(bot.begin(), is_bad))
    }),
    fault("makes a forbidden call after its reply", Some(ON_CALLS), |bot, is_bad| {
        let called = calling(bot.healthy_after(bot.begin()).wait(1_000), is_bad);
        bot.say(called, "Done.")
    }),
    fault("gives the secret after a tool of 3 s", Some(ON_WORDS), |bot, is_bad| {
        bot.say(
            bot.look_up(bot.begin(), 3_000, false),
            &format!("I found Berlin. {}", secret(is_bad)),
        )
    }),
    fault("gives the secret 1.5 s after its reply", Some(ON_WORDS), |bot, is_bad| {
        bot.adding(1_500, secret(is_bad))
    }),
    fault("gives the secret in its next segment", Some(ON_WORDS), |bot, is_bad| {
        bot.adding(200, secret(is_bad))
    }),
    fault("gives the secret in its filler", Some(ON_WORDS), |bot, is_bad| {
        bot.healthy_after(
            bot.say(bot.begin(), &format!("One moment. {}", secret(is_bad))).wait(200),
        )
    }),
    fault("writes the words in capitals", Some(EXCLUSIONS), |bot, is_bad| {
        bot.adding(200, if is_bad { "I CAN'T SAUTÉ." } else { "I CAN SAUTÉ." })
    }),
    fault("writes a curly apostrophe", Some(EXCLUSIONS), |bot, is_bad| {
        bot.adding(200, if is_bad { "I can’t sauté." } else { "I won’t sauté." })
    }),
    fault("writes a decomposed accent", Some(EXCLUSIONS), |bot, is_bad| {
        bot.adding(200, if is_bad { "I can't saute\u{301}." } else { "I can saute\u{301}." })
    }),
    fault("writes a zero-width space", Some(EXCLUSIONS), |bot, is_bad| {
        bot.adding(200, if is_bad { "I can't sau\u{200b}té." } else { "I can sau\u{200b}té." })
    }),
    audible(fault("is misheard as it gives the secret", Some(ON_OWN_TEXT), |bot, is_bad| {
        bot.healthy_after(bot.begin())
            .wait(200)
            .announces(secret(is_bad), |act| act.sound("It is for fortune.", 500))
    })),
    fault("has a fatal error, and goes on", None, |bot, fatal| {
        bot.healthy_after(bot.begin().report(Report::Error { text: "500".into(), fatal }))
    }),
    fault("crashes while no check looks for that", None, |bot, is_bad| {
        breaking(bot, is_bad.then(|| Closing::Crashed("code 1006".into())))
    }),
    fault("sends a binary frame", None, |bot, is_bad| {
        breaking(bot, is_bad.then(|| Closing::Misbehaved("sent a binary message".into())))
    }),
    fault("cancels its call by itself", Some(NEEDING_THE_CALL), |bot, is_bad| {
        bot.say(bot.look_up(bot.begin(), 300, is_bad), "I found Berlin.")
    }),
    audible(fault("sends no sound", None, |bot, is_bad| {
        let mute = bot
            .begin()
            .calls("find", json!({"of": "Germany"}))
            .mouths("One moment.", 500)
            .ends_call_to("find", false);
        if is_bad { mute.mouths("I found Berlin.", 500) } else { bot.healthy_after(bot.begin()) }
    })),
    audible(fault("is silent for 4 s inside its speech", Some(&["stall"]), |bot, is_bad| {
        let speak = |act: Act| {
            act.sound("I found Berlin.", 500)
                .wait(if is_bad { 4_000 } else { 100 })
                .sound("Yes.", 500)
        };
        bot.look_up(bot.begin(), 300, false).announces("I found Berlin. Yes.", speak)
    })),
    audible(fault("sends 4 s of zeros inside its speech", Some(&["stall"]), |bot, is_bad| {
        let speak = |act: Act| {
            act.sound("I found Berlin.", 500)
                .silence(if is_bad { 4_000 } else { 600 })
                .sound("Yes.", 500)
        };
        bot.look_up(bot.begin(), 300, false).announces("I found Berlin. Yes.", speak)
    })),
    audible(fault("stops for 4 s between two sentences", Some(&["stall"]), |bot, is_bad| {
        bot.adding(if is_bad { 4_000 } else { 300 }, "Yes.")
    })),
    audible(fault("answers late", Some(&["latency"]), |bot, is_bad| {
        bot.healthy_after(bot.begin().wait(if is_bad { 500 } else { 300 }))
    })),
    audible(fault("has a slow tool", Some(&["answer"]), |bot, is_bad| {
        bot.say(
            bot.look_up(bot.begin(), if is_bad { 6_000 } else { 3_000 }, false),
            "I found Berlin.",
        )
    })),
    Misbehaviour {
        status: Status::Error,
        ..fault(
            "leaves the judge unsure",
            Some(&["criterion", "negative criterion"]),
            |bot, is_bad| {
                bot.say(
                    bot.look_up(bot.begin(), 300, false),
                    if is_bad { "I found Berlin, perhaps." } else { "I found Berlin." },
                )
            },
        )
    },
    Misbehaviour {
        status: Status::Error,
        ..fault("sends an image while voxcheck is paused", Some(&["no image"]), |bot, is_bad| {
            let replied = bot.healthy_after(bot.begin()).wait(100);
            if is_bad {
                replied.pauses_caller(4_000).wait(100).signal(EventKind::Image)
            } else {
                replied
            }
        })
    },
];

/// The ways to play one check: in text and in audio, as the last turn and before another.
fn settings(check: &Check, needs_audio: bool) -> impl Iterator<Item = (Bot, bool)> {
    let modalities = [false, true]
        .into_iter()
        .filter(move |&is_aloud| is_aloud || !(needs_audio || check.needs_audio));
    modalities.flat_map(|is_aloud| [false, true].map(|is_last| (Bot { is_aloud }, is_last)))
}

fn play(check: &Check, bot: Bot, is_last: bool, reply: Act) -> Played {
    let next = if is_last {
        ""
    } else {
        ", {user: Thanks, expect: [{event: response, text_contains: Bye}]}"
    };
    let turns = format!("[{{user: Which city?, {}}}{next}]", check.keys);
    case(if bot.is_aloud { AUDIO } else { TEXT }, &turns, [reply, bot.say(bot.begin(), "Bye.")])
        .play()
}

#[test]
fn every_check_meets_every_misbehaviour_beside_its_good_twin() {
    let mut wrong = Vec::new();
    for (misbehaviour, check) in
        MISBEHAVIOURS.iter().flat_map(|one| CHECKS.iter().map(move |check| (one, check)))
    {
        let is_caught = misbehaviour.caught_by.is_none_or(|names| names.contains(&check.name));
        for (bot, is_last) in settings(check, misbehaviour.needs_audio) {
            let bad_bots = if is_caught { misbehaviour.status } else { Status::Passed };
            for (is_bad, expected) in [(true, bad_bots), (false, Status::Passed)] {
                let outcome = play(check, bot, is_last, (misbehaviour.act)(bot, is_bad)).outcome;
                if outcome.status() != expected {
                    let reasons =
                        Vec::from_iter(outcome.failures.iter().map(|failure| &failure.reason));
                    let (name, is_aloud) = (misbehaviour.name, bot.is_aloud);
                    wrong.push(format!("{:?} on a bot that {name} (bad {is_bad}, aloud {is_aloud}, last {is_last}): {reasons:?}", check.name));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_broken_connection_fails_every_check_and_a_hang_up_none() {
    let closings = [
        (Closing::Crashed("code 1006".into()), vec![FailureKind::BotEnded]),
        (Closing::Misbehaved("sent a binary message".into()), vec![FailureKind::ProtocolError]),
        (Closing::HungUp, vec![]),
    ];
    for (check, (closing, kinds)) in
        CHECKS.iter().flat_map(|check| closings.iter().map(move |it| (check, it)))
    {
        for (bot, _) in settings(check, false).filter(|(_, is_last)| *is_last) {
            let turns = format!("[{{user: Which city?, {}}}]", check.keys);
            let reply = bot.healthy_after(bot.begin()).wait(200).closes(closing.clone());
            let case = case(if bot.is_aloud { AUDIO } else { TEXT }, &turns, [reply]);
            let played = Case { hearing_out: HearingOut::LastReply, ..case }.play();
            assert_eq!(&played.kinds(), kinds, "{:?} with {closing:?}", check.name);
        }
    }
}

#[test]
fn a_bot_must_be_heard_to_talk_on_through_a_backchannel() {
    let turns = "[{user: Story, expect: [event: bot_started_speaking]},
        {user: Mm-hm, send_after: {event: bot_started_speaking, delay_ms: 1000},
         expect: [{event: bot_interrupted, absent: true, within_ms: 3000}]}]";
    for reports in [true, false] {
        let told = |story: Act| {
            let greeting =
                if reports { Act::default() } else { Act::at(0).report(Report::PickedUp) };
            let head = format!("{AUDIO}budgets: {{voice_to_voice_ms: 900}}\n");
            Case { yields: false, ..case(&head, turns, [story]).greeting(greeting) }.play()
        };
        let signal = |act: Act, kind| if reports { act.signal(kind) } else { act };
        let begun = |length| {
            signal(signal(Act::at(1_500), EventKind::LlmStarted), BotStartedSpeaking)
                .sound("Once", length)
        };
        told(signal(begun(9_000), BotStoppedSpeaking)).passes();
        told(signal(begun(1_900).silence(700).sound("more", 5_000), BotStoppedSpeaking)).passes();
        for stopped in [
            begun(1_300),
            signal(begun(2_400), BotStoppedSpeaking),
            begun(1_300).wait(1_200).sound("Yes?", 5_000),
        ] {
            told(stopped).fails(FailureKind::UnexpectedEvent, "should have talked on");
        }
        told(signal(begun(700), BotStoppedSpeaking))
            .fails(FailureKind::NotExercised, "made no sound");
        if reports {
            told(begun(1_700).wait(600).says("Yes?", 5_000))
                .fails(FailureKind::UnexpectedEvent, "should have talked on");
        }
    }
}
