//! The texts that name lanes, threads and spans. Each is written once, and then known by a number.

use ctf_core::limits;
use ctf_metadata::Printable;
use foldhash::HashMap;

/// Names can lead to names, and in a circle.
const LONGEST_CHAIN: usize = 8;
/// Of a text that is made of others.
const LONGEST_TEXT: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Symbol(pub u32);

impl Symbol {
    /// Stands for all beyond the limit.
    pub const OTHERS: Self = Self(0);
    pub const RUNNING: Self = Self(1);
    pub const READY: Self = Self(2);
    pub const ENDED: Self = Self(3);
    pub const PLOTS: Self = Self(4);
    pub const CPUS: Self = Self(5);
    pub const THREADS: Self = Self(6);
    pub const SPANS: Self = Self(7);
    pub const STREAMS: Self = Self(8);
    pub const CLASSES: Self = Self(9);
    const TEXTS: [&str; 10] = [
        "(others)", "running", "ready", "ended", "Plots", "CPUs", "Threads", "Spans", "Streams",
        "Events",
    ];
}

/// A key is text, among which other things start with one of these. UTF-8 has none of them.
pub(super) mod tag {
    pub const NUMBER: u8 = 0xff;
    pub const SYMBOL: u8 = 0xfe;
    pub const THREAD: u8 = 0xfd;
    pub const CPU: u8 = 0xfc;
}

pub(super) enum Piece {
    Text(Box<str>),
    Symbol(Symbol),
}

#[derive(Default)]
struct Entry {
    pieces: Box<[Piece]>,
    name: Option<Symbol>,
    is_thread: bool,
    is_idle: bool,
}

pub(super) struct Symbols {
    by_key: HashMap<Box<[u8]>, Symbol>,
    entries: Vec<Entry>,
    pub is_full: bool,
}

impl Symbols {
    pub fn new() -> Self {
        let mut symbols = Self { by_key: HashMap::default(), entries: Vec::new(), is_full: false };
        Symbol::TEXTS.iter().for_each(|text| _ = symbols.of_text(text));
        symbols
    }

    #[inline]
    pub fn find(&self, key: &[u8]) -> Option<Symbol> {
        self.by_key.get(key).copied()
    }

    pub fn add(&mut self, key: &[u8], pieces: Vec<Piece>) -> Symbol {
        if self.entries.len() == limits::SYMBOLS {
            self.is_full = true;
            return Symbol::OTHERS;
        }
        let symbol = Symbol(self.entries.len() as u32);
        let is_thread = key.first() == Some(&tag::THREAD);
        self.entries.push(Entry { pieces: pieces.into(), is_thread, ..Entry::default() });
        self.by_key.insert(key.into(), symbol);
        symbol
    }

    pub fn of_text(&mut self, text: &str) -> Symbol {
        let key = text.as_bytes();
        self.find(key).unwrap_or_else(|| self.add(key, vec![Piece::Text(text.into())]))
    }

    pub fn set_name(&mut self, symbol: Symbol, name: Symbol, is_fallback: bool) {
        let known = &mut self.entries[symbol.0 as usize].name;
        if symbol != Symbol::OTHERS && name != Symbol::OTHERS && !(is_fallback && known.is_some()) {
            *known = Some(name);
        }
    }

    pub fn set_idle(&mut self, thread: Symbol) {
        self.entries[thread.0 as usize].is_idle = true;
    }

    pub fn is_idle(&self, thread: Symbol) -> bool {
        self.entries[thread.0 as usize].is_idle
    }

    pub fn is_thread(&self, symbol: Symbol) -> bool {
        self.entries[symbol.0 as usize].is_thread
    }

    /// With the names that are known by now. A thread keeps its id beside its name.
    pub fn text(&self, symbol: Symbol) -> String {
        let mut text = String::new();
        self.write(symbol, &mut { LONGEST_CHAIN * LONGEST_CHAIN }, &mut text);
        Printable(text.trim()).to_string()
    }

    /// Without the name that it has been given.
    pub fn own_text(&self, symbol: Symbol) -> String {
        let mut text = String::new();
        self.write_pieces(symbol, &mut { LONGEST_CHAIN }, &mut text);
        text
    }

    fn write_pieces(&self, symbol: Symbol, steps: &mut usize, out: &mut String) {
        for piece in &self.entries[symbol.0 as usize].pieces {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Symbol(inner) => self.write(*inner, steps, out),
            }
        }
    }

    fn write(&self, symbol: Symbol, steps: &mut usize, out: &mut String) {
        let Entry { name, is_thread, .. } = &self.entries[symbol.0 as usize];
        if *steps == 0 || out.len() > LONGEST_TEXT {
            return;
        }
        *steps -= 1;
        let name = name.filter(|_| *steps > LONGEST_CHAIN);
        match name {
            Some(name) if *is_thread => {
                self.write(name, steps, out);
                out.push_str(" (");
            }
            Some(name) => return self.write(name, steps, out),
            None if *is_thread => out.push_str("thread "),
            None => {}
        }
        self.write_pieces(symbol, steps, out);
        out.extend(name.map(|_| ')'));
    }
}
