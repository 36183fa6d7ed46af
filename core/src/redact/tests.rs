use serde_json::json;

use super::*;
use crate::audio::SampleRate;
use crate::timeline::{Sound, ToolCall};

fn redaction(rules: &str) -> Redaction {
    Redaction(Rule::list(rules).unwrap())
}

fn timeline_of(entries: &[Entry]) -> Timeline {
    let mut timeline = Timeline::default();
    entries.iter().for_each(|entry| timeline.push(entry.clone()));
    timeline
}

#[test]
fn each_kind_is_found_as_it_is_written_or_spoken_and_the_rest_is_left() {
    let spelt = "four one one one, double two oh three, five five five five and six six six seven";
    for (rules, secret) in [
        ("card", "4111 1111 1111 1111"),
        ("card", "4,111,111,111,111,111"),
        ("Card", spelt),
        ("phone, email", "415) 555-0123"),
        ("e-mail", "ann.lee@example.org"),
        ("email", "ann dot lee at example dot org"),
        ("email", "a, n, n at example.org"),
        ("digits", "90210"),
        (r"[A-Z]{2}\d{3}", "AB123"),
    ] {
        let redactor = redaction(rules).of_call(&Timeline::default(), Locale::default());
        let rest = "; a table for 4 at 7.30, on 12 May.";
        let expected = format!("It is {}, yes{rest}", "*".repeat(secret.len()));
        assert_eq!(redactor.text(&format!("It is {secret}, yes{rest}")), expected);
    }
    let redactor = redaction("card").of_call(&Timeline::default(), Locale::default());
    assert_eq!(redactor.text("4539 1488, sorry, 0343 6467"), "*********, sorry, *********");
    assert!(Rule::list("cards").is_err() && Rule::list("(").is_err());
}

#[test]
fn a_secret_in_tokens_pieces_and_arguments_is_in_no_entry_and_no_sound() {
    let seconds = Duration::from_secs;
    let mut all = vec![(0, Happening::Bot(Report::signal(EventKind::LlmStarted)))];
    all.extend(
        ["It is 41", "11 2222", " 3333 4444."]
            .map(|it| (0, Happening::Bot(Report::LlmText(it.into())))),
    );
    let args = serde_json::from_value(json!({"card": 4111222233334444_u64, "size": 4})).unwrap();
    all.push((0, Happening::Bot(Report::ToolCalled(ToolCall { args, ..ToolCall::default() }))));
    let mut entries =
        Vec::from_iter(all.into_iter().map(|(at, what)| Entry { at: seconds(at), what }));
    let written = entries.len();
    for (piece, text) in ["Hello.", "It is 4111 2222", "3333 4444."].into_iter().enumerate() {
        let (onset, end) = (seconds(3 * piece as u64), seconds(3 * piece as u64 + 1));
        let heard = [
            (onset, Happening::Sound(Sound::Began { first_sample: onset, arrived: onset })),
            (end, Happening::Sound(Sound::Piece { onset, end })),
            (end, Happening::Transcript { piece, text: text.into(), finds: Vec::new() }),
        ];
        entries.extend(heard.map(|(at, what)| Entry { at, what }));
    }

    // With the bot's own text, all of that turn's speech is in doubt.
    for (entries, kept) in [(&mut entries.clone()[written..], 1), (&mut entries[..], 0)] {
        let redactor = redaction("card").of_call(&timeline_of(entries), Locale::default());
        redactor.entries(entries).unwrap();
        let saved = serde_json::to_string(&entries).unwrap();
        assert!(["41", "2222", "3333"].iter().all(|it| !saved.contains(it)), "{saved}");
        assert_eq!(redactor.text("heard: 3333 4444"), "heard: *********");
        let mut audio = Pcm { rate: SampleRate::NARROWBAND, samples: vec![1; 80_000] };
        redactor.audio(Side::Bot, Duration::ZERO, &mut audio);
        assert_eq!(audio.samples.iter().filter(|&&it| it == 1).count() / 8_000, kept);
    }
}
