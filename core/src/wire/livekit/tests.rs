use super::message::*;
use super::*;
use crate::timeline::{Entry, Happening, Timeline};

const AGENT_LISTENING: i32 = 2;

const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

fn news(news: News) -> Content {
    Content::Event(Event { news: Some(news) })
}

fn state(new: i32) -> Content {
    news(News::AgentState(Change { old: 0, new }))
}

fn audio(length: u64) -> Content {
    let bytes = vec![1; 96 * length as usize];
    Content::AudioOutput(Audio { bytes, rate: 48_000, channels: 1, samples: 0 })
}

fn reply(text: &str) -> Content {
    let content = vec![Text { text: text.into() }];
    let message = Some(ChatMessage { role: ASSISTANT, content, is_interrupted: false });
    news(News::ItemAdded(ItemAdded { item: Some(Item { message }) }))
}

fn get(wire: &mut LiveKit, at: u64, all: impl IntoIterator<Item = Content>) -> Vec<Incoming> {
    let decode = |content| {
        let Frame::Binary(bytes) = frame(content) else { panic!() };
        wire.decode_binary(ms(at), &bytes).unwrap()
    };
    all.into_iter().flat_map(decode).collect()
}

fn events(all: Vec<Incoming>) -> Vec<String> {
    let mut timeline = Timeline::default();
    for one in all {
        if let Incoming::Report(report) = one {
            timeline.push(Entry { at: ms(0), what: Happening::Bot(report) });
        }
    }
    assert!(timeline.first_tokens().is_empty());
    timeline.events().iter().map(ToString::to_string).collect()
}

fn speaking_for_a_second() -> LiveKit {
    let mut wire = LiveKit::default();
    get(&mut wire, 0, [state(AGENT_SPEAKING), audio(1_000), Content::Flush(())]);
    wire
}

#[test]
fn an_agent_is_told_when_its_utterance_has_played() {
    let mut wire = speaking_for_a_second();
    assert_eq!((wire.overdue(ms(999)), wire.next_due()), (vec![], Some(ms(1_000))));
    let finished = Frame::Binary(vec![0, 0, 0, 2, 0x42, 0]);
    assert_eq!(wire.overdue(ms(1_000)), [Incoming::Answer(finished)]);
    assert_eq!(wire.next_due(), None);
}

#[test]
fn a_pause_holds_the_rest_until_it_is_resumed_or_cleared() {
    let mut wire = speaking_for_a_second();
    assert_eq!(get(&mut wire, 400, [state(AGENT_LISTENING)])[0], Incoming::Clear);
    assert_eq!(wire.next_due(), None);
    let resumed = get(&mut wire, 3_000, [state(AGENT_SPEAKING)]);
    assert!(matches!(&resumed[..], [_, Incoming::Audio(pcm)] if pcm.duration() == ms(600)));
    assert_eq!(wire.next_due(), Some(ms(3_600)));

    let cleared = [state(AGENT_LISTENING), Content::Clear(()), Content::Clear(())];
    assert_eq!(events(get(&mut wire, 3_100, cleared)), ["bot_stopped_speaking", "bot_interrupted"]);
    let next = get(&mut wire, 4_000, [state(AGENT_SPEAKING)]);
    assert!(!next.iter().any(|it| matches!(it, Incoming::Audio(_))));
}

#[test]
fn a_tool_call_is_told_once_by_a_new_agent_and_by_an_old_one() {
    let call = || message::FunctionCall {
        id: "c".into(),
        arguments: r#"{"x": 1}"#.into(),
        name: "f".into(),
    };
    let update = |started, ended| news(News::ToolUpdate(ToolUpdate { started, ended }));
    let updates = vec![
        update(Some(ToolStarted { call: Some(call()) }), None),
        update(None, Some(ToolEnded { id: "c".into(), status: 1 })),
    ];
    for updates in [updates, Vec::new()] {
        let executed = news(News::ToolsExecuted(ToolsExecuted { calls: vec![call()] }));
        let answer = [executed, state(AGENT_SPEAKING), reply("Sunny."), state(AGENT_LISTENING)];
        let all = [state(AGENT_THINKING)].into_iter().chain(updates).chain(answer);
        let expected = [
            "llm_started",
            r#"function_call f({"x":1})"#,
            r#"function_call_stopped f({"tool_call_id":"c","cancelled":false})"#,
            "llm_response",
            "llm_started",
            "bot_started_speaking",
            "llm_response Sunny.",
            "bot_stopped_speaking",
        ];
        assert_eq!(events(get(&mut LiveKit::default(), 0, all)), expected);
    }
}
