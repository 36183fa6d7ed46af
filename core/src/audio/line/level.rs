//! How loud speech is while it goes on, after method B of ITU-T P.56.

use crate::audio::Pcm;

const SMOOTHING_SECONDS: f64 = 0.03;
/// A pause shorter than this counts as speech.
const HANGOVER_SECONDS: f64 = 0.2;
/// Speech is active while its envelope is within this of the level itself.
const MARGIN_DB: f64 = 15.9;
const REFINEMENTS: usize = 8;

/// The RMS sample value over the active part of `clips`; `None` if nothing in them is audible.
pub(super) fn active_speech_level(clips: &[&Pcm]) -> Option<f64> {
    clips.iter().find_map(|clip| clip.audible_span())?;
    let energy: f64 = clips.iter().map(|clip| energy(clip)).sum();
    let whole: f64 = clips.iter().map(|clip| clip.duration().as_secs_f64()).sum();
    // The threshold depends on the level and the level on the threshold; both settle quickly.
    let mut level = (energy / whole).sqrt();
    for _ in 0..REFINEMENTS {
        let threshold = level / 10_f64.powf(MARGIN_DB / 20.0);
        let active: f64 = clips.iter().map(|clip| active_seconds(clip, threshold)).sum();
        if active > 0.0 {
            level = (energy / active).sqrt();
        }
    }
    Some(level)
}

fn energy(clip: &Pcm) -> f64 {
    let squares: f64 = clip.samples.iter().map(|&sample| f64::from(sample).powi(2)).sum();
    squares / f64::from(clip.rate.hertz())
}

fn active_seconds(clip: &Pcm, threshold: f64) -> f64 {
    let hertz = f64::from(clip.rate.hertz());
    let follow = 1.0 - (-1.0 / (hertz * SMOOTHING_SECONDS)).exp();
    let (mut rough, mut envelope, mut hangover) = (0.0, 0.0, 0_u32);
    let active = clip.samples.iter().filter(|&&sample| {
        rough += follow * (f64::from(sample).abs() - rough);
        envelope += follow * (rough - envelope);
        let renewed = envelope >= threshold;
        hangover =
            if renewed { (HANGOVER_SECONDS * hertz) as u32 } else { hangover.saturating_sub(1) };
        hangover > 0
    });
    active.count() as f64 / hertz
}
