//! How far apart two runs of phonemes sound.

/// Each vowel's height, backness and rounding, in steps of about one audible difference.
const VOWELS: [(&str, [f32; 3]); 17] = [
    ("i", [3.0, 0.0, 0.0]),
    ("yʏ", [2.8, 0.2, 1.0]),
    ("ɪ", [2.5, 0.4, 0.0]),
    ("ᵻɨ", [2.3, 0.8, 0.0]),
    ("e", [2.0, 0.0, 0.0]),
    ("øœ", [1.6, 0.4, 1.0]),
    ("ɛ", [1.2, 0.1, 0.0]),
    ("æ", [0.4, 0.1, 0.0]),
    ("a", [0.0, 0.8, 0.0]),
    ("əɐ", [1.3, 1.0, 0.0]),
    ("ɜɚ", [1.5, 1.1, 0.3]),
    ("ʌ", [0.9, 1.4, 0.0]),
    ("ɑɒ", [0.1, 1.9, 0.2]),
    ("ɔ", [1.0, 2.0, 0.7]),
    ("o", [1.9, 2.0, 1.0]),
    ("ʊ", [2.5, 1.6, 0.8]),
    ("u", [3.0, 2.0, 1.0]),
];
/// Unstressed, any vowel may become one of these.
const REDUCED: &str = "əɐᵻɚ";
/// Sounds that come and go with the speaker.
const WEAK: &str = "əɐᵻɪʊhjʔ";
const GLIDES: &str = "ɹrʁw";

#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Stop,
    Fricative,
    Nasal,
    Approximant,
}
use Manner::*;

/// The voiceless and the voiced consonants of each manner and place, from the lips to the throat.
const CONSONANTS: [(&str, &str, Manner, f32); 16] = [
    ("p", "b", Stop, 0.0),
    ("tʔ", "dɾ", Stop, 2.0),
    ("k", "ɡg", Stop, 4.0),
    ("f", "vβ", Fricative, 0.5),
    ("θ", "ð", Fricative, 1.0),
    ("s", "z", Fricative, 2.0),
    ("ʃç", "ʒʝ", Fricative, 3.0),
    ("x", "ɣ", Fricative, 4.0),
    ("h", "", Fricative, 5.0),
    ("", "m", Nasal, 0.0),
    ("", "n", Nasal, 2.0),
    ("", "ŋɲ", Nasal, 3.5),
    ("", "wɥ", Approximant, 0.0),
    ("", "l", Approximant, 2.0),
    ("", "ɹrʁ", Approximant, 3.5),
    ("", "jʎ", Approximant, 5.0),
];

/// A phoneme, or a letter of a language that eSpeak does not read.
#[derive(Clone, Copy)]
pub(super) struct Sound {
    symbol: char,
    class: Class,
    /// The cost of adding or dropping it.
    weight: f32,
}

#[derive(Clone, Copy)]
enum Class {
    Vowel { position: [f32; 3], is_reduced: bool },
    Consonant { is_voiced: bool, manner: Manner, place: f32 },
    Other,
}

/// The sounds in `symbols`, without stress, length, spaces or punctuation.
pub(super) fn sounds(symbols: &str) -> Vec<Sound> {
    let is_sound = |symbol: &char| symbol.is_alphanumeric() && !"ˈˌːʲ".contains(*symbol);
    symbols.chars().filter(is_sound).map(Sound::new).collect()
}

impl Sound {
    fn new(symbol: char) -> Self {
        let vowel = VOWELS.iter().find(|(symbols, _)| symbols.contains(symbol));
        let vowel = vowel
            .map(|&(_, position)| Class::Vowel { position, is_reduced: REDUCED.contains(symbol) });
        let consonant = CONSONANTS.iter().find_map(|&(voiceless, voiced, manner, place)| {
            let is_voiced = voiced.contains(symbol);
            (is_voiced || voiceless.contains(symbol)).then_some(Class::Consonant {
                is_voiced,
                manner,
                place,
            })
        });
        let weight = match vowel.is_some() || GLIDES.contains(symbol) {
            _ if WEAK.contains(symbol) => 0.35,
            true => 0.6,
            false => 0.8,
        };
        Self { symbol, class: vowel.or(consonant).unwrap_or(Class::Other), weight }
    }

    /// The cost of hearing one for the other, from 0 to 1.
    fn against(self, other: Self) -> f32 {
        let cost_if = |differs: bool, cost: f32| if differs { cost } else { 0.0 };
        match (self.class, other.class) {
            _ if self.symbol == other.symbol => 0.0,
            (
                Class::Vowel { position: one, is_reduced },
                Class::Vowel { position: two, is_reduced: is_other_reduced },
            ) => {
                let squares: f32 = one.iter().zip(two).map(|(a, b)| (a - b).powi(2)).sum();
                let share = if is_reduced || is_other_reduced { 0.6 } else { 1.0 };
                (0.3 * squares.sqrt()).min(0.7) * share
            }
            (
                Class::Consonant { is_voiced, manner, place },
                Class::Consonant { is_voiced: voiced, manner: other_manner, place: other_place },
            ) => {
                let moved = (0.2 * (place - other_place).abs()).min(0.45);
                (cost_if(is_voiced != voiced, 0.3) + cost_if(manner != other_manner, 0.5) + moved)
                    .min(1.0)
            }
            _ => 1.0,
        }
    }
}

/// The cheapest edits that make `wanted` of some heard sounds, which are given one at a time.
pub(super) struct Alignment<'a> {
    wanted: &'a [Sound],
    /// The cost of each beginning of `wanted`.
    costs: Vec<f32>,
}

impl<'a> Alignment<'a> {
    pub(super) fn new(wanted: &'a [Sound]) -> Self {
        let mut costs = vec![0.0];
        for (index, sound) in wanted.iter().enumerate() {
            costs.push(costs[index] + sound.weight);
        }
        Self { wanted, costs }
    }

    pub(super) fn hear(&mut self, heard: Sound) {
        let mut diagonal = self.costs[0];
        self.costs[0] += heard.weight;
        for (index, wanted) in self.wanted.iter().enumerate() {
            let swapped = diagonal + wanted.against(heard);
            diagonal = self.costs[index + 1];
            self.costs[index + 1] =
                swapped.min(diagonal + heard.weight).min(self.costs[index] + wanted.weight);
        }
    }

    pub(super) fn cost(&self) -> f32 {
        self.costs[self.wanted.len()]
    }

    /// No more sounds can bring the cost below this.
    pub(super) fn lowest_cost(&self) -> f32 {
        self.costs.iter().copied().fold(f32::INFINITY, f32::min)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(wanted: &str, heard: &str) -> f32 {
        let wanted = sounds(wanted);
        let mut alignment = Alignment::new(&wanted);
        sounds(heard).into_iter().for_each(|sound| alignment.hear(sound));
        alignment.cost()
    }

    #[test]
    fn stress_and_spaces_cost_nothing_and_a_like_sound_costs_less_than_another() {
        assert_eq!(cost("sˈɛlɪbɹˌɛks", "sɛlɪ bɹˈɛks."), 0.0);
        let costs = ["bɪn", "tɪn", "lɪn", "lʊk"].map(|heard| cost("pɪn", heard));
        assert!(costs.is_sorted_by(|a, b| a < b), "{costs:?}");
        assert_eq!(cost("pɪn", "spɪn"), cost("spɪn", "pɪn"));
        assert_eq!(cost("東京", "東北"), 1.0);
    }
}
