//! What each stage of the PCM path costs for a second of speech: `cargo bench --bench pcm`.

use std::error::Error;
use std::time::{Duration, Instant};

use voxcheck::{Pcm, SampleRate};

const ROUNDS: usize = 200;

fn main() -> Result<(), Box<dyn Error>> {
    let clip = hound::WavReader::new(&include_bytes!("../tests/bots/clock/reply.wav")[..])?;
    let rate = SampleRate::try_from(clip.spec().sample_rate)?;
    let speech = Pcm { rate, samples: clip.into_samples().collect::<Result<_, _>>()? };

    println!("| Stage | Median, µs for a second of speech | Fastest |\n|---|---|---|");
    voxcheck::pcm_path::each_stage(&speech, |name, pass| {
        let mut times = [(); ROUNDS].map(|()| {
            let start = Instant::now();
            pass();
            start.elapsed()
        });
        times.sort();
        let micros = |time: Duration| time.div_duration_f64(speech.duration()) * 1e6;
        println!("| {name} | {:.0} | {:.0} |", micros(times[ROUNDS / 2]), micros(times[0]));
    })
}
