//! `voxcheck hear`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::engine_flags::EngineFlags;
use super::{Exit, Refusal, TypedFlags};
use crate::audio::{Pcm, SampleRate, Side};
use crate::engine::{EngineError, VoiceDetector, with_sure_finds};
use crate::listen::Watchlist;
use crate::measure::millis;
use crate::outcome::SecondLook;
use crate::recorded::{SpeechFinder, Talk};
use crate::report::{print_line, remark};
use crate::scenario::{EngineChoice, TranscriptionSettings};
use crate::text::Locale;
use crate::{audio, text};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A recording: WAV, FLAC, Ogg, MP3, M4A, WebM, or a headerless file such as .ulaw
    file: PathBuf,
    /// A catalogue name, or the path of a Whisper model in ggml format
    #[arg(long)]
    model: Option<String>,
    /// The language that is spoken; it is never guessed
    #[arg(long, value_name = "TAG", default_value = "en")]
    language: String,
    /// Hear one channel: in a call's recording, 1 is the caller and 2 the bot [default: all, mixed]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    channel: Option<u8>,
    /// A name, drug or code to listen for, as a check does; may be given more than once
    #[arg(long, value_name = "PHRASE")]
    vocabulary: Vec<String>,
    /// Prints one JSON object, with each stretch of speech and its times
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    engines: EngineFlags,
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    let idle = ["cache-dir", "allow-small-judge", "any-sound", "gpu-layers"];
    typed.refuse(&idle, "on `hear`, which only transcribes")?;
    let recording = match args.channel {
        Some(channel) => audio::read_channel(&args.file, usize::from(channel - 1)),
        None => audio::read(&args.file),
    }
    .map_err(Refusal::usage)?;
    let settings = TranscriptionSettings {
        engine: EngineChoice { model: args.model, ..EngineChoice::default() },
        language: Some(args.language),
        vocabulary: args.vocabulary,
    };
    let engines = args.engines.engines()?;
    let chosen = engines.transcriber(&settings)?;
    if let Some(stand_in) = chosen.stand_in {
        remark(&format!("note: {stand_in}"));
    }
    chosen.engine.prepare()?;
    let watchlist = Watchlist::of(&settings.vocabulary, Locale::of(settings.language.as_deref()));
    let words_in = |audio: &Pcm| {
        let transcript = chosen.engine.transcribe(audio)?;
        let finds = watchlist.look(&*chosen.engine, audio, &transcript)?;
        finds
            .iter()
            .for_each(|find| remark(&format!("note: {}", SecondLook::of(&transcript, find))));
        Ok(with_sure_finds(&transcript, &finds))
    };
    if args.json {
        let stretches = stretches(&recording, engines.silero()?.detector(), words_in)?;
        let text = Vec::from_iter(stretches.iter().filter_map(|it| it["text"].as_str())).join(" ");
        let length = millis(recording.duration());
        print_line(
            &json!({"text": text, "length_ms": length, "stretches": stretches}).to_string(),
        )?;
        return Ok(Exit::Passed);
    }
    match words_in(&recording)?.as_str() {
        "" => remark(&format!("no intelligible speech in {}", args.file.display())),
        words => print_line(&text::printable(words))?,
    }
    Ok(Exit::Passed)
}

/// Each stretch of speech in `recording` that has words, as `score` would find it.
fn stretches(
    recording: &Pcm,
    detector: Box<dyn VoiceDetector>,
    words_in: impl Fn(&Pcm) -> Result<String, EngineError>,
) -> Result<Vec<Value>, EngineError> {
    let rate = recording.rate;
    let pcm = if rate.hertz() < SampleRate::NARROWBAND.hertz() {
        &recording.resampled(SampleRate::NARROWBAND)
    } else {
        recording
    };
    let mut finder = SpeechFinder::new(pcm.rate, detector);
    for second in pcm.samples.chunks(pcm.rate.hertz() as usize) {
        finder.push([&vec![0; second.len()], second])?;
    }
    let (speech, length) = finder.finish()?;
    let (talk, mut all) = (Talk::new(speech, length), Vec::new());
    for (span, parts) in talk.groups(Side::Bot) {
        let place = |time| rate.samples_in(time).min(recording.samples.len());
        let words = parts.iter().map(|part| {
            let around = part.surroundings();
            words_in(&Pcm {
                rate,
                samples: recording.samples[place(around.start)..place(around.end)].to_vec(),
            })
        });
        let text = words.collect::<Result<Vec<_>, _>>()?.join(" ");
        let (start, end, text) = (millis(span.start), millis(span.end), text.trim());
        all.extend(
            (!text.is_empty()).then(|| json!({"start_ms": start, "end_ms": end, "text": text})),
        );
    }
    Ok(all)
}
