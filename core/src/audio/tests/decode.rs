use std::fs;
use std::process::Command;

use tempfile::TempDir;

use super::{agreement_db, chord, save, sox};
use crate::audio::{Pcm, SampleRate, StereoRecorder, read, read_channel};

fn folder_with_source() -> (TempDir, Pcm) {
    let folder = tempfile::tempdir().unwrap();
    let source = chord(16_000, &[220.0, 997.0]);
    save(&folder.path().join("in.wav"), &source);
    (folder, source)
}

#[test]
fn each_format_gives_the_same_sound_whatever_the_file_is_named() {
    let (folder, source) = folder_with_source();
    for (format, least_db) in [
        ("-t wav -b 24 -c 2 -r 44100", 60.0),
        ("-t wav -b 32 -c 6", 90.0),
        ("-t wav -b 32 -e float -r 48000", 60.0),
        ("-t wav -b 64 -e float", 90.0),
        ("-t wav -B -c 2", 90.0),
        ("-t wav -B -e float", 90.0),
        ("-t wav -b 8", 30.0),
        ("-t wav -e u-law -r 8000", 30.0),
        ("-t wav -e a-law", 30.0),
        ("-t wav -e ima-adpcm", 20.0),
        ("-t wav -e ms-adpcm", 20.0),
        ("-t flac -c 2", 90.0),
        ("-t vorbis", 20.0),
    ] {
        sox(folder.path(), &format!("in.wav {format} out.wav"));
        let pcm = read(&folder.path().join("out.wav")).unwrap().resampled(source.rate);
        assert!((16_000..16_600).contains(&pcm.samples.len()), "{format}: {}", pcm.samples.len());
        let agreement = agreement_db(&source.samples[500..15_500], &pcm.samples[500..]);
        assert!(agreement > least_db, "{format}: {agreement:.1} dB");
    }
}

#[test]
fn an_mp3_named_wav_is_decoded() {
    let (folder, source) = folder_with_source();
    sox(folder.path(), "in.wav -t mp3 -C 64 out.wav");
    let pcm = read(&folder.path().join("out.wav")).unwrap();
    // An MP3 with no gapless tag starts with its codec's delay.
    let agreement = agreement_db(&source.samples[500..15_500], &pcm.samples[1_105 + 500..]);
    assert!(agreement > 20.0, "{agreement:.1} dB");
}

#[test]
fn channels_are_mixed_or_picked() {
    let (folder, source) = folder_with_source();
    sox(folder.path(), "in.wav out.wav remix 0 1");
    let path = folder.path().join("out.wav");
    assert!(read_channel(&path, 1).unwrap() == source);
    assert_eq!(read_channel(&path, 0).unwrap().audible_span(), None);
    let mixed = read(&path).unwrap().samples;
    assert!(mixed.iter().zip(&source.samples).all(|(half, whole)| (2 * half - whole).abs() <= 1));
    assert!(read_channel(&path, 2).unwrap_err().to_string().contains("the file has 2"));
}

#[test]
fn a_header_that_overstates_the_length_loses_no_sample() {
    let (folder, source) = folder_with_source();
    let path = folder.path().join("in.wav");
    let bytes = fs::read(&path).unwrap();
    fs::write(&path, &bytes[..bytes.len() - 200]).unwrap();
    assert_eq!(read(&path).unwrap().samples.len(), source.samples.len() - 100);
}

#[test]
fn a_wav_header_in_a_rarer_form_gives_the_same_samples() {
    let (folder, source) = folder_with_source();
    let path = folder.path().join("in.wav");
    let plain = fs::read(&path).unwrap();
    let (format, data, samples) = (&plain[12..36], &plain[36..], &plain[44..]);
    let ds64 = [&b"ds64\x10\0\0\0"[..], &[0; 8], &(samples.len() as u64).to_le_bytes()].concat();
    let notes = b"note\x03\0\0\0abc\0";
    let forms: [&[&[u8]]; 4] = [
        &[b"RIFF\0\0\0\0WAVE", format, b"data\0\0\0\0", samples],
        &[b"RIFF\x30\0\0\0WAVE", notes, format, data, notes],
        &[b"RF64\xff\xff\xff\xffWAVE", &ds64, format, b"data\xff\xff\xff\xff", samples, notes],
        &[&plain[..16], b"\x14\0\0\0", &format[8..], &[0; 4], data],
    ];
    for (index, form) in forms.iter().enumerate() {
        fs::write(&path, form.concat()).unwrap();
        assert!(read(&path).unwrap() == source, "form {index}");
    }
}

#[test]
fn what_cannot_be_decoded_is_named_with_a_fix() {
    let (folder, _) = folder_with_source();
    let path = folder.path().join("out.wav");
    for (format, named) in [
        ("-t aiff", "AIFF"),
        ("-t au", "Sun AU"),
        ("-t wav -e gsm-full-rate -r 8000", "this is GSM (WAV49) audio"),
        ("-t wav -r 2000", "2000 Hz"),
        ("-t raw", "not WAV, FLAC"),
    ] {
        sox(folder.path(), &format!("in.wav {format} out.wav"));
        let message = read(&path).unwrap_err().to_string();
        let has = |part| message.contains(part);
        assert!(has("out.wav") && has(named) && has("ffmpeg"), "{format}: {message}");
    }
}

#[test]
fn a_file_with_no_header_is_known_by_its_name_and_one_with_a_header_by_that() {
    let (folder, source) = folder_with_source();
    for (name, format, hertz, least_db) in [
        ("a.ulaw", "ul", 8_000, 30.0),
        ("a.PCMU", "ul", 8_000, 30.0),
        ("a.alaw", "al", 8_000, 30.0),
        ("a.sln", "s16", 8_000, 60.0),
        ("a.sln16", "s16", 16_000, 90.0),
        ("a.sln44", "s16", 44_100, 60.0),
        ("b.ulaw", "wav", 22_050, 60.0),
        ("b.gsm", "flac", 22_050, 60.0),
    ] {
        sox(folder.path(), &format!("in.wav -t {format} -r {hertz} {name}"));
        let pcm = read(&folder.path().join(name)).unwrap();
        assert_eq!((pcm.rate.hertz(), pcm.samples.len()), (hertz, hertz as usize), "{name}");
        let samples = pcm.resampled(source.rate).samples;
        let agreement = agreement_db(&source.samples[500..15_500], &samples[500..]);
        assert!(agreement > least_db, "{name}: {agreement:.1} dB");
    }
}

#[test]
fn a_telephone_format_that_is_not_read_gets_the_command_for_it() {
    let folder = tempfile::tempdir().unwrap();
    let speex = [&b"OggS"[..], &[0; 24], b"Speex   1.2"].concat();
    for (name, bytes, named, options) in [
        ("a.gsm", &[0xd0; 33][..], "GSM", "-f gsm "),
        ("a.g729", &[0xff; 20], "G.729", "-f g729 "),
        ("a.g723", &[0; 24], "G.723.1", "-f g723_1 "),
        ("a.raw", &[0; 20], "does not say its rate", "-f s16le -ar 8000 "),
        ("a.wav", b"#!AMR-WB\n", "AMR", ""),
        ("a.ogg", &speex, "Speex", ""),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        let message = read(&path).unwrap_err().to_string();
        let command = format!("with: ffmpeg {options}-i {} converted.wav", path.display());
        assert!(message.contains(named) && message.ends_with(&command), "{message}");
    }
}

#[test]
fn a_files_name_stays_one_word_in_the_command() {
    let folder = tempfile::tempdir().unwrap();
    let to_root = "../".repeat(std::env::current_dir().unwrap().components().count());
    let relative = std::path::Path::new(&to_root).join(folder.path().strip_prefix("/").unwrap());
    let word_for = |name| {
        fs::write(relative.join(name), "#!AMR\n").unwrap();
        let message = read(&relative.join(name)).unwrap_err().to_string();
        let word = message.rsplit_once(" -i ").unwrap().1.strip_suffix(" converted.wav").unwrap();
        let echo = Command::new("sh").args(["-c", &format!("printf '%s|' {word}")]).output();
        String::from_utf8(echo.unwrap().stdout).unwrap()
    };
    for name in ["12:30 Jo's call.amr", "$(echo a) `echo b`; \"c\" *.amr"] {
        assert_eq!(word_for(name), format!("./{}/{name}|", relative.display()));
    }
    assert_eq!(word_for("two\nlines.amr"), "FILE|");
}

#[test]
fn a_missing_empty_or_endless_recording_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.wav");
    let refusal = || read(&path).unwrap_err().to_string();
    assert!(refusal().contains("No such file"));
    fs::write(&path, "").unwrap();
    assert!(refusal().contains("not WAV"));
    save(&path, &Pcm { rate: SampleRate::WIDEBAND, samples: vec![] });
    assert!(refusal().contains("no samples"));
    let recorder = StereoRecorder::create(&path, super::rate(4_000)).unwrap();
    recorder.finish(std::time::Duration::from_secs(3_601)).unwrap();
    assert!(refusal().contains("longer than 60 minutes"));
    fs::write(folder.path().join("a.ulaw"), "").unwrap();
    assert!(read(&folder.path().join("a.ulaw")).unwrap_err().to_string().contains("no samples"));
}

#[test]
fn a_damaged_header_never_panics() {
    let (folder, _) = folder_with_source();
    let path = folder.path().join("damaged");
    for format in ["wav", "wav -b 24", "wav -e ima-adpcm", "flac", "vorbis", "mp3"] {
        sox(folder.path(), &format!("in.wav -t {format} short trim 0 0.05"));
        let sound = fs::read(folder.path().join("short")).unwrap();
        let mut refused = 0;
        for (index, byte) in (0..64).flat_map(|index| [(index, 0), (index, 0xff)]) {
            let mut damaged = sound.clone();
            damaged[index] = byte;
            fs::write(&path, damaged).unwrap();
            refused += usize::from(read(&path).is_err());
        }
        assert!(refused > 0 || format == "mp3", "{format}");
    }
}

mod outside_files {
    use std::path::PathBuf;

    use super::*;

    #[test]
    #[ignore = "needs files from outside the project"]
    fn each_recording_agrees_with_another_decoder() {
        let outside = PathBuf::from(std::env::var_os("VOXCHECK_OUTSIDE_FILES").unwrap());
        let formats = outside.join("audio/formats");
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(fs::read_dir(&formats).unwrap().count(), 22);
        for entry in fs::read_dir(&formats).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let ours = read(&formats.join(&name)).unwrap().samples;
            // sox cannot read every form: two have a plain twin, and one holds two frames.
            let reference = name.replace("-be-", "-le-").replace("-rf64", "");
            if name.contains("24bit-4byte") {
                assert_eq!(ours.len(), 2);
                continue;
            }
            fs::write(folder.path().join(&name), fs::read(formats.join(reference)).unwrap())
                .unwrap();
            sox(folder.path(), &format!("{name} -b 16 -e signed -c 1 out.wav"));
            let sound = hound::WavReader::open(folder.path().join("out.wav")).unwrap();
            let theirs: Vec<i16> = sound.into_samples().map(Result::unwrap).collect();
            assert_eq!(ours.len(), theirs.len(), "{name}");
            let only_rounding = ours.iter().zip(&theirs).all(|(a, b)| a.abs_diff(*b) <= 1);
            assert!(only_rounding || agreement_db(&theirs, &ours) > 35.0, "{name}");
        }
    }
}
