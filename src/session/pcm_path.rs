//! The stages that a call's audio passes, one at a time, for `benches/pcm.rs` to time.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::audio::line::{ImpairedLine, LinePreset, LineSettings, Noise, NoiseKind};
use crate::audio::{Pcm, SampleRate, Side, StereoRecorder};
use crate::engines::Engines;
use crate::listen::Ear;
use crate::scenario::WireKind;
use crate::transport::Mic;
use crate::wire::{self, Parameters, Wire, WireOptions};

const MIC_FRAME: Duration = Duration::from_millis(20);
const BOT_FRAME: Duration = Duration::from_millis(40);
/// Long enough to end a stretch of speech, so that each round has an onset to find.
const PAUSE: Duration = Duration::from_secs(2);

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Gives `time` each stage's name, and a function that passes all of `speech` through it once.
pub fn each_stage(speech: &Pcm, mut time: impl FnMut(&str, &mut dyn FnMut())) -> Result<()> {
    caller_stages(speech, &mut time)?;
    bot_stages(speech, &mut time)
}

fn eval_wire() -> Result<Box<dyn Wire>> {
    Ok(wire::open(WireKind::default(), WireOptions::default(), &Parameters::new())?)
}

fn caller_stages(speech: &Pcm, time: &mut impl FnMut(&str, &mut dyn FnMut())) -> Result<()> {
    let rate = SampleRate::WIDEBAND;
    time("resample to 16 kHz", &mut || drop(black_box(speech.resampled(rate))));
    let speech = Arc::new(speech.resampled(rate));
    let settings = LineSettings {
        preset: Some(LinePreset::Phone),
        noise: Some(Noise { kind: NoiseKind::Pink, snr_db: 15.0 }),
        ..LineSettings::default()
    };
    let phone = ImpairedLine::new(&settings, rate, &[&speech], &[])?;
    let mut encode = eval_wire()?.mic_encoder(rate);
    for (name, line) in
        [("mic: frame and encode", None), ("the same on a noisy phone", Some(phone))]
    {
        let mut mic = Mic::new(rate, line);
        time(name, &mut || {
            mic.say(Duration::ZERO, speech.clone());
            for _ in speech.samples.chunks(rate.samples_in(MIC_FRAME)) {
                black_box(encode(&mic.take_frame().1.samples));
            }
        });
    }
    Ok(())
}

fn bot_stages(speech: &Pcm, time: &mut impl FnMut(&str, &mut dyn FnMut())) -> Result<()> {
    let rate = speech.rate;
    let frames = speech.samples.chunks(rate.samples_in(BOT_FRAME));
    let frames = Vec::from_iter(frames.map(|samples| Pcm { rate, samples: samples.to_vec() }));

    let messages = Vec::from_iter(frames.iter().map(|frame| {
        let bytes = Vec::from_iter(frame.samples.iter().flat_map(|sample| sample.to_le_bytes()));
        let data = json!({"audio": BASE64_STANDARD.encode(bytes), "sampleRate": rate.hertz()});
        json!({"label": "rtvi-ai", "type": "eval-bot-audio", "data": data}).to_string()
    }));
    let mut wire = eval_wire()?;
    wire.decode(Duration::ZERO, &messages[0])?;
    time("decode the bot's audio", &mut || {
        messages.iter().for_each(|message| drop(black_box(wire.decode(Duration::ZERO, message))));
    });

    let silero = Engines::default().silero()?;
    silero.prepare()?;
    for (name, detector) in [("ear: by level", None), ("ear: with Silero", Some(silero.detector()))]
    {
        let (mut ear, mut now) = (Ear::new(detector), Duration::ZERO);
        time(name, &mut || {
            for frame in &frames {
                ear.audio(now, frame.clone());
                now += frame.duration();
            }
            now += PAUSE;
            black_box(ear.listen(now));
        });
    }

    let file = tempfile::NamedTempFile::new()?;
    let (mut recorder, mut now) = (StereoRecorder::create(&file, rate)?, Duration::ZERO);
    let mic = speech.resampled(SampleRate::WIDEBAND);
    let mut recorded = Ok(());
    time("record both sides", &mut || {
        for (frame, own) in frames.iter().zip(mic.samples.chunks(mic.rate.samples_in(BOT_FRAME))) {
            let own = Pcm { rate: mic.rate, samples: own.to_vec() };
            let added = recorder.add(Side::Caller, now, &own);
            if let Err(error) = added.and(recorder.add(Side::Bot, now, frame)) {
                recorded = Err(error);
            }
            now += frame.duration();
        }
    });
    Ok(recorded?)
}
