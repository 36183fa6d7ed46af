//! G.711, the telephone network's eight-bit companding.

use audio_codec::Encoder;
use audio_codec::pcma::PcmaEncoder;

use super::pcm::is_audible;

/// Added to a 14-bit magnitude, so that each segment starts at a power of two.
const BIAS: i32 = 33;
const LARGEST_BIASED: i32 = 0x1fff;
const NEGATIVE: u8 = 0x80;

pub fn encode_mu_law(sample: i16) -> u8 {
    let rounded = (i32::from(sample) + 2) >> 2;
    let biased = (rounded.abs() + BIAS).min(LARGEST_BIASED);
    let segment = biased.ilog2() - 5;
    let step = (biased >> (segment + 1)) & 0xf;
    let sign = if rounded < 0 { NEGATIVE } else { 0 };
    !(sign | (segment as u8) << 4 | step as u8)
}

pub fn decode_mu_law(code: u8) -> i16 {
    let bits = !code;
    let (segment, step) = ((bits >> 4) & 7, i32::from(bits & 0xf));
    let magnitude = (4 * (((2 * step + BIAS) << segment) - BIAS)) as i16;
    if bits & NEGATIVE == 0 { magnitude } else { -magnitude }
}

/// A sample that is barely audible would round to one that is not, and the speech that the bot
/// gets would end sooner than the speech that is timed. It takes the next louder code instead.
pub fn encode_speech_as_mu_law(samples: &[i16]) -> Vec<u8> {
    let encode = |&sample: &i16| {
        let code = encode_mu_law(sample);
        code - u8::from(is_audible(sample) && !is_audible(decode_mu_law(code)))
    };
    samples.iter().map(encode).collect()
}

/// In A-law, a sample that is nearly audible would round to one that is. It takes a quieter code.
pub fn encode_speech_as_a_law(samples: &[i16]) -> Vec<u8> {
    const LOUDEST_QUIET: i16 = 312;
    let quieted = |&sample: &i16| match is_audible(sample) {
        true => sample,
        false => sample.clamp(-LOUDEST_QUIET, LOUDEST_QUIET),
    };
    PcmaEncoder::new().encode(&Vec::from_iter(samples.iter().map(quieted)))
}

#[cfg(test)]
mod tests {
    use audio_codec::Decoder;
    use audio_codec::pcma::PcmaDecoder;

    use super::*;

    #[test]
    fn the_bot_gets_just_those_samples_as_audible_that_are_timed_so() {
        let all = Vec::from_iter(i16::MIN..=i16::MAX);
        let mu_law = encode_speech_as_mu_law(&all).into_iter().map(decode_mu_law).collect();
        for heard in [mu_law, PcmaDecoder::new().decode(&encode_speech_as_a_law(&all))] {
            assert_eq!(heard.len(), all.len());
            for (&sent, heard) in all.iter().zip(heard) {
                assert_eq!(is_audible(heard), is_audible(sent), "{sent}");
            }
        }
    }
}
