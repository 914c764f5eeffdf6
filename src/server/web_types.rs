//! Keeps `web/types/generated.d.ts` true to the Rust types, so that `tsc` checks the pages against what is really sent.

use std::any::TypeId;
use std::collections::HashMap;
use std::{env, fs};

use itertools::Itertools;
use ts_rs::{Config, TS, TypeVisitor};

use super::socket::frames::{ClientFrame, ServerFrame};
use crate::research::annotate::agreement::Agreement;
use crate::research::import::preview::Preview;
use crate::research::models::retrain::Trained;
use crate::research::studies::reports::Report;
use crate::{annotation, coding, crowd, plan, scheme, store, study, text, views};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/web/types/generated.d.ts");
const REWRITE: &str = "STAGECOACH_TEST_REWRITE=1 cargo test --lib web_types";

/// Of each type that it visits, and of all that those hold. ts-rs's own files are modules, and the pages' types are global.
#[derive(Default)]
struct Declarations(HashMap<TypeId, (String, String)>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let is_built_in = T::output_path().is_none();
        if is_built_in || self.0.contains_key(&TypeId::of::<T>()) {
            return;
        }
        // JSON.parse gives a number, however large.
        let config = Config::new().with_large_int("number");
        let declaration = T::docs().unwrap_or_default() + &T::decl(&config);
        self.0.insert(TypeId::of::<T>(), (T::ident(&config), declaration));
        T::visit_dependencies(self);
    }
}

fn generated() -> String {
    let mut types = Declarations::default();
    types.visit::<ClientFrame>();
    types.visit::<ServerFrame>();
    types.visit::<Agreement<'static>>();
    types.visit::<Preview>();
    types.visit::<Report>();
    types.visit::<Trained>();
    types.visit::<annotation::Annotation>();
    types.visit::<coding::Difference<'static>>();
    types.visit::<crowd::Score>();
    types.visit::<plan::Plan>();
    types.visit::<scheme::Layer>();
    types.visit::<store::Member>();
    types.visit::<study::Question>();
    types.visit::<text::Span>();
    types.visit::<views::ResearcherView>();
    let declarations = types.0.into_values().sorted().map(|(_, declaration)| declaration).join("\n\n");
    let declarations = declarations.lines().map(str::trim_end).join("\n");
    format!("// Made from the Rust types by ts-rs. To rewrite it, run:\n// {REWRITE}\n\n{declarations}\n")
}

#[test]
fn the_generated_file_is_up_to_date() {
    let generated = generated();
    if env::var_os("STAGECOACH_TEST_REWRITE").is_some() {
        fs::write(FILE, &generated).unwrap();
    }
    let committed = fs::read_to_string(FILE).unwrap_or_default();
    assert!(committed.lines().eq(generated.lines()), "{FILE} is stale. To rewrite it, run: {REWRITE}");
}
