//! Changing one entry of the environment in the text of metadata, and leaving the rest as written.

use crate::{Dialect, Metadata, Setting, json, parse_as, proposal, tsdl};

/// The text of the metadata `file`, with `value` for the entry `name`, which is an identifier.
/// There is no result unless it reads back as meant.
pub fn with_setting(
    file: &[u8],
    dialect: Option<Dialect>,
    name: &str,
    value: &str,
) -> Option<String> {
    let parsed = parse_as(file, dialect);
    let (old, text) = (parsed.metadata?, parsed.text);
    let text = match old.dialect {
        Dialect::Ctf2 => {
            const TRACE: (&str, &str) = ("type", "trace-class");
            json::with_member(&text, TRACE, &["environment", name], value).or_else(|| {
                // It needs no trace class. One follows the preamble.
                let at = text.match_indices(json::RECORD_SEPARATOR).nth(1)?.0;
                let (before, after) = text.split_at(at);
                let text = format!("{before}\x1e{{\"type\": \"trace-class\"}}\n{after}");
                json::with_member(&text, TRACE, &["environment", name], value)
            })?
        }
        Dialect::Proposal => {
            let path = ["user-attrs", proposal::STANDARD, "env", name];
            json::with_member(&text, ("fragment", "trace-class"), &path, value)?
        }
        // Its packets may have been all that told its version.
        Dialect::Ctf1 if parsed.is_packetized && !text.starts_with("/* CTF 1.8") => {
            format!("/* CTF 1.8 */\n{}", tsdl::with_setting(&text, name, value))
        }
        _ => tsdl::with_setting(&text, name, value),
    };
    let new = parse_as(text.as_bytes(), dialect).metadata?;
    let shape = |its: &Metadata| (its.dialect, its.fields.len(), its.events.len());
    let is_set = matches!(new.setting(name), Some(Setting::Text(text)) if text == value);
    (is_set && shape(&new) == shape(&old)).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{parse, to_ctf2};

    const HOSTILE: &str = "\"; }; event { name = \"x\\\n\0\x1e*/ \\u0041 é";
    const TSDL: &str = "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
        event { name = \"env {\"; fields := struct { string env; }; }; // env { a = 1; };";

    /// Sets an entry twice, and returns the other entries.
    #[track_caller]
    fn others(text: &str) -> Vec<String> {
        let once = with_setting(text.as_bytes(), None, "names", "first").unwrap();
        let twice = with_setting(once.as_bytes(), None, "names", HOSTILE).unwrap();
        let parsed = parse(twice.as_bytes());
        assert_eq!(parsed.diagnostics.len(), parse(text.as_bytes()).diagnostics.len(), "{twice}");
        let entries = parsed.metadata.unwrap().environment.into_iter();
        entries.map(|(name, _)| name).filter(|name| name != "names").collect()
    }

    #[test]
    fn tsdl_has_one_block_and_one_entry() {
        assert!(others(TSDL).is_empty());
        let text = format!("{TSDL}\nenv /* {{ */ {{ a = \"names = }};\"; names_2 = 1; // }}\n}};");
        assert_eq!(others(&text), ["a", "names_2"]);
    }

    #[test]
    fn json_gains_what_leads_to_the_entry() {
        let ctf2 = |tsdl: &str| to_ctf2(&parse(tsdl.as_bytes()).metadata.unwrap()).unwrap();
        assert!(others(&ctf2(TSDL)).is_empty());
        assert_eq!(others(&ctf2(&format!("{TSDL}\nenv {{ a = 1; }};"))), ["a"]);
        let bare =
            "\x1e{\"type\":\"preamble\",\"version\":2}\n\x1e{\"type\":\"data-stream-class\"}";
        assert!(others(bare).is_empty());
        let proposal = r#"["CTF 2", {"fragment": "trace-class", "user-attrs": { }},
            {"fragment": "data-stream-class"}]"#;
        assert!(others(proposal).is_empty());
    }
}
