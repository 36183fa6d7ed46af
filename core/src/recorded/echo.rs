//! How much of the other side's sound comes back on this one, and how late.
//!
//! The echo is not taken out, which a codec on its way would defeat. It is counted as noise.

use super::spectrum::{BANDS, Bands, Spectrum};

/// Half a second, in frames.
const LONGEST_DELAY: usize = 125;
/// Fewer frames of the other side's speech show nothing.
const FEWEST_FRAMES: usize = 40;
/// How closely the level of an echo follows that of its source.
const LEAST_CORRELATION: f32 = 0.6;
/// What is louder than -8 dB is speech over the other's, and no echo.
const LOUDEST: f32 = 0.16;
/// The echo may be this much over its usual share, and this many frames off its delay.
const MARGIN: f32 = 3.0;
const SPREAD: usize = 3;

pub(super) struct Echo<'a> {
    source: &'a Spectrum,
    delay: usize,
    gain: f32,
}

impl<'a> Echo<'a> {
    /// That of `source` in `own`, if there is one.
    pub(super) fn find(own: &Spectrum, source: &'a Spectrum) -> Option<Self> {
        let (heard, said) = (own.excess(), source.excess());
        let floor: f32 = own.noise.iter().sum();
        let loudest = said.iter().copied().fold(0.0, f32::max);
        let loud = Vec::from_iter((0..said.len()).filter(|&at| said[at] > loudest / 300.0));
        let levels = |powers: &[f32]| Vec::from_iter(powers.iter().map(|it| (it + floor).ln()));
        let (heard_level, said_level) = (levels(&heard), levels(&said));
        let (heard, said) = (&heard, &said);
        let quieter = |delay: usize| {
            let is_quieter =
                move |&at: &usize| heard.get(at + delay).is_some_and(|&it| it < said[at]);
            loud.iter().copied().filter(is_quieter)
        };
        let fits = (0..=LONGEST_DELAY).filter_map(|delay| {
            let pairs = quieter(delay).map(|at| (said_level[at], heard_level[at + delay]));
            Some((correlation(pairs)?, delay))
        });
        let (fit, delay) = fits.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let mut shares = Vec::from_iter(quieter(delay).map(|at| heard[at + delay] / said[at]));
        let middle = shares.len() / 2;
        let gain = *shares.select_nth_unstable_by(middle, f32::total_cmp).1;
        (fit >= LEAST_CORRELATION && gain <= LOUDEST).then_some(Self { source, delay, gain })
    }

    /// The most power that the echo may have at `frame`.
    pub(super) fn at(&self, frame: usize) -> Bands {
        let until = (frame + SPREAD + 1).saturating_sub(self.delay).min(self.source.frames.len());
        let near = &self.source.frames[frame.saturating_sub(self.delay + SPREAD).min(until)..until];
        let mut most = [0.0; BANDS];
        for (band, most) in most.iter_mut().enumerate() {
            *most = MARGIN * self.gain * near.iter().map(|it| it[band]).fold(0.0, f32::max);
        }
        // A codec spreads its own noise over every band.
        let spread = most.iter().sum::<f32>() / 2_000.0;
        most.map(|power| power + spread)
    }
}

fn correlation(pairs: impl Iterator<Item = (f32, f32)>) -> Option<f32> {
    let mut sums = [0.0_f64; 6];
    for (x, y) in pairs.map(|(x, y)| (f64::from(x), f64::from(y))) {
        sums.iter_mut().zip([1.0, x, y, x * x, y * y, x * y]).for_each(|(sum, it)| *sum += it);
    }
    let [n, x, y, xx, yy, xy] = sums;
    let spread = ((n * xx - x * x) * (n * yy - y * y)).sqrt();
    (n >= FEWEST_FRAMES as f64 && spread > n).then(|| ((n * xy - x * y) / spread) as f32)
}
