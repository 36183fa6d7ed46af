//! Each kind of value, in the forms that are equal and beside those that only come near.

use crate::text::{Locale, contains_spoken, mentions};

/// In each row, forms parted by `|` hold each other, and no form after `≠` meets one before it.
/// Both `text_contains` and `text_excludes` are asked, alone and in a sentence.
fn check_rows(language: &str, rows: &str) {
    let locale = Locale::of(Some(language));
    let mut faults = Vec::new();
    let mut expect = |is_held: bool, form: &str, phrase: &str| {
        for heard in [form.to_owned(), format!("Hm, hm {form}, hm.")] {
            let found = [contains_spoken, mentions].map(|rule| rule(&heard, phrase, locale));
            if found != [is_held; 2] {
                faults.push(format!("{phrase:?} in {heard:?}: contained, mentioned are {found:?}"));
            }
        }
    };
    for row in rows.trim().lines() {
        let (equal, others) = row.split_once('≠').unwrap_or((row, ""));
        let [equal, others] = [equal, others].map(|forms| {
            Vec::from_iter(forms.split('|').map(str::trim).filter(|it| !it.is_empty()))
        });
        for form in &equal {
            equal.iter().for_each(|phrase| expect(true, form, phrase));
            for other in &others {
                expect(false, form, other);
                expect(false, other, form);
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Each row is a transcript, `>`, the phrases that it holds, `≠`, and those that it does not.
fn check_transcripts(language: &str, rows: &str) {
    let locale = Locale::of(Some(language));
    let mut faults = Vec::new();
    for row in rows.trim().lines() {
        let (heard, phrases) = row.split_once('>').unwrap();
        let (held, others) = phrases.split_once('≠').unwrap_or((phrases, ""));
        for (is_held, phrases) in [(true, held), (false, others)] {
            for phrase in phrases.split('|').map(str::trim).filter(|it| !it.is_empty()) {
                let is_missed = is_held && !mentions(heard.trim(), phrase, locale);
                if is_missed || contains_spoken(heard.trim(), phrase, locale) != is_held {
                    faults.push(format!("{phrase:?} in {:?} is not {is_held}", heard.trim()));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_phone_number_is_one_number_across_pauses() {
    check_rows(
        "en",
        "919-555-0142 | 919. 555 0142 | 919... 555... 0142 | 919.555 0142 | 919 555.0142 | \
            919/555-0142 | nine one nine. Five five five. Oh one four two | \
            nine nineteen, five five five, o one forty-two ≠ 919-555-0124 | 919. 555 0143
        1-800-555-1212 | one eight hundred five five five one two one two ≠ 1-805-551-212
        +1 919 555 0142 | +19195550142 | 1-919-555-0142 ≠ +44 919 555 0142
        4821 | 4. 8. 2. 1. ≠ 4. 8. 2. 7.",
    );
    check_transcripts(
        "en",
        "+19195550142 > 919-555-0142 ≠ 555-0142
        plus one nine one nine five five five zero one four two > (919) 555-0142
        It is 20. 25 are left. > 20 | 25 ≠ 2025
        4. 8. 2. 1. 9. > 48219 ≠ 4821
        It is 919.555 > 919.555 ≠ 919555",
    );
}

#[test]
fn a_code_is_found_however_its_letters_are_grouped() {
    check_rows(
        "en",
        "M145RT | M 145 RT | m one four five r t | M. 1. 4. 5. R. T. ≠ M154RT | N 145 RT
        XKAEMO | XK AE MO | X. K. A. E. M. O. ≠ XKAENO
        145MG | 1 4 5 M G",
    );
}

#[test]
fn a_date_is_the_same_in_any_order() {
    check_rows(
        "en",
        "March 15 | 15 March | 2025-03-15 | the fifteenth of March | March the 15th, 2025 | \
            Mar. 15 | 15-Mar-2025 | 3/15/2025 | 15/03/2025 | 03/15/25 | 3/15 | 15.03.2025 | \
            March fifteen twenty twenty-five | the 15th day of March, two thousand twenty-five \
            ≠ March 16 | May 15 | the fifth of March | 2025-04-15 | March 1
        2025-03-15 | March 15th of 2025 ≠ March 15, 2026 | 15 March 2024 | March 15th, '26 | 3/15/24
        1985-09-02 | Sept 2nd, '85 | September second, nineteen eighty-five | \
            oh nine oh two nineteen eighty-five ≠ September 2nd, eighty-four | 1985-02-09
        Fri, May 2 at 3 pm | Friday the 2nd of May 2025 at three p.m. ≠ Thursday, May 2 at 3 pm
        March 2025 | March of twenty twenty-five ≠ March 2026 | May 2025",
    );
    check_rows("en-US", "03/04/2025 | March 4 ≠ April 3");
    check_rows("en-GB", "03/04/2025 | April 3 ≠ March 4");
}

#[test]
fn a_date_is_told_from_the_numbers_beside_it() {
    check_transcripts(
        "en",
        "on the 15th of March, 2025 > on March 15 | March | 15th | 2025 | the fifteenth
        a table for 4 March 15th > 2025-03-15 ≠ March 4
        on 15 March 10 am > March 15 | 10 am
        March 5 10:30 am > 2025-03-05
        March 15th, 10:30 > 2025-03-15
        March 15th, 20 people > 2025-03-15
        in March twenty twenty-five > 2025 ≠ 20 March
        the first may be late > first ≠ May 1
        open 24/7 > 24/7 ≠ July 24
        the 15th or the 16th of March > March 15 | March 16 ≠ March 17
        March 15th to 18th, 2026 > 15 March | 2026-03-18 ≠ 2025-03-15 | 2025-03-18
        March 15-18 > 2025-03-15 | 18 March
        December 30 to January 2, 2026 > 2025-12-30
        March 3rd and 4 guests > 3 March ≠ March 4",
    );
}

#[test]
fn a_quantity_keeps_its_unit() {
    check_rows(
        "en",
        "800 mg | 800mg | eight hundred milligrams | 800-milligram | 800 MG \
            ≠ 800 g | 800 mcg | 800 ml | 80 mg | 1800 mg | 800 m
        50 mcg | 50 µg | fifty micrograms ≠ 15 mcg | 50 mg
        2.5 ml | two and a half milliliters | 2 1/2 cc | two point five millilitres ≠ 5 ml | 2 ml
        0.5 mg | half a milligram | point five milligrams | 1/2 mg | .5mg ≠ 5 g
        5 mg/kg | five milligrams per kilogram ≠ 5 mg/day
        60 mph | sixty miles an hour | 60 mi/h ≠ 60 km/h
        100 Mbps | a hundred megabits per second ≠ 100 MB
        180 lbs | one hundred eighty pounds ≠ 180 kg
        1,200 sq ft | twelve hundred square feet
        1000 IU | one thousand international units
        15 min | fifteen minutes | 15-minute ≠ 50 min | 15 hrs
        45 USD | $45 | USD 45 ≠ 45 EUR | $450 | $45.50",
    );
    check_transcripts(
        "en",
        "Take 800 mg > milligrams | mg | 800 ≠ grams
        It is £180 > 180 pounds ≠ 180 lbs
        a table for 5 in the garden > 5 ≠ 5 inches
        our 5G network > 5G ≠ 5 grams
        two and a half tablets > 2.5 tablets ≠ 2
        point five milligrams > 0.5 ≠ 5 mg
        half a tablet > half | 1/2 tablet
        at that point five people left > 5 people",
    );
}

#[test]
fn every_mark_of_an_email_address_counts() {
    check_rows(
        "en",
        "jo.lee@example.com | jo dot lee at example dot com | Jo.Lee at example.com \
            ≠ jo.lee@example.org | jo.lee@sample.com | joe.lee@example.com | jo.li at example.com",
    );
    check_transcripts(
        "en",
        "Write to me at J-O dot L-E-E at example dot com, please > jo.lee@example.com
        It's j o at example dot c o m, I think > jo@example.com ≠ o@example.com | jo@example.co
        Thanks. Jo. Lee at example. Com. Bye > jo.lee@example.com
        jo dot lee at example dot com > example.com ≠ lee@example.com | jolee@example.com | jo_lee@example.com
        jo.lee@example.com > at example ≠ lee@example.com | jo-lee@example.com
        jo lee at example dot com > jolee@example.com ≠ jo.lee@example.com
        jo at example dot com dot au > jo@example.com.au ≠ jo@example.com
        john smith forty-two at g mail dot com > johnsmith42@gmail.com ≠ johnsmith24@gmail.com
        a underscore b dash c plus d at capital one dot dev > a_b-c+d@capitalone.dev
        Mail dot at example dot com at noon > Mail dot@example.com at noon
        j.r.smith@example.com > j.r.smith@example.com ≠ jr.smith@example.com",
    );
    check_transcripts(
        "es",
        "ana guion bajo ruiz arroba correo punto es > ana_ruiz@correo.es ≠ ana-ruiz@correo.es",
    );
    check_transcripts(
        "de",
        "max Punkt braun at beispiel Punkt de > max.braun@beispiel.de | beispiel.de",
    );
    check_transcripts(
        "fr",
        "léa tiret roy arobase exemple point fr > lea-roy@exemple.fr ≠ lea_roy@exemple.fr",
    );
}

#[test]
fn a_street_is_the_same_in_short() {
    check_rows(
        "en",
        "12 Main St. | twelve Main Street | 12 main street ≠ 20 Main St. | 12 Main Rd | 12 Main Ave
        40 N Oak Dr, Apt 4B | forty North Oak Drive, apartment four B ≠ 40 S Oak Dr, Apt 4B
        5th Ave NW | Fifth Avenue Northwest | 5th Avenue north-west ≠ 5th Ave NE
        9 Sunset Blvd., Ste 200 | nine Sunset Boulevard, suite two hundred
        St. Louis | Saint Louis",
    );
    check_transcripts(
        "en",
        "at twelve Main Saint > 12 Main ≠ 12 Main St.
        at 7 Oak Doctor > 7 Oak ≠ 7 Oak Dr.
        We are in St. Louis > saint ≠ street
        Ask for Dr. Lee > doctor | Doctor Lee ≠ drive
        N as in November, a CT scan > N ≠ north | court",
    );
    check_rows("de", "Hauptstr. 12 | Hauptstraße zwölf | Haupt-Straße 12 ≠ Hauptstraße 20");
}

#[test]
fn spanish_is_read_by_value() {
    check_rows(
        "es",
        "36 | treinta y seis ≠ 63 | treinta y siete
        1.250 | 1250 | 1,250 | mil doscientos cincuenta ≠ 1,2 kg | mil doscientos quince
        2,5 millones | dos coma cinco millones | 2.500.000
        21 días | veintiún días
        15 % | quince por ciento ≠ cincuenta por ciento
        45,50 € | €45.50 | cuarenta y cinco euros con cincuenta céntimos | 45 con 50 euros | \
            45 euros 50 ≠ 45 € | 45,15 € | 45,50 $
        $1,250.50 | mil doscientos cincuenta pesos con cincuenta centavos
        500 pesos ≠ 500 dólares
        2.000.000 € | dos millones de euros
        2025-03-15 | el quince de marzo | 15 de marzo del 2025 | 15/03/2025 | March 15 | \
            quince de marzo de dos mil veinticinco ≠ 15 de mayo | cinco de marzo
        2025-05-01 | el primero de mayo | 1.º de mayo | 01/05/2025 ≠ 5 de enero
        800 mg | ochocientos miligramos ≠ 800 g
        612 345 678 | seis uno dos, tres cuatro cinco, seis siete ocho | 612 34 56 78 ≠ 612 345 679
        las 15:30 | las quince treinta | las 3:30 p. m. ≠ las tres y cuarto de la tarde",
    );
    check_transcripts(
        "es",
        "un momento, por favor > un momento | un ≠ 1
        para una persona > 1 persona
        un 20 por ciento > 20% ≠ 120%
        al menos cinco > 5 ≠ -5
        hace menos cinco grados > -5 grados ≠ 5 grados
        entre mil y quinientos > 1000 | 500 ≠ 1500
        a las tres y media de la tarde > 15:30 | tarde ≠ 03:30
        a las tres y media > 3:30 | tres y media ≠ 3
        del 15 al 18 de marzo > 15 de marzo | 18 de marzo
        +34 612 345 678 > 612345678
        cuesta 5 dólares > dólares | $5",
    );
    check_transcripts("en", "only once > once ≠ 11");
}

#[test]
fn german_is_read_by_value() {
    check_rows(
        "de",
        "36 | sechsunddreißig | sechs und dreissig ≠ 63
        1.250 | 1250 | eintausendzweihundertfünfzig ≠ 1,25 €
        1.000.000 | eine Million | 1 Million
        2,5 | zweieinhalb | zwei Komma fünf
        45,50 € | fünfundvierzig Euro fünfzig | 45 Euro und 50 Cent | EUR 45,50 ≠ 54,50 € | 45 €
        2025-03-15 | 15. März | fünfzehnten März zweitausendfünfundzwanzig | 15.03.2025 | 15.3. | \
            fünfzehnten dritten ≠ 15. Mai | 5. März
        1984-07-01 | ersten Juli neunzehnhundertvierundachtzig ≠ 1. Juli 1948 | 1. Juni 1984
        15:30 | 15.30 Uhr | fünfzehn Uhr dreißig ≠ 15:13 | 16:30
        09:00 | neun Uhr ≠ 21 Uhr
        3. Stock | dritten Stock
        030 123456 | null drei null, zwölf, vierunddreißig, sechsundfünfzig | 030/12 34 56",
    );
    check_transcripts(
        "de",
        "einen Moment, zum ersten Mal > einen Moment ≠ 1
        halb vier nachmittags > 15:30 ≠ 03:30
        um halb vier > 3:30 ≠ 4 | 4 Uhr
        um 15 Uhr am Montag > 15:00 | 15 | am Montag ≠ 3
        am fünfzehnten > am 15.
        20 Euro 14 Tage lang > 20 € ≠ 20,14 €",
    );
}

#[test]
fn french_is_read_by_value() {
    check_rows(
        "fr",
        "97 | quatre-vingt-dix-sept | quatre vingt dix sept | nonante-sept ≠ 87 | 77
        71 | soixante et onze ≠ 61
        1 250 € | 1250 euros | mille deux cent cinquante euros | 1\u{202f}250,00 € ≠ 1 215 €
        12,50 € | douze euros cinquante | 12 euros et 50 centimes | 12€50 ≠ 12 € | 12,15 €
        2 000 000 € | deux millions d'euros
        20 % | vingt pour cent
        2025-08-01 | le premier août | 1er août 2025 | 01/08/2025 ≠ 8 janvier | 1er avril
        15 juil. 2025 | quinze juillet deux mille vingt-cinq ≠ 15 juin 2025 | 15 juillet 2026
        15:30 | 15h30 | quinze heures trente ≠ 15h15
        06 20 80 56 78 | 06.20.80.56.78 | zéro six vingt quatre-vingts cinquante-six soixante-dix-huit
        3e étage | troisième étage | 3ème étage",
    );
    check_transcripts(
        "fr",
        "un instant > un instant ≠ 1
        trois heures et demie de l'après-midi > 15h30 ≠ 3 heures
        tapez un. > 1
        au moins deux heures > 2 heures | 2 h ≠ -2
        1 250 personnes > 1250 ≠ 250",
    );
}
