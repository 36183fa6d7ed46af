//! Imports point down the tables of `docs/architecture.md`, and no files import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// A module's path from its crate's root.
type Module = Vec<String>;
/// For each file, the files that define what its code names.
type Imports = BTreeMap<Module, BTreeSet<Module>>;

/// What one file says, apart from its tests.
#[derive(Default)]
struct Source {
    /// The names that `use` brings in, each with its path.
    uses: BTreeMap<String, Vec<String>>,
    /// Every path in its code.
    paths: Vec<Vec<String>>,
}

impl Source {
    fn add_uses(&mut self, tree: &UseTree, mut path: Vec<String>) {
        match tree {
            UseTree::Path(part) => {
                path.push(part.ident.to_string());
                self.add_uses(&part.tree, path);
            }
            UseTree::Group(group) => {
                group.items.iter().for_each(|it| self.add_uses(it, path.clone()))
            }
            UseTree::Name(syn::UseName { ident })
            | UseTree::Rename(syn::UseRename { ident, .. }) => {
                path.extend((ident != "self").then(|| ident.to_string()));
                let name = if let UseTree::Rename(it) = tree {
                    it.rename.to_string()
                } else {
                    path[path.len() - 1].clone()
                };
                self.uses.insert(name, path);
            }
            UseTree::Glob(_) => self.paths.push(path),
        }
    }
}

impl Visit<'_> for Source {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(module) if module.ident == "tests" => {}
            Item::Use(item) => self.add_uses(&item.tree, Vec::new()),
            item => visit::visit_item(self, item),
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }
}

fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(relative)
}

fn sources(folder: &str) -> BTreeMap<Module, Source> {
    let root = project_path(folder);
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |file: PathBuf| {
        let relative = file.strip_prefix(&root).unwrap().with_extension("");
        let mut module =
            Module::from_iter(relative.iter().map(|part| part.to_str().unwrap().into()));
        module.pop_if(|name| name == "mod" || name == "lib");
        let mut source = Source::default();
        source.visit_file(&syn::parse_file(&fs::read_to_string(&file).unwrap()).unwrap());
        (module, source)
    };
    let modules = files.filter(|file| file.extension().is_some_and(|it| it == "rs")).map(read);
    modules
        .filter(|(module, _)| !module.iter().any(|name| name == "tests" || name == "main"))
        .collect()
}

/// The file that defines `path`, as `module` names it; `None` for another crate's.
fn definer(sources: &BTreeMap<Module, Source>, module: &Module, path: &[String]) -> Option<Module> {
    let Some((first, rest)) = path.split_first() else { return Some(module.clone()) };
    let child = [&module[..], &path[..1]].concat();
    let used = sources[module]
        .uses
        .get(first)
        .filter(|used| used[0] != *first || sources.contains_key(&child));
    match (first.as_str(), used) {
        ("voxcheck_core", _) => None,
        ("crate", _) => definer(sources, &Module::new(), rest),
        ("super", _) => definer(sources, &module[..module.len() - 1].to_vec(), rest),
        _ if sources.contains_key(&child) => definer(sources, &child, rest),
        (_, Some(used)) => definer(sources, module, &[used, rest].concat()),
        (_, None) => Some(module.clone()),
    }
}

fn imports(folder: &str) -> Imports {
    let sources = sources(folder);
    let named = |(module, source): (&Module, &Source)| {
        // A name that stands alone is a variable's, even where a module shares it.
        let is_variable =
            |path: &[String]| path.len() == 1 && sources.contains_key(&[module, path].concat());
        let paths = source.paths.iter().filter(|path| !is_variable(path));
        let definers = paths.filter_map(|path| definer(&sources, module, path));
        (
            module.clone(),
            definers.filter(|definer| definer != module && !definer.is_empty()).collect(),
        )
    };
    sources.iter().map(named).collect()
}

/// The files that are part of a circle, or lie between two.
fn entangled(mut imports: Imports) -> Vec<String> {
    loop {
        let known = BTreeSet::from_iter(imports.keys().cloned());
        imports.values_mut().for_each(|named| named.retain(|it| known.contains(it)));
        let imported = BTreeSet::from_iter(imports.values().flatten().cloned());
        imports.retain(|module, named| !named.is_empty() && imported.contains(module));
        if imports.len() == known.len() {
            let show = |(module, named): (&Module, &BTreeSet<Module>)| {
                format!(
                    "{} -> {}",
                    module.join("/"),
                    Vec::from_iter(named.iter().map(|it| it.join("/"))).join(", ")
                )
            };
            return imports.iter().map(show).collect();
        }
    }
}

/// The modules in the table that is headed `folder`, from the top.
fn layers(folder: &str) -> Vec<String> {
    let page = fs::read_to_string(project_path("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with(&format!("| `{folder}/`")));
    let rows = table.skip(2).take_while(|line| line.starts_with('|'));
    let names = rows.flat_map(|row| row.split('|').nth(1).unwrap().split(','));
    names.map(|name| name.trim_matches([' ', '`', '/']).trim_end_matches(".rs").into()).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let found = ["core/src", "src"].map(|folder| entangled(imports(folder))).concat();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_circle_would_be_found() {
    let mut imports = imports("core/src");
    let [timeline, assess] = ["timeline", "assess"].map(|name| vec![name.to_owned()]);
    imports.get_mut(&timeline).unwrap().insert(assess);
    assert!(entangled(imports).iter().any(|line| line.starts_with("timeline -> ")));
}

#[test]
fn imports_point_down_the_tables() {
    let mut upward = Vec::new();
    for folder in ["core/src", "src"] {
        let layers = layers(folder);
        let depth = |module: &Module| {
            let place = layers.iter().position(|layer| *layer == module[0]);
            place.unwrap_or_else(|| panic!("docs/architecture.md lacks {folder}/{}", module[0]))
        };
        for (module, named) in imports(folder).iter().filter(|(module, _)| !module.is_empty()) {
            let above = named.iter().filter(|it| depth(it) < depth(module));
            upward.extend(above.map(|it| format!("{} -> {}", module.join("/"), it.join("/"))));
        }
    }
    assert!(upward.is_empty(), "{}", upward.join("\n"));
}
