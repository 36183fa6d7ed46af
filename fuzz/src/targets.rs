//! What must hold of each parser on any input, beyond that it neither panics nor hangs.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use voxcheck_core::audio;
use voxcheck_core::scenario::{WireKind, check_paths};
use voxcheck_core::text::{self, Locale, Pattern};
use voxcheck_core::timeline::{Entry, Happening, Report, Timeline, Words};
use voxcheck_core::wire::{self, Incoming, Parameters, WireOptions, twiml};

use crate::{judge, sip};

pub(crate) fn named(name: &str) -> fn(&[u8]) {
    match name {
        "carriers" => carriers,
        "criterion" => criterion,
        "frames" => frames,
        "pattern" => pattern,
        "realtime" => |bytes| messages(WireKind::Realtime, bytes),
        "rtvi" => |bytes| messages(WireKind::Eval, bytes),
        "rtp" => rtp,
        "scenario" => scenario,
        "sip" => sip::dialog,
        "spoken" => spoken,
        "twilio" => |bytes| messages(WireKind::Twilio, bytes),
        "twiml" => |bytes| drop(twiml::read(bytes, &mut Default::default())),
        "wav" => wav,
        _ => panic!("FUZZ_TARGET names no target: {name:?}"),
    }
}

/// The first line, and the rest.
fn two_texts(bytes: &[u8]) -> Option<(&str, &str)> {
    let text = str::from_utf8(bytes).ok()?;
    Some(text.split_once('\n').unwrap_or((text, "")))
}

fn saved(name: &str, bytes: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| tempfile::tempdir().unwrap().keep());
    let path = FOLDER.join(name);
    fs::write(&path, bytes).unwrap();
    path
}

fn criterion(bytes: &[u8]) {
    let Ok(criterion) = str::from_utf8(bytes) else { return };
    assert!(!judge::demands(criterion).is_empty());
}

fn pattern(bytes: &[u8]) {
    let Some((source, text)) = two_texts(bytes) else { return };
    let Ok(pattern) = Pattern::new(source) else { return };
    let found = pattern.is_match(text);
    if !source.contains(|character| r"\.^$*+?{[(|".contains(character)) {
        assert_eq!(found, Ok(text.contains(source)));
    }
}

fn spoken(bytes: &[u8]) {
    let Some((heard, needle)) = two_texts(bytes) else { return };
    let locale = Locale::of(Some(["en", "es", "de", "fr"][heard.len() % 4]));
    assert!(text::contains_spoken(heard, heard, locale));
    assert!(text::mentions(heard, needle, locale) || !text::contains_spoken(heard, needle, locale));
    assert_eq!(text::word_error_rate(heard, heard), 0.0);
    text::near_miss(heard, needle);
    text::canonical(heard);
    let said = text::speakable(heard);
    assert!(!said.contains(|character: char| character.is_ascii_digit()), "{said:?}");
}

/// One message a line. What is decoded goes on a timeline, and must read back as it was saved.
fn messages(kind: WireKind, bytes: &[u8]) {
    let mut wire = wire::open(kind, WireOptions::default(), &Parameters::new()).unwrap();
    let Ok(messages) = str::from_utf8(bytes) else { return };
    let mut timeline = Timeline::default();
    for (message, second) in messages.lines().zip(0..) {
        let at = Duration::from_secs(second);
        for incoming in wire.decode(at, message).unwrap_or_default() {
            let Incoming::Report(report) = incoming else { continue };
            let entry = Entry { at, what: Happening::Bot(report) };
            let saved = serde_json::to_string(&entry).unwrap();
            assert_eq!(serde_json::from_str::<Entry>(&saved).unwrap(), entry);
            timeline.push(entry);
        }
    }
    timeline.conversation(Words::Written);
}

fn carriers(bytes: &[u8]) {
    use WireKind::*;
    for kind in [Telnyx, Plivo, Exotel, Vonage, AudioSocket] {
        messages(kind, bytes);
        let mut wire = wire::open(kind, WireOptions::default(), &Parameters::new()).unwrap();
        let _ = wire.decode_binary(Duration::ZERO, bytes);
    }
}

/// Messages of protobuf, a tenth of a second apart and parted by `~`.
fn frames(bytes: &[u8]) {
    for (kind, length) in [(WireKind::Protobuf, &[][..]), (WireKind::LiveKit, &[0; 4])] {
        let mut wire = wire::open(kind, WireOptions::default(), &Parameters::new()).unwrap();
        for (message, tenth) in bytes.split(|&byte| byte == b'~').zip(0..) {
            let now = Duration::from_millis(100) * tenth;
            if wire.decode_binary(now, &[length, message].concat()).is_ok() {
                assert!(wire.next_due().is_none_or(|due| due > now));
            }
        }
    }
}

/// Each packet of 19 bytes follows one that says how many milliseconds later it comes.
fn rtp(bytes: &[u8]) {
    let mut wire = wire::open(WireKind::Sip, WireOptions::default(), &Parameters::new()).unwrap();
    let mut now = Duration::ZERO;
    for (delay, packet) in bytes.chunks(20).filter_map(<[u8]>::split_first) {
        now += Duration::from_millis((*delay).into());
        wire.overdue(now);
        let _ = wire.decode_binary(now, packet);
    }
    let Some(Report::Packets(stats)) = wire.summary() else { panic!("no summary") };
    assert!((0.0..=1.0).contains(&stats.loss));
}

fn scenario(bytes: &[u8]) {
    // With no slash, plain or escaped, a file can name nothing outside its own folder.
    let yaml = bytes.iter().map(|&byte| if byte == b'/' { b'_' } else { byte }).collect::<Vec<_>>();
    if yaml.windows(2).any(|pair| pair.eq_ignore_ascii_case(b"2f") || pair == b"2\0") {
        return;
    }
    saved("part.yaml", b"modality: audio");
    let checked = check_paths(&[saved("input.yaml", &yaml)], None);
    let errors = checked.error.iter().map(ToString::to_string);
    for shown in errors.chain(checked.warnings.iter().map(ToString::to_string)) {
        assert!(shown.contains(".yaml") && !shown.contains('\u{1b}'), "{shown:?}");
    }
}

fn wav(bytes: &[u8]) {
    if let Ok(pcm) = audio::read(&saved("input.wav", bytes)) {
        assert!(!pcm.samples.is_empty());
    }
}
