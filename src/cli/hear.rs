//! `voxcheck hear`.

use std::path::PathBuf;

use super::engine_flags::EngineFlags;
use super::{Exit, Refusal, TypedFlags};
use crate::engine::with_sure_finds;
use crate::listen::Watchlist;
use crate::outcome::SecondLook;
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
    let chosen = args.engines.engines()?.transcriber(&settings)?;
    if let Some(stand_in) = chosen.stand_in {
        remark(&format!("note: {stand_in}"));
    }
    chosen.engine.prepare()?;
    let transcript = chosen.engine.transcribe(&recording)?;
    let watchlist = Watchlist::of(&settings.vocabulary, Locale::of(settings.language.as_deref()));
    let finds = watchlist.look(&*chosen.engine, &recording, &transcript)?;
    for find in &finds {
        remark(&format!("note: {}", SecondLook::of(&transcript, find)));
    }
    match with_sure_finds(&transcript, &finds).as_str() {
        "" => remark(&format!("no intelligible speech in {}", args.file.display())),
        words => print_line(&text::printable(words))?,
    }
    Ok(Exit::Passed)
}
