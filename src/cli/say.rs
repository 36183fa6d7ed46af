//! `voxcheck say`.

use std::io::Cursor;
use std::path::PathBuf;

use super::engine_flags::EngineFlags;
use super::{Exit, Refusal, TypedFlags};
use crate::audio::{self, SampleRate};
use crate::engines::{EngineOptions, kokoro_voice};
use crate::report::{FileKind, WriteError};
use crate::scenario::{EngineChoice, SpeechSettings};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The caller's words
    #[arg(value_parser = words)]
    text: String,
    /// The WAV file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// A Piper voice from the catalogue, a Kokoro voice such as af_heart, or a Piper .onnx file
    #[arg(long)]
    voice: Option<String>,
    /// A name or a number, for a Piper voice with several speakers [default: the voice's own]
    #[arg(long)]
    speaker: Option<String>,
    /// A tag such as en or es-ES [default: the voice's own]
    #[arg(long, value_name = "TAG")]
    language: Option<String>,
    /// The pace, where 1 is the voice's own
    #[arg(long, default_value = "1", value_parser = speed)]
    speed: f32,
    /// Samples a second
    #[arg(long, value_name = "HERTZ", default_value = "16000", value_parser = sample_rate)]
    sample_rate: SampleRate,
    #[command(flatten)]
    engines: EngineFlags,
}

type Parsed<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn words(text: &str) -> Parsed<String> {
    crate::engines::check_text(text)?;
    Ok(text.into())
}

fn speed(text: &str) -> Parsed<f32> {
    let speed = text.parse()?;
    crate::engines::check_speed(speed)?;
    Ok(speed)
}

fn sample_rate(text: &str) -> Parsed<SampleRate> {
    Ok(text.parse::<u32>()?.try_into()?)
}

pub(super) fn run(args: Args, typed: &TypedFlags) -> Result<Exit, Refusal> {
    let idle = ["allow-small-judge", "any-sound", "gpu-device", "gpu-layers", "gpu-reserve"];
    typed.refuse(&idle, "on `say`, which only speaks, on the processor")?;
    FileKind::Speech.check_replaceable(&args.output)?;
    let is_kokoro = args.voice.as_deref().and_then(kokoro_voice).is_some();
    let service = if is_kokoro { "kokoro" } else { "piper" };
    let settings = SpeechSettings {
        engine: EngineChoice { service: Some(service.into()), model: args.voice, factory: None },
        voices: Vec::new(),
        speaker: args.speaker,
        language: args.language,
        speed: args.speed,
        sample_rate: args.sample_rate,
    };
    let engines = args.engines.engines()?;
    // A voice that is asked for by hand has no stand-in.
    let strict = engines.with_options(EngineOptions { strict: true, ..engines.options().clone() });
    let speech = strict.speech(&settings)?.engine;
    let pcm = speech.speak(&args.text, settings.sample_rate)?;
    // Built in memory, because the output may be a pipe.
    let mut wav = Cursor::new(Vec::new());
    audio::write_wav(&mut wav, &pcm)
        .and_then(|()| std::fs::write(&args.output, wav.into_inner()))
        .map_err(|error| {
            let refusal = if WriteError::is_lack_of_room(&error) {
                Refusal::undecided
            } else {
                Refusal::usage
            };
            refusal(format!("{}: {error}", args.output.display()))
        })?;
    Ok(Exit::Passed)
}
