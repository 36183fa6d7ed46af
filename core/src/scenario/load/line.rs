//! Reads the `line:` block.

use super::field::Field;
use super::reader::Reader;
use crate::audio::SampleRate;
use crate::audio::line::{LineSettings, Noise, NoiseKind};

impl Reader<'_> {
    pub(super) fn line(&mut self, scenario: &Field, rate: SampleRate) -> Option<LineSettings> {
        let block = scenario.get("line")?;
        self.refuse_missing_audio(&block.key, self.speaking.lack_for_line());
        if !rate.hertz().is_multiple_of(SampleRate::NARROWBAND.hertz()) {
            let why = format!("cannot carry a microphone at {} Hz", rate.hertz());
            self.refuse(block, &["preset"], &why, "set `sample_rate` to a multiple of 8000");
        }
        Some(LineSettings {
            preset: block.choice("preset"),
            noise: block.get("noise").and_then(|noise| self.noise(noise)),
            packet_loss: block.number("packet_loss").unwrap_or_default(),
            jitter_ms: block.number("jitter_ms").unwrap_or_default() as u64,
            seed: block.number("seed").unwrap_or_default() as u64,
        })
    }

    fn noise(&mut self, block: &Field) -> Option<Noise> {
        let made = block.choice::<NoiseKind>("kind");
        let kind = match (block.get("file"), made) {
            (Some(file), None) => NoiseKind::File(self.playable(file)?),
            (None, Some(kind)) => kind,
            (None, None)
                if block.is_invalid() || block.get("kind").is_some_and(Field::is_invalid) =>
            {
                return None;
            }
            _ => {
                let help = "give `kind:` (white, pink or babble), or else `file:`";
                self.problems.error(&block.key, "a noise needs one source", help);
                return None;
            }
        };
        Some(Noise { kind, snr_db: block.number("snr_db")? })
    }
}
