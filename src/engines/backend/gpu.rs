//! Finds the GPU back ends, built in or installed as plugins, and the cards that they drive.

#![expect(unsafe_code, reason = "no wrapper loads a back end, or asks about one card alone")]

use std::env;
use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::Library;
use llama_cpp_sys_2 as sys;
use voxcheck_backends::{Entry, GGML_HEADERS, GPUS};

use super::{ggml, processor};
use crate::activity::Activity;
use crate::engines::worker::GGML;

/// In the order in which they are tried.
const NAMES: [&str; 2] = ["cuda", "vulkan"];
const VISIBLE_CARDS: &str = "CUDA_VISIBLE_DEVICES";

/// A GPU that ggml can use.
#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize)]
pub(crate) struct Gpu {
    /// As `--gpu-device` counts.
    pub(crate) number: usize,
    /// The place among the GPUs that ggml was told of, which is how whisper.cpp counts.
    #[serde(skip)]
    pub(super) place: usize,
    /// The place among all of ggml's devices, which is how llama.cpp counts.
    #[serde(skip)]
    pub(super) index: usize,
    /// Such as `vulkan:0 (AMD Radeon RX 7900)`.
    pub(crate) name: String,
    /// Both are unknown for a card that CUDA was not asked about.
    pub(crate) total_bytes: Option<usize>,
    pub(crate) free_bytes: Option<usize>,
}

/// A GPU back end that this machine has.
#[derive(Debug)]
pub(crate) struct GpuBackend {
    pub(crate) name: &'static str,
    /// Its plugin, unless it is built in.
    pub(crate) file: Option<PathBuf>,
    /// Why it drives no card.
    pub(crate) problem: Option<String>,
}

/// The back ends, and the cards of the first that has any.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub(crate) backends: Vec<GpuBackend>,
    pub(crate) gpus: Vec<Gpu>,
}

/// The process's one survey. With `only`, the first to ask has no other card touched.
pub(crate) fn survey(only: Option<usize>) -> &'static Survey {
    static SURVEY: OnceLock<Survey> = OnceLock::new();
    SURVEY.get_or_init(|| {
        let backends = present();
        if backends.is_empty() || processor::variant().is_err() {
            return Survey { backends, gpus: Vec::new() };
        }
        let _activity = Activity::begin("looking for a GPU");
        // On the worker, so that no engine reads ggml's list of devices while it grows.
        GGML.run(move || Ok(Survey::take(backends, only))).unwrap_or_default()
    })
}

fn present() -> Vec<GpuBackend> {
    let beside_binary = || Some(env::current_exe().ok()?.parent()?.with_file_name("lib/voxcheck"));
    let named = env::var_os("VOXCHECK_BACKENDS").filter(|folder| !folder.is_empty());
    let folder = named.map(PathBuf::from).or_else(beside_binary);
    let find = |name| {
        let file = match built_in(name) {
            Some(_) => None,
            None => Some(folder.as_ref()?.join(format!("{name}.so"))),
        };
        file.as_ref().is_none_or(|file| file.exists()).then_some(GpuBackend {
            name,
            file,
            problem: None,
        })
    };
    NAMES.into_iter().filter_map(find).collect()
}

fn built_in(name: &str) -> Option<Entry> {
    GPUS.iter().find(|gpu| gpu.0 == name).map(|gpu| gpu.1)
}

impl Survey {
    fn take(mut backends: Vec<GpuBackend>, only: Option<usize>) -> Self {
        ggml::started();
        let (mut gpus, mut serving) = (Vec::new(), None);
        for backend in &mut backends {
            if let Some(other) = serving {
                backend.problem = Some(format!("{other} is used in its place"));
                continue;
            }
            let found = backend.entry().and_then(|entry| {
                // Numbers are one back end's, so a number that it lacks is not sought in the next.
                serving = only.filter(|&number| number > 0).map(|_| backend.name);
                register_cards(backend.name, entry, only)
            });
            match found {
                Ok(found) => (gpus, serving) = (found, Some(backend.name)),
                Err(problem) => backend.problem = Some(problem),
            }
        }
        Self { backends, gpus }
    }
}

impl GpuBackend {
    fn entry(&self) -> Result<Entry, String> {
        if self.name == "cuda" {
            open("libcuda.so.1".as_ref())
                .map_err(|why| format!("NVIDIA's driver is not installed ({why})"))?;
        }
        let Some(file) = &self.file else {
            return built_in(self.name).ok_or_else(|| "it is not built in".into());
        };
        let plugin = open(file)?;
        // SAFETY: backends/plugin.c gives these two symbols these types.
        let entry = unsafe {
            let headers = plugin.get::<*const c_char>("voxcheck_ggml_headers");
            let fits = headers.is_ok_and(|text| CStr::from_ptr(*text).to_str() == Ok(GGML_HEADERS));
            plugin.get::<Entry>("voxcheck_backend").ok().filter(|_| fits).map(|entry| *entry)
        };
        entry.ok_or_else(|| format!("{} is for another version of voxcheck", file.display()))
    }
}

/// Loads a library for good. Every symbol is bound now, so that none is missed in mid-call.
fn open(file: &Path) -> Result<&'static Library, String> {
    use libloading::os::unix::{self, RTLD_LOCAL, RTLD_NOW};

    // SAFETY: the file is the driver or a plugin, which whoever installed voxcheck vouches for.
    match unsafe { unix::Library::open(Some(file), RTLD_NOW | RTLD_LOCAL) } {
        Ok(library) => Ok(Box::leak(Box::new(library.into()))),
        Err(error) => Err(std::error::Error::source(&error).unwrap_or(&error).to_string()),
    }
}

/// Starts a back end, and tells ggml of its cards, or `only` of one.
fn register_cards(name: &str, entry: Entry, only: Option<usize>) -> Result<Vec<Gpu>, String> {
    let narrowed = only.filter(|_| name == "cuda");
    let registry = match narrowed {
        Some(number) => start_with_one_card(entry, number),
        // SAFETY: an entry takes nothing, and may be called on any machine.
        None => unsafe { entry() },
    };
    let count = match registry.is_null() {
        true => 0,
        // SAFETY: a registry that is not null lives as long as the process.
        false => unsafe { sys::ggml_backend_reg_dev_count(registry) },
    };
    let numbered = (0..count).map(|device| (device, narrowed.unwrap_or(device)));
    let wanted = numbered.filter(|&(_, number)| only.is_none_or(|only| only == number));
    // SAFETY: each device is within the count, and lives as long as its registry.
    let gpus = Vec::from_iter(wanted.enumerate().map(|(place, (device, number))| unsafe {
        let device = sys::ggml_backend_reg_dev_get(registry, device);
        let model = CStr::from_ptr(sys::ggml_backend_dev_description(device)).to_string_lossy();
        let (index, mut free_bytes, mut total_bytes) = (sys::ggml_backend_dev_count(), 0, 0);
        // To ask CUDA opens a context, and ggml aborts if a bot has left no room for one.
        let is_asked = place == 0 || name != "cuda";
        if is_asked {
            sys::ggml_backend_dev_memory(device, &mut free_bytes, &mut total_bytes);
        }
        let [free_bytes, total_bytes] = [free_bytes, total_bytes].map(|it| is_asked.then_some(it));
        sys::ggml_backend_device_register(device);
        let name = format!("{name}:{number} ({model})");
        Gpu { number, place, index, name, total_bytes, free_bytes }
    }));
    match only {
        _ if !gpus.is_empty() => Ok(gpus),
        Some(number @ 1..) => Err(format!("it finds no GPU {number}{}", ggml::cause())),
        _ => Err(format!("it finds no GPU{}", ggml::cause())),
    }
}

/// ggml opens a context on CUDA's first card whichever one computes, and each context takes
/// hundreds of megabytes from a bot. So CUDA, which reads the variable once, is shown no other.
fn start_with_one_card(entry: Entry, number: usize) -> sys::ggml_backend_reg_t {
    let before = env::var_os(VISIBLE_CARDS);
    let card = card_among(before.as_ref().map(|list| list.to_string_lossy()).as_deref(), number);
    // SAFETY: Rust's own readers of the environment take a lock. No C code reads it meanwhile:
    // this is ggml's thread, and a plan's engines are found before it dials or spawns a bot.
    unsafe {
        env::set_var(VISIBLE_CARDS, card);
        let registry = entry();
        match before {
            Some(before) => env::set_var(VISIBLE_CARDS, before),
            None => env::remove_var(VISIBLE_CARDS),
        }
        registry
    }
}

/// CUDA's name for card `number` of those that are `visible`; empty if there is none.
fn card_among(visible: Option<&str>, number: usize) -> String {
    match visible {
        Some(list) => list.split(',').nth(number).unwrap_or_default().trim().into(),
        None => number.to_string(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_card_is_counted_among_those_that_a_scheduler_has_left_visible() {
        assert_eq!(super::card_among(None, 2), "2");
        assert_eq!(super::card_among(Some("3, GPU-ab12"), 1), "GPU-ab12");
        assert_eq!(super::card_among(Some("3"), 1), "");
    }
}
