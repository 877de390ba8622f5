//! The texts that name lanes, threads and spans. Each is written once, and then known by a number.

use super::{SavedNames, ThreadId};
use ctf_core::limits;
use ctf_metadata::Printable;
use foldhash::HashMap;

/// Names can lead to names, and in a circle.
const LONGEST_CHAIN: usize = 8;
/// Expanding a text that is made of others stops beyond this many bytes.
const LONGEST_TEXT: usize = 1000;

/// Stands for a text in [`Symbols`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub u32);

impl Symbol {
    /// Stands for all beyond the limit.
    pub(crate) const OTHERS: Self = Self(0);
    pub(crate) const RUNNING: Self = Self(1);
    pub(crate) const READY: Self = Self(2);
    pub(crate) const ENDED: Self = Self(3);
    /// The state of a thread that another has stopped.
    pub const SUSPENDED: Self = Self(4);
    /// The state of a thread of which no more is known.
    pub const NOT_RUNNING: Self = Self(5);
    pub(crate) const PLOTS: Self = Self(6);
    pub(crate) const CPUS: Self = Self(7);
    pub(crate) const THREADS: Self = Self(8);
    pub(crate) const SPANS: Self = Self(9);
    /// The heading of the streams' lanes.
    pub const STREAMS: Self = Self(10);
    /// The heading of the event classes' lanes.
    pub const CLASSES: Self = Self(11);
    /// The state of a thread that waits for time to pass.
    pub const SLEEPING: Self = Self(12);
    /// The state of a thread that waits for something that the trace does not name.
    pub const BLOCKED: Self = Self(13);
    /// What wakes a thread whose time is up.
    pub const TIMER: Self = Self(14);
    /// The lock that a thread holds while it has the scheduler locked.
    pub const SCHEDULER: Self = Self(15);
    /// These two hold the place of `$thread` and `$cpu`, until [`Symbols::substitute`] fills it.
    pub(crate) const THE_THREAD: Self = Self(16);
    pub(crate) const THE_CPU: Self = Self(17);
    const TEXTS: [&str; 16] = [
        "(others)",
        "running",
        "ready",
        "ended",
        "suspended",
        "not running",
        "Plots",
        "CPUs",
        "Threads",
        "Spans",
        "Streams",
        "Events",
        "sleeping",
        "blocked",
        "timer",
        "scheduler",
    ];

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Bytes that start the parts of a key that are not text. None occurs in UTF-8.
pub(crate) mod tag {
    pub const NUMBER: u8 = 0xff;
    pub const SYMBOL: u8 = 0xfe;
    pub const THREAD: u8 = 0xfd;
    pub const CPU: u8 = 0xfc;
    pub const OBJECT: u8 = 0xfb;
    pub const PLACE: u8 = 0xfa;
    pub const PROCESS: u8 = 0xf9;
}

#[derive(Clone)]
pub(crate) enum SymbolPart {
    Text(Box<str>),
    /// What tells a system from the others.
    Prefix(Box<str>),
    Symbol(Symbol),
    /// The name of an object or, while it has none, this text.
    Object(Symbol, Box<str>),
}

#[derive(Default)]
struct SymbolEntry {
    pieces: Box<[SymbolPart]>,
    name: Option<Symbol>,
    thread: Option<ThreadId>,
    /// The system of an object.
    system: Option<u32>,
}

/// The texts of labels and titles, each stored once.
pub struct Symbols {
    by_key: HashMap<Box<[u8]>, Symbol>,
    entries: Vec<SymbolEntry>,
    /// For each system, the names that were given before its trace begins.
    pub saved_names: Vec<SavedNames>,
    pub(crate) is_full: bool,
}

impl Default for Symbols {
    /// With only the constants of [`Symbol`].
    fn default() -> Self {
        let (by_key, entries, saved_names, is_full) = Default::default();
        let mut symbols = Self { by_key, entries, saved_names, is_full };
        Symbol::TEXTS.iter().for_each(|text| _ = symbols.of_text(text));
        (0..2).for_each(|place| _ = symbols.add(&[tag::PLACE, place], Vec::new()));
        symbols
    }
}

impl Symbols {
    #[inline]
    pub(crate) fn find(&self, key: &[u8]) -> Option<Symbol> {
        self.by_key.get(key).copied()
    }

    pub(crate) fn add(&mut self, key: &[u8], pieces: Vec<SymbolPart>) -> Symbol {
        if self.entries.len() == limits::SYMBOLS {
            self.is_full = true;
            return Symbol::OTHERS;
        }
        let symbol = Symbol(self.entries.len() as u32);
        self.entries.push(SymbolEntry { pieces: pieces.into(), ..SymbolEntry::default() });
        self.by_key.insert(key.into(), symbol);
        symbol
    }

    /// Adds a label, with any name that it was given before the trace begins.
    pub(crate) fn add_label(&mut self, key: &[u8], pieces: Vec<SymbolPart>) -> Symbol {
        let symbol = self.add(key, pieces);
        if self.saved_names.iter().any(|saved_names| !saved_names.labels.is_empty()) {
            let text = self.own_text(symbol);
            let name =
                self.saved_names.iter().find_map(|saved_names| saved_names.labels.get(&text));
            self.restore_name(symbol, name.cloned());
        }
        symbol
    }

    /// Adds an object of a system, with any name that it was given before the trace begins.
    pub(crate) fn add_object(&mut self, key: &[u8], system: u32, text: String) -> Symbol {
        let name = self
            .saved_names
            .get(system as usize)
            .and_then(|saved| saved.objects.get(&text))
            .cloned();
        let symbol = self.add(key, vec![SymbolPart::Text(text.into())]);
        self.entries[symbol.index()].system = Some(system);
        self.restore_name(symbol, name);
        symbol
    }

    /// Says that `symbol` stands for a thread. Returns whether that is known to be an idle one.
    pub(crate) fn make_thread(&mut self, symbol: Symbol, thread: ThreadId, system: u32) -> bool {
        self.entries[symbol.index()].thread = Some(thread);
        let (id, Some(saved_names)) =
            (self.own_text(symbol), self.saved_names.get(system as usize))
        else {
            return false;
        };
        let (name, is_idle) =
            (saved_names.threads.get(&id).cloned(), saved_names.idle.contains(&id));
        self.restore_name(symbol, name);
        is_idle
    }

    fn restore_name(&mut self, symbol: Symbol, name: Option<String>) {
        if let Some(name) = name {
            let name = self.of_text(&name);
            self.set_name(symbol, name, false);
        }
    }

    /// The symbol of this text, which is added if it is new.
    pub fn of_text(&mut self, text: &str) -> Symbol {
        let key = text.as_bytes();
        self.find(key).unwrap_or_else(|| self.add(key, vec![SymbolPart::Text(text.into())]))
    }

    /// `pattern` with these in the places of `$thread` and `$cpu`.
    pub(crate) fn substitute(&mut self, pattern: Symbol, thread: Symbol, cpu: Symbol) -> Symbol {
        let filled = |piece: &SymbolPart| match piece {
            SymbolPart::Symbol(Symbol::THE_THREAD) => Some(thread),
            SymbolPart::Symbol(Symbol::THE_CPU) => Some(cpu),
            _ => None,
        };
        let pieces = &self.entries[pattern.index()].pieces;
        let has = |symbol| pieces.iter().any(|piece| filled(piece) == Some(symbol));
        let used = [thread, cpu].map(|symbol| if has(symbol) { symbol.0 } else { 0 });
        let mut key = [tag::PLACE; 13];
        let words = [pattern.0].into_iter().chain(used);
        key[1..]
            .chunks_mut(4)
            .zip(words)
            .for_each(|(to, word)| to.copy_from_slice(&word.to_le_bytes()));
        self.find(&key).unwrap_or_else(|| {
            let pieces = self.entries[pattern.index()].pieces.iter();
            let pieces =
                pieces.map(|piece| filled(piece).map_or_else(|| piece.clone(), SymbolPart::Symbol));
            self.add(&key, pieces.collect())
        })
    }

    #[inline]
    pub(crate) fn set_name(&mut self, symbol: Symbol, name: Symbol, is_fallback: bool) {
        let known = &mut self.entries[symbol.index()].name;
        if symbol != Symbol::OTHERS && name != Symbol::OTHERS && !(is_fallback && known.is_some()) {
            *known = Some(name);
        }
    }

    /// The thread that `symbol` stands for, if any.
    #[inline]
    pub fn thread_of(&self, symbol: Symbol) -> Option<ThreadId> {
        self.entries[symbol.index()].thread
    }

    /// The named symbols that are not threads, each with its system if it is an object.
    pub fn named(&self) -> impl Iterator<Item = (Symbol, Option<u32>)> {
        let named = (0..).zip(&self.entries).filter(|(_, entry)| entry.name.is_some());
        named
            .filter(|(_, entry)| entry.thread.is_none())
            .map(|(id, entry)| (Symbol(id), entry.system))
    }

    /// A symbol's text, with the names that are known by now. A thread keeps its id beside its
    /// name.
    pub fn text(&self, symbol: Symbol) -> String {
        Printable(self.raw_text(symbol).trim()).to_string()
    }

    fn raw_text(&self, symbol: Symbol) -> String {
        let mut text = String::new();
        self.write(symbol, &mut { LONGEST_CHAIN * LONGEST_CHAIN }, &mut text);
        text
    }

    /// The name that it has been given.
    pub fn name_text(&self, symbol: Symbol) -> Option<String> {
        self.name_of(symbol).map(|name| self.raw_text(name))
    }

    /// A symbol's text without any name that it has been given, and without its system.
    pub fn own_text(&self, symbol: Symbol) -> String {
        let piece = |piece: &SymbolPart| match piece {
            SymbolPart::Text(text) | SymbolPart::Object(_, text) => text.to_string(),
            SymbolPart::Symbol(inner) => self.raw_text(*inner),
            SymbolPart::Prefix(_) => String::new(),
        };
        self.entries[symbol.index()].pieces.iter().map(piece).collect()
    }

    /// A thread goes by the name of the object that its id is, unless it has its own.
    fn name_of(&self, symbol: Symbol) -> Option<Symbol> {
        let SymbolEntry { pieces, name, thread, .. } = &self.entries[symbol.index()];
        name.or_else(|| match (thread, &pieces[..]) {
            (Some(_), [SymbolPart::Prefix(_), SymbolPart::Object(object, _)]) => {
                self.entries[object.index()].name
            }
            _ => None,
        })
    }

    fn write(&self, symbol: Symbol, steps: &mut usize, out: &mut String) {
        let SymbolEntry { pieces, thread, .. } = &self.entries[symbol.index()];
        if *steps == 0 || out.len() > LONGEST_TEXT {
            return;
        }
        *steps -= 1;
        let name = self.name_of(symbol).filter(|_| *steps > LONGEST_CHAIN);
        match name {
            Some(name) if thread.is_some() => {
                self.write(name, steps, out);
                out.push_str(" (");
            }
            Some(name) => return self.write(name, steps, out),
            None if thread.is_some() && !is_word(pieces) => out.push_str("thread "),
            None => {}
        }
        for piece in pieces {
            match piece {
                SymbolPart::Object(object, _)
                    if thread.is_none() && self.name_of(*object).is_some() =>
                {
                    self.write(*object, steps, out);
                }
                SymbolPart::Text(text) | SymbolPart::Prefix(text) | SymbolPart::Object(_, text) => {
                    out.push_str(text)
                }
                SymbolPart::Symbol(inner) => self.write(*inner, steps, out),
            }
        }
        out.extend(name.map(|_| ')'));
    }
}

/// An id that is a word is a name already.
fn is_word(id: &[SymbolPart]) -> bool {
    id.iter().find(|piece| !matches!(piece, SymbolPart::Prefix(_))).is_some_and(
        |piece| matches!(piece, SymbolPart::Text(text) if text.starts_with(char::is_alphabetic)),
    )
}
