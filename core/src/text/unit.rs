//! Units of measure, by their symbols and their names in English, Spanish, German and French.

use super::lexeme::is_among;

/// Each unit's usual name, its symbols, and its other names in the singular.
const UNITS: &[(&str, &str, &str)] = &[
    ("microgram", "mcg ug μg", "microgramme microgramo mikrogramm"),
    ("milligram", "mg mgs", "milligramme miligramo milligramm"),
    ("gram", "g gr gm", "gramme gramo gramm"),
    ("kilogram", "kg kgs", "kilo kilogramme kilogramo kilogramm"),
    ("ounce", "oz", "onza unze"),
    ("pounds", "lb lbs", "pound"),
    ("milliliter", "ml mls cc", "millilitre mililitro"),
    ("centiliter", "cl", "centilitre centilitro zentiliter"),
    ("deciliter", "dl", "decilitre decilitro deziliter"),
    ("liter", "l", "litre litro"),
    ("teaspoon", "tsp", ""),
    ("tablespoon", "tbsp", ""),
    ("pint", "pt", ""),
    ("quart", "qt", ""),
    ("gallon", "gal", "galon"),
    ("millimeter", "mm", "millimetre milimetro"),
    ("centimeter", "cm", "centimetre centimetro zentimeter"),
    ("meter", "m", "metre metro"),
    ("kilometer", "km kms", "kilometre kilometro"),
    ("inch", "in", "pulgada zoll pouce"),
    ("foot", "ft", "feet"),
    ("yard", "yd yds", ""),
    ("mile", "mi", "milla meile"),
    ("millisecond", "ms", "milisegundo millisekunde milliseconde"),
    ("second", "sec secs seg sek", "segundo sekunde seconde"),
    ("minute", "min mins", "minuto"),
    ("hour", "h hr hrs std", "hora stunde heure"),
    ("day", "", "dia tag jour"),
    ("week", "wk wks", "semana woche semaine"),
    ("month", "mo mos", "mes monat mois"),
    ("year", "yr yrs", "ano jahr annee ans"),
    ("mile per hour", "mph", ""),
    ("kilometer per hour", "kph kmh", "stundenkilometer"),
    ("beats per minute", "bpm", ""),
    ("unit", "", "unidad einheit unite"),
    ("international unit", "iu", ""),
    ("milliequivalent", "meq", ""),
    ("millimole", "mmol", "milimol millimol"),
    ("millimeter of mercury", "mmhg", ""),
    ("calorie", "cal kcal", "kilocalorie caloria kalorie"),
    ("volt", "v", "voltio"),
    ("watt", "w", "vatio"),
    ("kilowatt", "kw", "kilovatio"),
    ("kilowatt hour", "kwh", "kilowattstunde kilowattheure"),
    ("kilobyte", "kb", ""),
    ("megabyte", "mb", "megaoctet"),
    ("gigabyte", "gb", "gig gigaoctet"),
    ("terabyte", "tb", "teraoctet"),
    ("megabit", "mbit", ""),
    ("gigabit", "gbit", ""),
    ("megabit per second", "mbps", ""),
    ("gigabit per second", "gbps", ""),
    // Words that lead a unit's name.
    ("square", "sq", ""),
    ("cubic", "cu", ""),
    ("fluid", "fl", ""),
    ("international", "", ""),
    ("beats", "", ""),
];

/// The usual name of the unit that `word` would be after a number.
pub(super) fn named(word: &str) -> Option<&'static str> {
    let singulars = ["", "s", "es", "n", "e", "en"].map(|ending| word.strip_suffix(ending));
    let found = UNITS.iter().find(|(name, symbols, names)| {
        is_among(word, symbols)
            || singulars.iter().flatten().any(|word| word == name || is_among(word, names))
    });
    found.map(|&(name, ..)| name)
}

/// Whether `word` is a unit, and too long to be likelier something else, as "in" is.
pub(super) fn is_surely_named(word: &str) -> bool {
    named(word).is_some() && !is_among(word, "in mi")
}
