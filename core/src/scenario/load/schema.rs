//! JSON Schemas for editors, made from the tables that files are checked against.

use serde_json::{Map, Value, json};

use super::format::{MANIFEST, SCENARIO_FILE};
use super::limits::MAX_ITEMS;
use super::shape::{Role, Shape, Table};

pub fn scenario_schema() -> Value {
    document("voxcheck scenario file", &SCENARIO_FILE)
}

pub fn manifest_schema() -> Value {
    document("voxcheck suite manifest", &MANIFEST)
}

fn document(title: &str, shape: &Shape) -> Value {
    // An editor sees the path of an `!include`, not what the file holds.
    let include = json!({"type": "string", "pattern": r"\.(ya?ml|json)$"});
    let mut definitions = Map::from_iter([("include".to_owned(), include)]);
    let root = schema(shape, &mut definitions);
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": title,
        "allOf": [root],
        "definitions": definitions,
    })
}

fn schema(shape: &Shape, definitions: &mut Map<String, Value>) -> Value {
    let mut forms = Vec::new();
    add_forms(shape, &mut forms, definitions);
    any_of(forms)
}

fn any_of(mut forms: Vec<Value>) -> Value {
    match forms.as_slice() {
        // Draft 7 ignores whatever stands beside a `$ref`.
        [only] if only.get("$ref").is_none() => forms.remove(0),
        _ => json!({"anyOf": forms}),
    }
}

fn add_forms(shape: &Shape, forms: &mut Vec<Value>, definitions: &mut Map<String, Value>) {
    let scalar = ["string", "number", "boolean"];
    let form = match shape {
        Shape::Text => json!({"type": scalar, "minLength": 1}),
        Shape::AnyText => json!({"type": scalar}),
        Shape::Flag => json!({"type": "boolean"}),
        Shape::Whole(range) => {
            json!({"type": "integer", "minimum": range.start(), "maximum": range.end()})
        }
        Shape::Number(range) => {
            json!({"type": "number", "minimum": range.start(), "maximum": range.end()})
        }
        Shape::Choice { names, .. } => json!({"enum": names}),
        Shape::Data => json!({"type": "object"}),
        Shape::List { of, may_be_empty } => json!({
            "type": "array",
            "items": schema(of, definitions),
            "minItems": usize::from(!may_be_empty),
            "maxItems": MAX_ITEMS,
        }),
        Shape::Map(table) => {
            let name = table.noun.replace(' ', "_");
            let object = object(table, definitions);
            definitions.insert(name.clone(), object);
            reference(&name)
        }
        Shape::Either(shapes) => {
            return shapes.iter().for_each(|shape| add_forms(shape, forms, definitions));
        }
    };
    forms.push(form);
    if matches!(shape, Shape::Data | Shape::List { .. } | Shape::Map(_)) {
        forms.push(reference("include"));
    }
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/definitions/{name}")})
}

fn object(table: &Table, definitions: &mut Map<String, Value>) -> Value {
    let mut properties = Map::new();
    for key in &table.keys {
        let mut forms = Vec::new();
        add_forms(&key.shape, &mut forms, definitions);
        forms.extend(key.may_be_null(table.role).then(|| json!({"type": "null"})));
        let mut property = any_of(forms);
        property["description"] = key.about.into();
        properties.insert(key.name.to_owned(), property);
    }
    let names: Vec<_> = properties.keys().cloned().collect();
    let required: Vec<_> =
        table.keys.iter().filter(|key| key.required).map(|key| key.name).collect();
    let mut object = json!({"type": "object", "properties": properties, "required": required});
    match table.role {
        Role::Checks | Role::Settings => object["additionalProperties"] = false.into(),
        Role::Engine => {
            object["if"] = json!({"required": ["factory"]});
            object["else"] = json!({"propertyNames": {"enum": names}});
        }
        // A schema cannot see which keys hold anchors.
        Role::File => {}
    }
    object
}
