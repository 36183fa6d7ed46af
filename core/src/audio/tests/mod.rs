mod decode;
mod recorder;
mod resample;

use std::f64::consts::TAU;
use std::path::Path;
use std::process::Command;

use super::{Pcm, SampleRate, write_wav};

pub(super) fn rate(hertz: u32) -> SampleRate {
    SampleRate::new(hertz).unwrap()
}

/// One second of sines, each with a peak of 4,000.
pub(super) fn chord(hertz: u32, pitches: &[f64]) -> Pcm {
    let at = |index| f64::from(index) / f64::from(hertz);
    let sample = |index| pitches.iter().map(|pitch| (TAU * pitch * at(index)).sin()).sum::<f64>();
    let samples = (0..hertz).map(|index| (4_000.0 * sample(index)).round() as i16).collect();
    Pcm { rate: rate(hertz), samples }
}

pub(super) fn save(path: &Path, pcm: &Pcm) {
    write_wav(std::fs::File::create(path).unwrap(), pcm).unwrap();
}

/// Runs sox in `folder`, with no dither, and returns its messages.
pub(super) fn sox(folder: &Path, arguments: &str) -> String {
    let mut command = Command::new("sox");
    command.current_dir(folder).arg("-D").args(arguments.split(' '));
    let output = command.output().expect("sox is installed");
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "sox {arguments}: {messages}");
    messages
}

/// How far `actual` is from `expected`, as the ratio of signal to error in decibels.
pub(super) fn agreement_db(expected: &[i16], actual: &[i16]) -> f64 {
    let signal: f64 = expected.iter().map(|&sample| f64::from(sample).powi(2)).sum();
    let errors = expected.iter().zip(actual).map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2));
    10.0 * (signal / errors.sum::<f64>()).log10()
}
