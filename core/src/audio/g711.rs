//! G.711 mu-law, the telephone network's eight-bit companding.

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
