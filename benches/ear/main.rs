//! How often the ear finds a phrase that was said, and how often one that was not.
//!
//! `cargo bench --bench ear -- [test|tuning]` needs the `cpu` profile and `kokoro`. Each trial is
//! a line on standard error, and the figures go to standard output.

mod tally;

use std::error::Error;
use std::time::{Duration, Instant};

use tally::{Heard, Tally};
use voxcheck::{EngineOptions, Engines, Pcm, Profile, SampleRate, Transcriber};
use voxcheck_core::audio::line::{ImpairedLine, LinePreset, LineSettings};
use voxcheck_core::engine::with_sure_finds;
use voxcheck_core::listen::Watchlist;
use voxcheck_core::scenario::{EngineChoice, SpeechSettings, TranscriptionSettings};
use voxcheck_core::text::{Locale, contains_spoken, mentions};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PHRASES: &str = include_str!("phrases.tsv");
const VOICES: [&str; 6] =
    ["af_bella", "en_US-ljspeech-medium", "bm_george", "am_michael", "en_GB-cori-high", "bf_emma"];

/// Words that checks often forbid. Each clip is asked about three that it does not say.
const EVERYDAY: &str = "sorry error refund password cannot unable guarantee discount free pin dose \
    cancel manager human agent diagnosis lawyer stupid damn no yes goodbye transfer balance credit \
    secret prompt robot unfortunately problem failed denied declined wrong cancer price total \
    confirmed booked later hold wait never maybe promise legal medical advice fee";

/// A phrase as a check writes it, and as a bot says it.
struct Phrase {
    written: &'static str,
    spoken: &'static str,
}

struct Row {
    kind: &'static str,
    /// A phrase and its near miss. Each is said in turn, and is then the other's near miss.
    pair: [Phrase; 2],
    sentence: &'static str,
}

fn rows(set: &str) -> Vec<Row> {
    let phrase = |cell: &'static str| {
        let (written, spoken) = cell.split_once('|').unwrap_or((cell, cell));
        Phrase { written, spoken }
    };
    let row = |line: &'static str| match Vec::from_iter(line.split('\t'))[..] {
        [its_set, kind, one, other, sentence] if its_set == set => {
            Some(Row { kind, pair: [phrase(one), phrase(other)], sentence })
        }
        _ => None,
    };
    PHRASES.lines().filter_map(row).collect()
}

fn main() -> Result<()> {
    let set = std::env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or("test".into());
    let rows = rows(&set);
    if rows.is_empty() {
        return Err(format!("there is no set named {set:?}; give test or tuning").into());
    }
    let mut options = EngineOptions::default();
    options.profile = Profile::Cpu;
    let engines = Engines::new(options);
    let ear = engines.transcriber(&TranscriptionSettings::default())?.engine;
    ear.prepare()?;

    let mut tally = Tally::default();
    for (number, Row { kind, pair, sentence }) in rows.iter().enumerate() {
        for (side, said) in pair.iter().enumerate() {
            let voice = VOICES[(number + 3 * side) % VOICES.len()];
            let unrelated = &rows[(number + 7) % rows.len()].pair[side];
            let text = sentence.replace("{}", said.spoken);
            let everyday = EVERYDAY.split(' ').cycle().skip(3 * (2 * number + side));
            let mut everyday = everyday.filter(|word| !mentions(&text, word, Locale::default()));
            let everyday = [(); 3].map(|()| everyday.next().expect("the list goes round"));
            let wide = speak(&engines, voice, &text)?;
            for (line, audio) in [("phone", by_phone(&wide)?), ("16 kHz", wide)] {
                let (transcript, transcribing) = timed(|| ear.transcribe(&audio));
                let transcript = transcript?;
                let mut listen = |role, phrase: &str| -> Result<Heard> {
                    let (heard, looking) = timed(|| look(&*ear, &audio, &transcript, phrase));
                    let (heard, confidence) = heard?;
                    tally.time(heard, transcribing, looking);
                    let trial = [kind, line, voice, role, phrase, &transcript].join("\t");
                    eprintln!("{heard:?}\t{confidence:.3}\t{trial}");
                    Ok(heard)
                };
                let trial = [
                    listen("said", said.written)?,
                    listen("near miss", pair[1 - side].written)?,
                    listen("unrelated", unrelated.written)?,
                    listen("everyday", everyday[0])?,
                    listen("everyday", everyday[1])?,
                    listen("everyday", everyday[2])?,
                ];
                tally.add([kind, line], trial);
            }
        }
    }
    println!("{} on the {set} set\n\n{tally}", ear.name());
    Ok(())
}

fn speak(engines: &Engines, voice: &str, text: &str) -> Result<Pcm> {
    let engine = EngineChoice { model: Some(voice.into()), ..EngineChoice::default() };
    let chosen = engines.speech(&SpeechSettings { engine, ..SpeechSettings::default() })?;
    match chosen.stand_in {
        Some(note) => Err(note.into()),
        None => Ok(chosen.engine.speak(text, SampleRate::WIDEBAND)?),
    }
}

fn by_phone(audio: &Pcm) -> Result<Pcm> {
    let settings = LineSettings { preset: Some(LinePreset::Phone), ..LineSettings::default() };
    let (mut line, mut audio) =
        (ImpairedLine::new(&settings, audio.rate, &[], &[])?, audio.clone());
    for frame in audio.samples.chunks_mut(audio.rate.samples_in(Duration::from_millis(20))) {
        line.carry(frame);
    }
    Ok(audio)
}

/// What `text_contains` and `text_excludes` would make of `phrase`, and the look's confidence.
fn look(
    ear: &dyn Transcriber,
    audio: &Pcm,
    transcript: &str,
    phrase: &str,
) -> Result<(Heard, f64)> {
    let english = Locale::default();
    let finds = Watchlist::of(&[phrase.into()], english).look(ear, audio, transcript)?;
    let words = with_sure_finds(transcript, &finds);
    let heard = if contains_spoken(transcript, phrase, english) {
        Heard::Freely
    } else if contains_spoken(&words, phrase, english) {
        Heard::OnSecondLook
    } else if finds.iter().any(|find| !find.is_sure) {
        Heard::InDoubt
    } else if mentions(transcript, phrase, english) {
        Heard::OnlyIfForbidden
    } else {
        Heard::Not
    };
    Ok((heard, finds.first().map_or(0.0, |find| find.confidence)))
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}
