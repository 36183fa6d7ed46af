//! Fills the templates. Every text that goes in comes out printable, cut short and escaped.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Value, escape_formatter};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::sound::SLOT;
use crate::report::explain::shown;

const STYLE: &str = include_str!("templates/style.css");
const SCRIPT: &str = include_str!("templates/script.js");
const TEMPLATES: [(&str, &str); 13] = [
    ("base.html", include_str!("templates/base.html")),
    ("bench.html", include_str!("templates/bench.html")),
    ("check.html", include_str!("templates/check.html")),
    ("compare.html", include_str!("templates/compare.html")),
    ("sweep.html", include_str!("templates/sweep.html")),
    ("error.html", include_str!("templates/error.html")),
    ("index.html", include_str!("templates/index.html")),
    ("parts.html", include_str!("templates/parts.html")),
    ("report.html", include_str!("templates/report.html")),
    ("run.html", include_str!("templates/run.html")),
    ("simulation.html", include_str!("templates/simulation.html")),
    ("strip.html", include_str!("templates/strip.html")),
    ("trend.html", include_str!("templates/trend.html")),
];

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
    environment.set_syntax(syntax.expect("the default delimiters"));
    environment.set_loader(|name| Ok(TEMPLATES.iter().find(|it| it.0 == name).map(|it| it.1)));
    environment.set_formatter(|out, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => escape_formatter(out, state, &shown(text).into()),
        _ => escape_formatter(out, state, value),
    });
    for (name, text) in [("style", STYLE), ("script", SCRIPT), ("policy", &policy())] {
        environment.add_global(name, Value::from_safe_string(text.to_owned()));
    }
    environment.add_global("sound_slot", Value::from_safe_string(SLOT.to_string()));
    environment.add_global("version", env!("CARGO_PKG_VERSION"));
    environment.add_filter("fixed", |number: f64, places: usize| format!("{number:.places$}"));
    environment.add_filter("clock", clock);
    environment.add_filter("span", span);
    environment.add_filter("clip", |text: &str, most: usize| match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    });
    environment
});

pub(crate) fn render(template: &str, view: &impl Serialize) -> String {
    let filled = ENVIRONMENT.get_template(template).and_then(|it| it.render(Serde(view)));
    filled.unwrap_or_else(|error| panic!("a built-in template is wrong: {error:#}"))
}

/// Lets a page use its own style, script and audio, and nothing else.
fn policy() -> String {
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
         media-src data:; img-src data:; base-uri 'none'; form-action 'none'"
    )
}

/// A moment of a call, such as `1:02.5`.
fn clock(seconds: f64) -> String {
    let tenths = (seconds * 10.0) as u64;
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}

/// A length of time, as exact as a reader cares for.
fn span(ms: f64) -> String {
    let seconds = (ms / 1000.0) as u64;
    match seconds {
        0 => format!("{ms:.0} ms"),
        1..60 => format!("{:.1} s", ms / 1000.0),
        60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

pub(super) fn date(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}
