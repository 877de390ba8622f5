//! The symbols that name a trace's addresses, as elements of a page. `www/src/opening/embedded.ts` reads them.

use super::markup::{element, escaped};
use crate::writer::Namer;
use ctf_read::{Mentions, SymbolTable, Trace, TraceSet};
use std::sync::Arc;

/// `folders` has the folder of each trace in the page. A page is made to be passed on, so it gets
/// only the symbols that its events mention.
pub(super) fn elements(set: &TraceSet, folders: &[String], mentions: &Mentions) -> String {
    let is_alike = |pair: &[Trace]| {
        let [one, other] = [0, 1].map(|at| tables_of(&pair[at]).iter().map(Arc::as_ptr));
        one.eq(other)
    };
    let is_common = set.traces.windows(2).all(is_alike);
    let (mut text, mut namer) = (String::new(), Namer::default());
    let mut written: Vec<&Arc<SymbolTable>> = Vec::new();
    for (trace, folder) in
        set.traces.iter().zip(folders).take(if is_common { 1 } else { usize::MAX })
    {
        for table in tables_of(trace) {
            let known = written.iter().position(|its| Arc::ptr_eq(its, table));
            let file = format!(".symbols/{}", known.unwrap_or(written.len()));
            if known.is_none() {
                let Some(symbols) = mentions.to_elf(table) else { continue };
                text += &element(&file, 0, &symbols);
                written.push(table);
            }
            let scope = (!is_common).then_some(folder);
            let path = scope.map(|folder| format!("{folder}/")).unwrap_or_default();
            let attributes = [
                ("file", Some(file)),
                ("path", Some(namer.unique(&(path + table.file_name())))),
                ("trace", scope.cloned()),
                ("base", table.base().map(|base| format!("{base:#x}"))),
            ];
            text += "<script type=\"application/x-ctf-program\"";
            for (name, value) in attributes {
                text.extend(value.map(|value| format!(" data-{name}=\"{}\"", escaped(&value))));
            }
            text += "></script>\n";
        }
    }
    text
}

fn tables_of(trace: &Trace) -> &[Arc<SymbolTable>] {
    trace.addresses.as_ref().map_or(&[], |addresses| addresses.tables())
}
