use super::*;
use crate::scenario::{CannedTool, SessionSettings};

const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// A call that is ready, and what was sent and reported since the last look.
struct Rig {
    wire: Realtime,
    sent: Vec<Value>,
    told: Vec<Report>,
    played: Duration,
}

impl Rig {
    fn new(session: SessionSettings) -> Self {
        let wire = Realtime::new(WireOptions { session, ..WireOptions::default() });
        let mut rig = Self { wire, sent: Vec::new(), told: Vec::new(), played: ms(0) };
        rig.get(0, json!({"type": "session.created"}));
        rig.get(0, json!({"type": "session.updated"}));
        rig
    }

    fn get(&mut self, at: u64, event: Value) {
        let news = self.wire.decode(ms(at), &event.to_string()).unwrap();
        self.sort(news);
    }

    fn pass(&mut self, at: u64) {
        let news = self.wire.overdue(ms(at));
        self.sort(news);
    }

    fn sort(&mut self, news: Vec<Incoming>) {
        for one in news {
            match one {
                Incoming::Answer(Frame::Text(text)) => self.sent.push(text.parse().unwrap()),
                Incoming::Report(report) => self.told.push(report),
                Incoming::Audio(pcm) => self.played += pcm.duration(),
                other => panic!("{other:?}"),
            }
        }
    }

    fn speak(&mut self, at: u64, item: &str, length: u64) {
        let delta = BASE64_STANDARD.encode(vec![1; 2 * RATE.samples_in(ms(length))]);
        self.get(
            at,
            json!({"type": "response.output_audio.delta", "item_id": item, "delta": delta}),
        );
    }

    fn sent_kinds(&mut self) -> Vec<String> {
        self.sent.drain(..).map(|it| it["type"].as_str().unwrap().into()).collect()
    }

    fn count(&self, kind: EventKind) -> usize {
        self.told.iter().filter(|&report| *report == Report::signal(kind)).count()
    }
}

fn done(status: &str) -> Value {
    json!({"type": "response.done", "response": {"status": status}})
}

#[test]
fn the_session_is_set_before_a_greeting_is_asked_for() {
    let mut rig = Rig::new(SessionSettings {
        instructions: Some("Be brief.".into()),
        voice: Some("marin".into()),
        tools: vec![serde_json::from_value(json!({"name": "f"})).unwrap()],
        greets: Some(true),
        ..SessionSettings::default()
    });
    let format = json!({"type": "audio/pcm", "rate": 24000});
    let expected = json!({
        "type": "realtime",
        "instructions": "Be brief.",
        "tools": [{"type": "function", "name": "f"}],
        "audio": {
            "input": {"format": format, "turn_detection": {"type": "server_vad"}},
            "output": {"format": format, "voice": "marin"},
        },
    });
    assert_eq!(rig.sent[0]["session"], expected);
    assert_eq!(rig.sent_kinds(), ["session.update", "response.create"]);
    assert_eq!(Rig::new(SessionSettings::default()).sent_kinds(), ["session.update"]);
}

#[test]
fn speech_stops_when_it_has_played_and_not_when_it_was_made() {
    let mut rig = Rig::new(SessionSettings::default());
    rig.get(100, json!({"type": "response.created"}));
    rig.speak(100, "a", 2_000);
    rig.get(150, done("completed"));
    assert_eq!((rig.count(BotStoppedSpeaking), rig.wire.next_due()), (0, Some(ms(2_100))));
    rig.pass(2_100);
    rig.get(2_500, json!({"type": "input_audio_buffer.speech_started"}));
    assert_eq!([BotStoppedSpeaking, BotInterrupted].map(|kind| rig.count(kind)), [1, 0]);
    assert_eq!(rig.sent_kinds(), ["session.update"]);
}

#[test]
fn a_barge_in_truncates_each_item_at_what_was_heard_in_either_order() {
    let began = json!({"type": "input_audio_buffer.speech_started"});
    for events in [[began.clone(), done("cancelled")], [done("cancelled"), began.clone()]] {
        let mut rig = Rig::new(SessionSettings::default());
        rig.get(0, json!({"type": "response.created"}));
        rig.speak(0, "a", 300);
        rig.speak(500, "a", 1_000);
        rig.speak(510, "b", 1_000);
        rig.sent.clear();
        events.into_iter().for_each(|event| rig.get(900, event));
        let cuts =
            Vec::from_iter(rig.sent.iter().map(|it| json!([it["item_id"], it["audio_end_ms"]])));
        assert_eq!(cuts, [json!(["a", 700]), json!(["b", 0])]);
        assert_eq!(rig.count(BotInterrupted), 1);
    }
}

#[test]
fn audio_that_trails_a_barge_in_is_not_played_unless_interruptions_are_off() {
    for (interrupts, played) in [(true, 100), (false, 300)] {
        let turn_detection =
            [("interrupt_response".into(), interrupts.into())].into_iter().collect();
        let mut rig = Rig::new(SessionSettings { turn_detection, ..SessionSettings::default() });
        rig.get(0, json!({"type": "response.created"}));
        rig.speak(0, "a", 100);
        rig.get(50, json!({"type": "input_audio_buffer.speech_started"}));
        rig.speak(60, "a", 200);
        assert_eq!(rig.played, ms(played));
    }
}

#[test]
fn a_tool_answers_once_after_its_delay_and_its_response() {
    let results = vec![CannedTool { name: "f".into(), result: "sunny".into(), delay: ms(300) }];
    let mut rig = Rig::new(SessionSettings { results, ..SessionSettings::default() });
    let call =
        json!({"type": "function_call", "call_id": "c", "name": "f", "arguments": "{\"x\":1}"});
    rig.get(0, json!({"type": "response.created"}));
    rig.get(10, json!({"type": "response.output_item.done", "item": call}));
    rig.get(20, json!({"type": "response.done", "response": {"output": [call]}}));
    rig.sent.clear();
    rig.pass(309);
    assert_eq!((rig.sent.len(), rig.wire.next_due()), (0, Some(ms(310))));
    rig.pass(310);
    let output = json!({"type": "function_call_output", "call_id": "c", "output": "sunny"});
    assert_eq!(rig.sent[0]["item"], output);
    assert_eq!(rig.sent_kinds(), ["conversation.item.create", "response.create"]);
    let calls = rig.told.iter().filter_map(|report| match report {
        Report::ToolCalled(call) => Some(call.to_string()),
        _ => None,
    });
    assert_eq!(Vec::from_iter(calls), [r#"f({"x":1})"#]);
}

#[test]
fn a_typed_turn_cancels_the_response_and_asks_for_the_next_once_that_is_done() {
    let mut rig = Rig::new(SessionSettings::default());
    rig.get(0, json!({"type": "response.created"}));
    rig.speak(0, "a", 1_000);
    rig.sent.clear();
    rig.wire.encode(Outgoing::Text("Hi"));
    rig.pass(0);
    let kinds = ["response.cancel", "conversation.item.truncate", "conversation.item.create"];
    assert_eq!(rig.sent_kinds(), kinds);
    rig.get(20, done("cancelled"));
    assert_eq!(rig.sent_kinds(), ["response.create"]);
}

#[test]
fn text_is_taken_once_under_its_old_names_too_and_a_refusal_says_why() {
    let mut rig = Rig::new(SessionSettings::default());
    rig.get(0, json!({"type": "response.created"}));
    rig.get(0, json!({"type": "response.audio_transcript.delta", "delta": "One."}));
    rig.get(0, json!({"type": "response.audio_transcript.done", "transcript": "One."}));
    rig.get(0, json!({"type": "response.output_audio_transcript.done", "transcript": "Two."}));
    let texts = ["One.", " Two."].map(|text| Report::LlmText(text.into()));
    assert_eq!(rig.told[2..], texts);
    let error = json!({"type": "error", "error": {"message": "no such voice"}}).to_string();
    let refusal = Realtime::new(WireOptions::default()).decode(ms(0), &error).unwrap_err();
    assert!(refusal.contains("no such voice"));
}

#[test]
fn an_id_may_be_used_again_and_a_call_that_is_not_whole_is_cancelled() {
    let results = vec![CannedTool { name: "f".into(), result: "sunny".into(), delay: ms(0) }];
    let mut rig = Rig::new(SessionSettings { results, ..SessionSettings::default() });
    for (arguments, status) in [("{}", "completed"), ("{", "completed"), ("{}", "incomplete")] {
        let call = json!({
            "type": "function_call", "call_id": "c", "name": "f", "arguments": arguments, "status": status,
        });
        rig.get(0, json!({"type": "response.created"}));
        rig.get(0, json!({"type": "response.done", "response": {"output": [call]}}));
    }
    let ends = rig.told.iter().filter_map(|report| match report {
        Report::ToolEnded(end) => Some(end.cancelled),
        _ => None,
    });
    assert_eq!(Vec::from_iter(ends), [false, true, true]);
    assert_eq!(rig.sent.iter().filter(|it| it["item"]["output"] == "sunny").count(), 1);
}
