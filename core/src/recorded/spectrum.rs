//! One side's power in each band and frame, and the line's own noise beneath it.

use std::time::Duration;

use realfft::RealFftPlanner;

use crate::audio::{Pcm, SampleRate};

/// From one frame to the next. A frame is four of these long, and is centred on its time.
pub(super) const HOP: Duration = Duration::from_millis(4);
/// Each band's lower edge, in hertz.
const EDGES: [f32; BANDS] = [90., 280., 470., 720., 1_030., 1_470., 2_030., 2_780., 3_600., 5_500.];
pub(super) const BANDS: usize = 10;
/// The noise is measured on this share of the quietest stretches, each this many frames long.
const QUIETEST_SHARE: usize = 12;
const QUIET_FRAMES: usize = 25;
/// What rounding to 16 bits, and a codec, leave in a band that is otherwise empty.
const LEAST_NOISE: f32 = 0.5;
/// A key's two tones lie in these bands, and hold nearly all of its power.
const KEY_TONES: [(f32, f32); 2] = [(660.0, 980.0), (1_170.0, 1_680.0)];
const KEY_PURITY: f32 = 0.9;
const SHORTEST_KEY: usize = 7;

pub(super) type Bands = [f32; BANDS];

pub(super) struct Spectrum {
    pub(super) rate: SampleRate,
    /// The mean square of the samples, by frame and band.
    pub(super) frames: Vec<Bands>,
    pub(super) noise: Bands,
    /// How many of a frame's bins each band has.
    pub(super) widths: Bands,
    /// Whether each frame is of a key's tone.
    pub(super) keys: Vec<bool>,
}

impl Spectrum {
    pub(super) fn of(pcm: &Pcm) -> Self {
        let (hop, rate) = (pcm.rate.samples_in(HOP), pcm.rate);
        let (length, hertz) = (4 * hop, rate.hertz() as f32 / (4 * hop) as f32);
        let fft = RealFftPlanner::<f32>::new().plan_fft_forward(length);
        let hann = |at: usize| (std::f32::consts::PI * at as f32 / length as f32).sin().powi(2);
        let window = Vec::from_iter((0..length).map(hann));
        let scale = 2.0 / (length as f32 * window.iter().map(|it| it * it).sum::<f32>());
        let band_of = |bin: usize| EDGES.iter().rposition(|&edge| edge <= bin as f32 * hertz);
        let bands = Vec::from_iter((0..=length / 2).map(band_of));
        let mut widths = [0.0; BANDS];
        bands.iter().flatten().for_each(|&band| widths[band] += 1.0);

        let (mut input, mut output) = (fft.make_input_vec(), fft.make_output_vec());
        let (mut scratch, mut powers) = (fft.make_scratch_vec(), vec![0.0; output.len()]);
        let (mut frames, mut keys) = (Vec::new(), Vec::new());
        for centre in (0..pcm.samples.len()).step_by(hop) {
            for (at, (value, weight)) in input.iter_mut().zip(&window).enumerate() {
                let sample = pcm.samples.get((centre + at).wrapping_sub(length / 2));
                *value = f32::from(sample.copied().unwrap_or_default()) * weight;
            }
            fft.process_with_scratch(&mut input, &mut output, &mut scratch).expect("the sizes fit");
            let mut frame = [0.0; BANDS];
            for ((power, bin), band) in powers.iter_mut().zip(&output).zip(&bands) {
                *power = bin.norm_sqr() * scale;
                band.iter().for_each(|&band| frame[band] += *power);
            }
            keys.push(is_key(&powers, hertz, frame.iter().sum()));
            frames.push(frame);
        }
        Self { rate, noise: noise_of(&frames), frames, widths, keys: lasting(keys) }
    }

    /// The sample at the middle of `frame`.
    pub(super) fn sample_of(&self, frame: usize) -> usize {
        frame * self.rate.samples_in(HOP)
    }

    /// Each frame's power beyond the noise's.
    pub(super) fn excess(&self) -> Vec<f32> {
        let noise: f32 = self.noise.iter().sum();
        self.frames.iter().map(|frame| (frame.iter().sum::<f32>() - noise).max(0.0)).collect()
    }
}

/// Whole stretches are ranked, so that chance lows of single frames do not drag the mean down.
fn noise_of(frames: &[Bands]) -> Bands {
    let power = |stretch: &&[Bands]| stretch.as_flattened().iter().sum::<f32>();
    let mut stretches =
        Vec::from_iter(frames.chunks_exact(QUIET_FRAMES).map(|it| (power(&it), it)));
    stretches.sort_by(|a, b| a.0.total_cmp(&b.0));
    let typical = stretches.get(stretches.len() / QUIETEST_SHARE).map_or(0.0, |it| it.0);
    stretches.retain(|it| (typical / 2.0..=typical * 1.6).contains(&it.0));
    let count = (stretches.len() * QUIET_FRAMES).max(1) as f32;
    std::array::from_fn(|band| {
        let quiet = stretches.iter().flat_map(|it| it.1).map(|frame| frame[band]);
        (quiet.sum::<f32>() / count).max(LEAST_NOISE)
    })
}

fn is_key(powers: &[f32], hertz: f32, whole: f32) -> bool {
    let [low, high] = KEY_TONES.map(|(from, until)| {
        let peaks = (from / hertz).round() as usize..=(until / hertz).round() as usize;
        peaks.map(|bin| powers[bin - 1..=bin + 1].iter().sum()).fold(0.0, f32::max)
    });
    low + high > KEY_PURITY * whole && low.min(high) > low.max(high) / 8.0
}

/// The runs that are long enough for a key, with the frames in which they begin and end.
fn lasting(keys: Vec<bool>) -> Vec<bool> {
    let (mut widened, mut start) = (vec![false; keys.len()], 0_usize);
    for run in keys.chunk_by(|a, b| a == b) {
        if run[0] && run.len() >= SHORTEST_KEY {
            widened[start.saturating_sub(4)..(start + run.len() + 4).min(keys.len())].fill(true);
        }
        start += run.len();
    }
    widened
}
