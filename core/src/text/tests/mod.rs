mod compare;
mod pattern;
mod plain;
mod properties;
mod rewrite;
