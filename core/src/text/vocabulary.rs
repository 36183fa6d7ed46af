//! The words around numbers in Spanish, German and French.
//!
//! Words are in lower case, without accents. Spaces part a list's words; `|` parts its phrases.

use super::lexeme::is_among;
use super::locale::Language;

pub(super) struct Vocabulary {
    pub language: Language,
    pub months: &'static str,
    /// The words for 1 that are also "a".
    pub articles: &'static str,
    pub decimal_marks: &'static str,
    pub minus: &'static str,
    pub and_a_half: &'static str,
    pub percent: &'static str,
    /// Each currency's sign, and its names.
    pub currencies: &'static [(&'static str, &'static str)],
    pub cents: &'static str,
    /// What follows the hour of a time.
    pub oclock: &'static str,
    /// Phrases after the hour, and the minutes that they add.
    pub parts_of_hour: &'static [(&'static str, i64)],
    pub morning: &'static str,
    pub evening: &'static str,
    /// Words that are also written in other ways, and those ways.
    pub spellings: &'static [(&'static str, &'static str)],
}

impl Vocabulary {
    /// None for English, and for languages whose words are not known.
    pub fn of(language: Language) -> Option<&'static Self> {
        [&SPANISH, &GERMAN, &FRENCH].into_iter().find(|known| known.language == language)
    }

    /// The sign of the currency with this name.
    pub fn currency_sign(&self, name: &str) -> Option<&'static str> {
        self.currencies.iter().find(|(_, names)| is_among(name, names)).map(|&(sign, _)| sign)
    }
}

static SPANISH: Vocabulary = Vocabulary {
    language: Language::Spanish,
    months: "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    articles: "un una",
    decimal_marks: "coma punto",
    minus: "menos",
    and_a_half: "y medio|y media",
    percent: "por ciento|por cien|porciento",
    currencies: &[
        ("$", "dolar dolares peso pesos"),
        ("€", "euro euros"),
        ("£", "libra libras"),
        ("¥", "yen yenes"),
        ("₹", "rupia rupias"),
    ],
    cents: "centimo centimos centavo centavos",
    oclock: "h hs hrs horas",
    parts_of_hour: &[("y media", 30), ("y cuarto", 15), ("menos cuarto", -15), ("en punto", 0)],
    morning: "de la manana|de la madrugada",
    evening: "de la tarde|de la noche|del mediodia",
    spellings: &[
        ("degrees", "grado grados"),
        ("avenida", "av avda"),
        ("plaza", "pl pza"),
        ("carretera", "ctra"),
    ],
};

static GERMAN: Vocabulary = Vocabulary {
    language: Language::German,
    months: "januar februar marz april mai juni juli august september oktober november dezember",
    articles: "ein eine einen einem einer",
    decimal_marks: "komma",
    minus: "minus",
    and_a_half: "einhalb",
    percent: "prozent",
    currencies: &[
        ("$", "dollar dollars"),
        ("€", "euro euros"),
        ("£", "pfund"),
        ("¥", "yen"),
        ("₹", "rupie rupien"),
    ],
    cents: "cent cents",
    oclock: "uhr",
    parts_of_hour: &[],
    morning: "morgens|vormittags|am morgen|am vormittag",
    evening: "nachmittags|abends|am nachmittag|am abend",
    spellings: &[("degrees", "grad"), ("platz", "pl"), ("nummer", "nr")],
};

static FRENCH: Vocabulary = Vocabulary {
    language: Language::French,
    months: "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    articles: "un une",
    decimal_marks: "virgule",
    minus: "moins",
    and_a_half: "et demi|et demie",
    percent: "pour cent|pourcent|pourcents",
    currencies: &[
        ("$", "dollar dollars"),
        ("€", "euro euros"),
        ("£", "livre livres"),
        ("¥", "yen yens"),
        ("₹", "roupie roupies"),
    ],
    cents: "centime centimes cents",
    oclock: "h heure heures",
    parts_of_hour: &[("et demie", 30), ("et quart", 15), ("moins le quart", -15)],
    morning: "du matin",
    evening: "du soir|de l apres midi",
    spellings: &[
        ("degrees", "degre degres"),
        ("avenue", "av"),
        ("boulevard", "bd blvd"),
        ("place", "pl"),
        ("saint", "st"),
        ("sainte", "ste"),
    ],
};
