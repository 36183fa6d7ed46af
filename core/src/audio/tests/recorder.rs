use std::io;
use std::time::Duration;

use tempfile::NamedTempFile;

use super::{chord, rate};
use crate::audio::{Pcm, SampleRate, Side, StereoRecorder, read_channel};

const RATE: SampleRate = SampleRate::WIDEBAND;

fn recorder() -> (NamedTempFile, StereoRecorder) {
    let file = NamedTempFile::new().unwrap();
    let recorder = StereoRecorder::create(file.path(), RATE).unwrap();
    (file, recorder)
}

fn add_in_chunks(recorder: &mut StereoRecorder, side: Side, start: usize, pcm: &Pcm) {
    let mut at = RATE.duration_of(start);
    for chunk in pcm.samples.chunks(333) {
        let chunk = Pcm { rate: pcm.rate, samples: chunk.to_vec() };
        recorder.add(side, at, &chunk).unwrap();
        at += chunk.duration();
    }
}

fn placed(length: usize, clips: &[(usize, &Pcm)]) -> Vec<i16> {
    let mut channel = vec![0; length];
    for (start, clip) in clips {
        let samples = clip.resampled(RATE).samples;
        channel[*start..][..samples.len()].copy_from_slice(&samples);
    }
    channel
}

#[test]
fn each_side_is_placed_to_the_sample_however_far_apart_they_come() {
    let (file, mut recorder) = recorder();
    let clips = [16_000, 22_050, 24_000].map(|hertz| chord(hertz, &[440.0]));
    let bot = [(801, &clips[1]), (20_000, &clips[1]), (36_000, &clips[2])];
    bot.iter().for_each(|(start, clip)| add_in_chunks(&mut recorder, Side::Bot, *start, clip));
    add_in_chunks(&mut recorder, Side::Caller, 7, &clips[0]);
    recorder.finish(Duration::from_secs(4)).unwrap();

    assert!(read_channel(file.path(), 0).unwrap().samples == placed(64_000, &[(7, &clips[0])]));
    assert!(read_channel(file.path(), 1).unwrap().samples == placed(64_000, &bot));
}

#[test]
fn sound_past_the_end_is_kept_and_a_missing_side_is_silent() {
    let (file, mut recorder) = recorder();
    let clip = chord(8_000, &[440.0]);
    add_in_chunks(&mut recorder, Side::Bot, 0, &clip);
    recorder.finish(Duration::ZERO).unwrap();
    assert!(read_channel(file.path(), 0).unwrap().samples == [0; 16_000]);
    assert!(read_channel(file.path(), 1).unwrap() == clip.resampled(RATE));
}

#[test]
fn sound_reaches_a_playable_file_while_the_call_goes_on() {
    let (file, mut recorder) = recorder();
    add_in_chunks(&mut recorder, Side::Caller, 0, &chord(16_000, &[440.0]));
    assert!(hound::WavReader::open(file.path()).unwrap().duration() > 8_000);
}

#[test]
fn a_call_with_no_sound_is_a_valid_file() {
    let (file, recorder) = recorder();
    recorder.finish(Duration::ZERO).unwrap();
    let wav = hound::WavReader::open(file.path()).unwrap();
    assert_eq!((wav.spec().channels, wav.duration()), (2, 0));
}

#[test]
fn a_time_past_what_wav_holds_is_an_error() {
    let (_file, mut recorder) = recorder();
    let chunk = Pcm { rate: rate(16_000), samples: vec![1] };
    let result = recorder.add(Side::Bot, Duration::from_secs(19 * 3_600), &chunk);
    let error = result.and_then(|()| recorder.finish(Duration::ZERO)).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::FileTooLarge);
}
