use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::text::{canonical, speakable, speakable_in_any_language};

#[test]
fn a_caller_reads_codes_digit_by_digit() {
    for (typed, spoken) in [
        (
            "my PIN is 0245, call 415-555-0123",
            "my PIN is zero two four five, call four one five, five five five, zero one two three",
        ),
        ("my PIN is 1984", "my PIN is one nine eight four"),
        ("the card ending in 2020", "the card ending in two zero two zero"),
        ("4821", "four eight two one"),
        ("zip 94110.", "zip nine four one one zero."),
        ("order #512", "order #five one two"),
        ("It is AB123", "It is A B one two three"),
        ("(415) 555-0123", "four one five, five five five, zero one two three"),
        ("+1 415.555.0123", "plus one, four one five, five five five, zero one two three"),
        ("call 911", "call nine one one"),
    ] {
        assert_eq!(speakable(typed), spoken);
    }
}

#[test]
fn a_caller_spells_codes() {
    for (typed, spoken) in [
        ("4A7B", "four A seven B"),
        ("It is x7k92.", "It is X seven K nine two."),
        ("M145RT, 4ABE7", "M one four five R T, four A B E seven"),
        ("flight BA249, seat 14C or 2a", "flight B A two four nine, seat fourteen C or two A"),
        ("123ABC", "one two three A B C"),
        ("vitamin B12", "vitamin B twelve"),
        ("XKAEMO", "X K A E M O"),
        ("Try ABCD or QZPLMW", "Try A B C D or Q Z P L M W"),
        ("My reference is BAKOTE.", "My reference is B A K O T E."),
        ("It is **7KQ2**", "It is seven K Q two"),
        ("user42abc", "user four two A B C"),
    ] {
        assert_eq!(speakable(typed), spoken);
    }
    assert_eq!(speakable_in_any_language("Es **4A72B**, por 25 €"), "Es 4 A 7 2 B, por 25 €");
}

#[test]
fn a_caller_does_not_spell_words_in_capitals_or_beside_a_number() {
    for typed in [
        "NASA is OK, and so are UNESCO and NATO",
        "I WANT A REFUND RIGHT NOW, IT'S URGENT AND I DON'T LIKE THE QUEUE",
        "My name is JOHN SCHMIDT, and my account is LOCKED",
        "The code is WRONG. CANCEL it",
        "MÜNCHEN",
    ] {
        assert_eq!(speakable(typed), typed);
    }
    for (typed, spoken) in [
        ("SAVE20 or room12", "SAVE twenty or room twelve"),
        ("on the 21ST at 7PM", "on the twenty-first at seven PM"),
        ("MRS. Lee", "Missus Lee"),
    ] {
        assert_eq!(speakable(typed), spoken);
    }
}

#[test]
fn most_random_capitals_are_spelt_and_all_that_are_called_a_code() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut code = || String::from_iter((0..6).map(|_| random.random_range('A'..='Z')));
    let codes = Vec::from_iter((0..500).map(|_| code()));
    let spelt = |before: &str| {
        let is_spelt = |code: &&String| !speakable(&format!("{before} {code}")).contains(*code);
        codes.iter().filter(is_spelt).count()
    };
    assert!(spelt("It is") > 425, "{}", spelt("It is"));
    assert_eq!(spelt("My booking code is"), 500);
}

#[test]
fn a_caller_says_no_markdown_and_every_other_symbol() {
    for (typed, spoken) in [
        ("For **two**, *not* ***three***.", "For two, not three."),
        ("**For *two* people**", "For two people"),
        ("_For_ __two__, `now` or ~~later~~", "For two, now or later"),
        ("**$5** at **7 pm**", "five dollars at seven PM"),
        ("See [my order](https://example.com/a_b).", "See my order."),
        ("## Order\n> I want:\n- soup\n* bread\n---", "Order I want: soup, bread"),
        ("```text\nhello\n```", "hello"),
        ("Dial *67 or *69, then # or *", "Dial *sixty-seven or *sixty-nine, then # or *"),
        ("2*3*4, or 2 * 3 * 4", "two*three*four, or two * three * four"),
        ("my_user_name", "my_user_name"),
        ("4.", "four."),
        ("-5", "minus five"),
    ] {
        assert_eq!(speakable(typed), spoken);
    }
}

#[test]
fn a_caller_reads_quantities_naturally() {
    for (typed, spoken) in [
        ("a table for 4 at 7 pm", "a table for four at seven PM"),
        ("at 7 p.m. tomorrow", "at seven PM tomorrow"),
        ("at 7:05, 19:30 or 8:00", "at seven oh five, seven thirty PM or eight o'clock"),
        ("born in 1984, moved in 2005", "born in nineteen eighty-four, moved in two thousand five"),
        ("on March 21, 2024", "on March twenty-first, twenty twenty-four"),
        ("on 2024-03-21", "on March twenty-first, twenty twenty-four"),
        ("on 3/21/2024", "on three twenty-one twenty twenty-four"),
        ("the 22nd or 30th", "the twenty-second or thirtieth"),
        ("$1,250.50", "one thousand two hundred fifty dollars and fifty cents"),
        ("$1 or £0.01", "one dollar or one penny"),
        ("1250 miles", "one thousand two hundred fifty miles"),
        ("send 5000", "send five thousand"),
        ("3.14 or 15%", "three point one four or fifteen percent"),
        ("it is -5°C", "it is minus five degrees Celsius"),
        ("10-15 people", "ten to fifteen people"),
        ("from 7-9 pm", "from seven to nine PM"),
        ("sizes 100, 200, 300", "sizes one hundred, two hundred, three hundred"),
        ("the 1990s", "the nineteen nineties"),
    ] {
        assert_eq!(speakable(typed), spoken);
    }
}

#[test]
fn a_caller_spells_out_abbreviations_and_addresses() {
    for (typed, spoken) in [
        ("12 Main St. in St. Louis", "twelve Main Street in Saint Louis"),
        ("I live on 5th St. Thanks.", "I live on fifth Street. Thanks."),
        ("Ask Dr. Lee on Oak Dr.", "Ask Doctor Lee on Oak Drive."),
        ("Mail jo.lee_7@example.com.", "Mail jo dot lee underscore seven at example dot com."),
        ("testing..", "testing."),
        ("Well... twenty-one, I think?", "Well... twenty-one, I think?"),
    ] {
        assert_eq!(speakable(typed), spoken);
    }
}

#[test]
fn canonical_text_has_one_form_for_each_value() {
    for (heard, written) in [
        ("Thirty six dollars at ten a.m. today", "$36 at 10:00 AM today"),
        ("It opens at ten a.m.", "It opens at 10:00 AM."),
        ("at seven thirty, or seven forty", "at 7:30, or seven forty"),
        ("The answer is forty-two.", "The answer is 42."),
        ("You entered one, two, three.", "You entered 123."),
        ("Call (415) 555-0123.", "Call 4155550123."),
        ("five dollars and five cents on May third", "$5.05 on May 3rd"),
        ("One moment, wait a second.", "One moment, wait a second."),
        ("It weighs five pounds.", "It weighs 5 pounds."),
        ("10-15 people, version 3.10", "10-15 people, version 3.10"),
        ("Die Hauptstadt ist Berlin, 柏林。", "Die Hauptstadt ist Berlin, 柏林。"),
    ] {
        assert_eq!(canonical(heard), written);
    }
}
