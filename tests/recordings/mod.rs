//! Recordings in the codecs that sox cannot write. `make.sh` had ffmpeg make them.

use std::f64::consts::TAU;
use std::fs;
use std::path::{Path, PathBuf};

use voxcheck_core::audio::{Pcm, read, read_channel};

const SWEEP_SECONDS: f64 = 0.3;

/// Each file, its rate, and how many milliseconds of padding its container leaves at its end.
const FILES: [(&str, u32, u128); 15] = [
    ("aac.m4a", 44_100, 0),
    ("aac-after-video.mp4", 16_000, 0),
    ("aac-fragments.m4a", 16_000, 20),
    ("aac-tagged.m4a", 16_000, 0),
    ("aac.mka", 16_000, 20),
    ("alac.m4a", 8_000, 0),
    ("g722.wav", 16_000, 0),
    ("opus-left.webm", 48_000, 20),
    ("opus-live.webm", 48_000, 20),
    ("opus-short-frames.ogg", 48_000, 0),
    ("opus-voice.ogg", 48_000, 0),
    ("opus.mp4", 48_000, 0),
    ("opus.ogg", 48_000, 0),
    ("vorbis.webm", 8_000, 32),
    ("wideband.g722", 16_000, 0),
];

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings/files").join(name)
}

/// The ratio in decibels of the sweep, begun at `start` seconds, to how `pcm` differs from it.
fn agreement_db(pcm: &Pcm, start: f64) -> f64 {
    let times = (0..).map(|index| start + f64::from(index) / f64::from(pcm.rate.hertz()));
    let sweep = times
        .take_while(|&time| time < SWEEP_SECONDS)
        .map(|time| 8_192.0 * (TAU * (200.0 * time + 4_000.0 * time * time)).sin());
    let (signal, error) = sweep.zip(&pcm.samples).fold((0.0, 0.0), |sums, (wanted, &got)| {
        (sums.0 + wanted.powi(2), sums.1 + (wanted - f64::from(got)).powi(2))
    });
    10.0 * (signal / error).log10()
}

/// What `read` makes of the file `name` once `change` has had its bytes.
fn read_changed(name: &str, change: impl FnOnce(&mut Vec<u8>)) -> Result<Pcm, String> {
    let (folder, mut bytes) = (tempfile::tempdir().unwrap(), fs::read(file(name)).unwrap());
    change(&mut bytes);
    fs::write(folder.path().join(name), bytes).unwrap();
    read(&folder.path().join(name)).map_err(|error| error.to_string())
}

fn place_of(mark: &[u8], bytes: &[u8]) -> usize {
    bytes.windows(mark.len()).rposition(|window| window == mark).unwrap()
}

#[test]
fn each_codec_gives_the_sound_with_no_shift_and_at_its_length() {
    assert_eq!(fs::read_dir(file("")).unwrap().count(), FILES.len());
    for (name, hertz, padding_ms) in FILES {
        let pcm = read_channel(&file(name), 0).unwrap();
        assert_eq!(pcm.rate.hertz(), hertz, "{name}");
        // Opus at 8 kHz is half of one such sample late.
        let nearest = [-0.000_05, 0.0].map(|shift| agreement_db(&pcm, shift));
        assert!(nearest.iter().any(|&db| db > 9.0), "{name}: {nearest:?} dB");
        assert!(agreement_db(&pcm, 0.000_2) < 3.0, "{name}: a shift would not show");
        let length = pcm.duration().as_millis();
        assert!((298..=300 + padding_ms).contains(&length), "{name}: {length} ms");
    }
    assert_eq!(read_channel(&file("opus-left.webm"), 1).unwrap().audible_span(), None);
}

#[test]
fn an_m4a_is_played_as_it_was_trimmed_and_a_spliced_one_is_refused() {
    let trimmed = read_changed("aac.m4a", |bytes| {
        let (list, header) = (place_of(b"elst", bytes), place_of(b"mvhd", bytes));
        let ticks_a_second = u32::from_be_bytes(*bytes[header + 16..].first_chunk().unwrap());
        let edit = [ticks_a_second / 10, 1_024 + 4_410].map(u32::to_be_bytes).concat();
        bytes[list + 12..list + 20].copy_from_slice(&edit);
    });
    let trimmed = trimmed.unwrap();
    assert_eq!(trimmed.samples.len(), 4_410);
    assert!(agreement_db(&trimmed, 0.1) > 10.0);

    let with_edit_before = |start: i32| {
        read_changed("aac.m4a", |bytes| {
            let list = place_of(b"elst", bytes);
            for name in [b"moov", b"trak", b"edts", b"elst"] {
                let place = place_of(name, bytes) - 4;
                let size = u32::from_be_bytes(*bytes[place..].first_chunk().unwrap());
                bytes[place..place + 4].copy_from_slice(&(size + 12).to_be_bytes());
            }
            bytes[list + 11] = 2;
            bytes.splice(list + 12..list + 12, [50, start, 1 << 16].map(i32::to_be_bytes).concat());
        })
    };
    assert!(with_edit_before(0).unwrap_err().contains("spliced from several parts"));
    assert!(with_edit_before(-1).unwrap() == read(&file("aac.m4a")).unwrap());
}

#[test]
fn a_recording_that_was_cut_off_is_read_as_far_as_it_goes_or_named() {
    let halve = |bytes: &mut Vec<u8>| bytes.truncate(bytes.len() / 2);
    let pcm = read_changed("opus-live.webm", halve).unwrap();
    assert!(pcm.duration().as_millis() > 50 && agreement_db(&pcm, 0.0) > 10.0);
    // Its index comes last.
    let refusal = read_changed("aac.m4a", halve).unwrap_err();
    assert!(refusal.contains("this MP4 or M4A file cannot be decoded"), "{refusal}");
}

#[test]
fn a_damaged_recording_never_panics() {
    for (name, ..) in FILES {
        let mut refused = 0;
        for place in (0..fs::read(file(name)).unwrap().len()).step_by(23) {
            for byte in [0, 0xff] {
                refused += usize::from(read_changed(name, |bytes| bytes[place] = byte).is_err());
            }
        }
        // Any bytes are G.722.
        assert_eq!(refused == 0, name.ends_with(".g722"), "{name}");
    }
}
