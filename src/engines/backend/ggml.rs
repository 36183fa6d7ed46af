//! Starts the ggml that Whisper and llama.cpp share, and keeps the causes of its failures.

#![expect(unsafe_code, reason = "no wrapper has ggml's log and abort hooks")]

use std::collections::VecDeque;
use std::ffi::{CStr, c_char, c_void};
use std::io::{self, Write};
use std::ptr;
use std::sync::{LazyLock, Mutex};

use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_sys_2 as ggml;

use super::processor;
use crate::engines::lock;
use crate::text::printable;

/// A cause is often a few lines before the error that reports it.
const KEPT_ERRORS: usize = 4;
const EXIT_UNDECIDED: i32 = 3;

static ERRORS: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());

/// ggml, started once: silent, and on the processor's best variant.
pub(crate) fn started() -> &'static LlamaBackend {
    static BACKEND: LazyLock<LlamaBackend> = LazyLock::new(|| {
        // SAFETY: both hooks are plain functions that live as long as the process.
        unsafe {
            whisper_rs::set_log_callback(Some(keep_error), ptr::null_mut());
            ggml::llama_log_set(Some(keep_error), ptr::null_mut());
            ggml::ggml_set_abort_callback(Some(exit_with_cause));
        }
        processor::install_variant();
        // The one possible error is that the program around this library has started it already.
        LlamaBackend::init().unwrap_or_else(|_| LlamaBackend {})
    });
    &BACKEND
}

/// The errors that the engines have logged since this was last asked, if any.
pub(crate) fn take_errors() -> Option<String> {
    let errors = Vec::from(std::mem::take(&mut *lock(&ERRORS))).join("; ");
    (!errors.is_empty()).then(|| printable(&errors).to_string())
}

/// Those errors in brackets, to end a message with.
pub(crate) fn cause() -> String {
    take_errors().map(|errors| format!(" ({errors})")).unwrap_or_default()
}

unsafe extern "C" fn keep_error(level: ggml::ggml_log_level, text: *const c_char, _: *mut c_void) {
    if level == ggml::GGML_LOG_LEVEL_ERROR {
        // SAFETY: ggml passes a C string that outlives the call.
        let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
        let mut errors = lock(&ERRORS);
        if errors.len() == KEPT_ERRORS {
            errors.pop_front();
        }
        errors.push_back(text.trim().into());
    }
}

/// ggml cannot go on, as when a card is out of memory. That is no verdict on the bot.
unsafe extern "C" fn exit_with_cause(message: *const c_char) {
    // SAFETY: ggml passes a C string that outlives the call.
    let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
    let _ = writeln!(io::stderr(), "error: an engine gave up: {}{}", printable(&message), cause());
    // SAFETY: ends the process, and runs none of the destructors that other threads rely on.
    unsafe { libc::_exit(EXIT_UNDECIDED) }
}

#[cfg(test)]
mod tests {
    use std::env;
    use std::process::Command;

    use super::*;

    #[test]
    fn an_abort_is_exit_3_with_the_error_that_was_logged_before_it() {
        const IN_CHILD: &str = "VOXCHECK_TEST_ABORTS";
        if env::var_os(IN_CHILD).is_some() {
            started();
            // SAFETY: both are given C strings with no format directive.
            unsafe {
                keep_error(
                    ggml::GGML_LOG_LEVEL_ERROR,
                    c"out of memory\n".as_ptr(),
                    ptr::null_mut(),
                );
                ggml::ggml_abort(c"pool.cu".as_ptr(), 7, c"CUDA error".as_ptr());
            }
        }
        let mut child = Command::new(env::current_exe().unwrap());
        let child = child.arg("an_abort_is_exit_3").env(IN_CHILD, "1").output().unwrap();
        let said = String::from_utf8_lossy(&child.stderr);
        assert!(said.contains("gave up: pool.cu:7: CUDA error (out of memory)"), "{said}");
        assert_eq!(child.status.code(), Some(3));
    }
}
