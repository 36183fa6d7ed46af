//! Changes the sample rate without moving anything in time.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler as _};

use super::{Pcm, SampleRate};

/// Samples at the lower rate that the filter spans at least; keeps 88% of the band flat.
const FILTER_LENGTH: usize = 256;

impl Pcm {
    /// The same sound at `rate`. Each moment keeps its time, and the tail is whole.
    pub fn resampled(&self, rate: SampleRate) -> Pcm {
        let mut resampler = Resampler::new(self.rate, rate);
        let mut samples = Vec::with_capacity(rate.samples_in(self.duration()));
        resampler.push(&self.samples, &mut samples);
        resampler.flush(&mut samples);
        Pcm { rate, samples }
    }
}

/// Resamples a stream in chunks of any size. The output equals [`Pcm::resampled`] of the whole.
pub struct Resampler {
    from: SampleRate,
    /// `None` when the rates are equal.
    filter: Option<Filter>,
}

impl Resampler {
    pub fn new(from: SampleRate, to: SampleRate) -> Self {
        Self { from, filter: (from != to).then(|| Filter::new(from, to)) }
    }

    pub fn input_rate(&self) -> SampleRate {
        self.from
    }

    /// Appends what is ready. Some tens of milliseconds stay inside until more input or a flush.
    pub fn push(&mut self, input: &[i16], output: &mut Vec<i16>) {
        match &mut self.filter {
            Some(filter) => filter.push(input, output),
            None => output.extend_from_slice(input),
        }
    }

    /// Appends the rest of the stream. The next push begins a new one.
    pub fn flush(&mut self, output: &mut Vec<i16>) {
        if let Some(filter) = &mut self.filter {
            filter.flush(output);
        }
    }
}

struct Filter {
    fft: Fft<f32>,
    block_in: Vec<f32>,
    block_out: Vec<f32>,
    /// Samples of this stream taken in.
    taken: usize,
    /// Samples of this stream made, the filter's delay included.
    made: usize,
}

impl Filter {
    fn new(from: SampleRate, to: SampleRate) -> Self {
        let (from, to) = (from.hertz() as usize, to.hertz() as usize);
        let common = greatest_common_divisor(from, to);
        // The delay is half a block, which is whole samples at both rates only for an even count.
        let periods = FILTER_LENGTH.div_ceil(from.min(to) / common).next_multiple_of(2);
        let fft = Fft::new(from, to, periods * from / common, 1, FixedSync::Both)
            .expect("the rates and the block are above zero");
        let block_in = vec![0.0; fft.input_frames_next()];
        let block_out = vec![0.0; fft.output_frames_next()];
        Self { fft, block_in, block_out, taken: 0, made: 0 }
    }

    fn push(&mut self, mut input: &[i16], output: &mut Vec<i16>) {
        while !input.is_empty() {
            let filled = self.taken % self.block_in.len();
            let room = &mut self.block_in[filled..];
            let (head, rest) = input.split_at(room.len().min(input.len()));
            room.iter_mut().zip(head).for_each(|(slot, &sample)| *slot = f32::from(sample));
            self.taken += head.len();
            input = rest;
            if head.len() == room.len() {
                self.convert_block(usize::MAX, output);
            }
        }
    }

    fn flush(&mut self, output: &mut Vec<i16>) {
        let length = (self.taken * self.block_out.len()).div_ceil(self.block_in.len());
        let end = self.fft.output_delay() + length;
        let mut filled = self.taken % self.block_in.len();
        while self.made < end {
            self.block_in[std::mem::take(&mut filled)..].fill(0.0);
            self.convert_block(end, output);
        }
        self.fft.reset();
        (self.taken, self.made) = (0, 0);
    }

    /// Appends the next block, less the filter's delay and whatever lies past `end`.
    fn convert_block(&mut self, end: usize, output: &mut Vec<i16>) {
        let (frames_in, frames_out) = (self.block_in.len(), self.block_out.len());
        let source = InterleavedSlice::new(&self.block_in, 1, frames_in).expect("one channel");
        let mut sink =
            InterleavedSlice::new_mut(&mut self.block_out, 1, frames_out).expect("one channel");
        self.fft.process_into_buffer(&source, &mut sink, None).expect("blocks of its own sizes");
        let delay = self.fft.output_delay().saturating_sub(self.made);
        let wanted = self.block_out.iter().take(end - self.made).skip(delay);
        output.extend(wanted.map(|sample| sample.round() as i16));
        self.made += frames_out;
    }
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
