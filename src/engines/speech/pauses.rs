//! Shortens a voice's silences, since a bot takes a long one for the end of the caller's turn.

use std::time::Duration;

use crate::audio::Pcm;

const FRAME: Duration = Duration::from_millis(10);
/// A frame is quiet below this mean square, which is -36 dBFS. A breath lies under it.
const QUIET: f64 = 520.0 * 520.0;
/// The quiet that stays on each side of a sound, in frames. Two make the longest pause, which
/// leaves room for a listener to whom the fading end of a word is silence too.
const MARGIN: usize = 8;

/// `speech`, at full level, with no more than a margin of quiet before and after each sound.
pub(super) fn shortened(speech: &Pcm) -> Vec<i16> {
    let frames = Vec::from_iter(speech.samples.chunks(speech.rate.samples_in(FRAME)));
    let is_loud = Vec::from_iter(frames.iter().map(|frame| {
        let energy: f64 = frame.iter().map(|&sample| f64::from(sample).powi(2)).sum();
        energy >= QUIET * frame.len() as f64
    }));
    let stays = |index: usize| {
        is_loud[index.saturating_sub(MARGIN)..is_loud.len().min(index + MARGIN + 1)].contains(&true)
    };
    let mut samples = Vec::with_capacity(speech.samples.len());
    for (index, frame) in frames.iter().enumerate().filter(|&(index, _)| stays(index)) {
        // A frame beside a cut fades, so that the cut makes no click.
        let fades_in = index > 0 && !stays(index - 1);
        let fades_out = index + 1 < frames.len() && !stays(index + 1);
        samples.extend(frame.iter().enumerate().map(|(place, &sample)| {
            let along = place as f32 / frame.len() as f32;
            match (fades_in, fades_out) {
                (true, _) => (f32::from(sample) * along) as i16,
                (_, true) => (f32::from(sample) * (1.0 - along)) as i16,
                _ => sample,
            }
        }));
    }
    samples
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audio::SampleRate;

    const LOUD: i16 = 9000;

    /// The milliseconds of quiet and of sound, in turn, after those given are shortened.
    fn shortened_ms(stretches: &[usize]) -> Vec<usize> {
        let levels = stretches.iter().zip([200, LOUD].into_iter().cycle());
        let samples = levels.flat_map(|(ms, level)| vec![level; ms * 16]).collect();
        let short = shortened(&Pcm { rate: SampleRate::WIDEBAND, samples });
        short.chunk_by(|a, b| (*a == LOUD) == (*b == LOUD)).map(|run| run.len() / 16).collect()
    }

    #[test]
    fn long_silences_shrink_and_all_else_stays() {
        assert_eq!(shortened_ms(&[300, 200, 500, 10, 400]), [80, 200, 160, 10, 80]);
        assert_eq!(shortened_ms(&[30, 200, 160, 100, 70]), [30, 200, 160, 100, 70]);
        assert!(shortened_ms(&[300]).is_empty());
    }
}
