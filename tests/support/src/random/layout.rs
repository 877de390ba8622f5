//! Drawing types.

use ctf_read::Dialect;
use fastrand::Rng;

#[derive(Clone, Copy, Debug, Default)]
pub struct Int {
    /// Zero for a variable length.
    pub bits: u32,
    pub signed: bool,
    pub big: bool,
    pub reversed: bool,
    pub align: u64,
}

pub type Members = Vec<(String, Type)>;

#[derive(Clone, Debug)]
pub enum Type {
    Integer(Int),
    /// A length or a selector below this bound, labelled `o0`, `o1` and so on if it selects.
    Count(Int, u64, bool),
    Boolean(Int),
    Float(Int),
    /// With code units of this many bytes.
    String(usize),
    Text(Length),
    Blob(Length),
    Structure(u64, Members),
    /// An integer of 16 bits, and its two bytes.
    Union(Int),
    Array(u64, Length, Box<Type>),
    Variant(String, Vec<Type>),
    /// Present if the field of this name is not zero.
    Optional(String, Box<Type>),
}

#[derive(Clone, Debug)]
pub enum Length {
    Fixed(u64),
    Field(String),
}

#[derive(Clone, Copy, Debug)]
pub enum Header {
    Plain {
        id: Int,
        timestamp: Int,
    },
    /// LTTng's: a 5-bit id and a 27-bit time, or else id 31 and both in full.
    Compact,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub dialect: Dialect,
    pub big: bool,
    /// Without packets, there is no header and no context.
    pub has_packets: bool,
    /// Whether packets have both CRCs. Only TSDL can say so.
    pub has_checksums: bool,
    pub header: Header,
    /// Ids and payloads.
    pub classes: Vec<(u64, Type)>,
}

impl Layout {
    pub fn draw(rng: &mut Rng, dialect: Dialect) -> Self {
        let mut layout = Self {
            dialect,
            big: rng.bool(),
            has_packets: true,
            has_checksums: false,
            header: Header::Compact,
            classes: Vec::new(),
        };
        if rng.bool() {
            let [id, timestamp] = [rng.u32(10..=32), *rng.choice(&[8, 18, 32, 64]).unwrap()]
                .map(|bits| Int { align: alignment(rng), ..layout.int(bits) });
            layout.header = Header::Plain { id, timestamp };
        }
        let mut id = 0;
        for _ in 0..rng.u32(1..=5) {
            let payload = layout.structure(rng, 0);
            layout.classes.push((id, payload));
            id += if rng.u32(..4) == 0 { rng.u64(1..200) } else { 1 };
        }
        layout
    }

    /// An unsigned integer in the trace's order, aligned to a byte.
    pub fn int(&self, bits: u32) -> Int {
        Int { bits, big: self.big, align: 8, ..Int::default() }
    }

    fn structure(&self, rng: &mut Rng, depth: u32) -> Type {
        let mut members = Members::new();
        for _ in 0..rng.u32(u32::from(depth == 0)..6) {
            let member = self.member(rng, depth + 1, &mut members);
            members.push((format!("f{depth}_{}", members.len()), member));
        }
        Type::Structure(alignment(rng), members)
    }

    /// Adds to `earlier` the fields that the type depends on.
    fn member(&self, rng: &mut Rng, depth: u32, earlier: &mut Members) -> Type {
        let is_json = self.dialect != Dialect::Ctf1;
        let mut count = |rng: &mut Rng, bound, selects| {
            let name = format!("n{depth}_{}", earlier.len());
            let bits = if is_json && rng.u32(..5) == 0 { 0 } else { rng.u32(3..=33) };
            let int = Int { signed: false, ..self.number(rng, bits) };
            earlier.push((name.clone(), Type::Count(int, bound, selects)));
            name
        };
        let mut length = |rng: &mut Rng| match rng.bool() {
            true => Length::Fixed(rng.u64(..4)),
            false => Length::Field(count(rng, 4, false)),
        };
        match (rng.u32(..if depth < 4 { 20 } else { 14 }), self.dialect) {
            (0, _) => {
                Type::String(if self.dialect == Dialect::Ctf2 { 1 << rng.u32(..3) } else { 1 })
            }
            (1, _) => Type::Text(length(rng)),
            (2, Dialect::Ctf2) => Type::Blob(length(rng)),
            (2, Dialect::Proposal) => Type::Union(self.int(16)),
            (3, _) if is_json => Type::Integer(self.number(rng, 0)),
            (4, _) if is_json => Type::Boolean(self.sized(rng, 1..=70)),
            (5, _) => Type::Float(self.sized(rng, 32..=32)),
            (6, _) => Type::Float(self.sized(rng, 64..=64)),
            (7, _) => Type::Integer(self.sized(rng, 57..=127)),
            (8..=10, _) => Type::Integer(Int { signed: rng.bool(), ..self.int(8 << rng.u32(..4)) }),
            (14, _) => self.structure(rng, depth),
            (15 | 16, _) => {
                let (length, element) = (length(rng), self.member(rng, depth + 1, earlier));
                Type::Array(if is_json { alignment(rng) } else { 1 }, length, element.into())
            }
            (17, Dialect::Ctf2) => {
                Type::Optional(count(rng, 2, false), self.member(rng, depth + 1, earlier).into())
            }
            (17..=19, _) => {
                let options = rng.u64(1..4);
                let tag = count(rng, options, true);
                Type::Variant(
                    tag,
                    (0..options).map(|_| self.member(rng, depth + 1, earlier)).collect(),
                )
            }
            _ => Type::Integer(self.sized(rng, 1..=64)),
        }
    }

    fn sized(&self, rng: &mut Rng, bits: std::ops::RangeInclusive<u32>) -> Int {
        let bits = rng.u32(bits);
        self.number(rng, bits)
    }

    /// One of the other byte order has its bytes to itself.
    fn number(&self, rng: &mut Rng, bits: u32) -> Int {
        let (is_bytes, align) = (bits.is_multiple_of(8), alignment(rng));
        let is_foreign = is_bytes && rng.u32(..3) == 0;
        Int {
            bits,
            signed: rng.bool(),
            big: self.big != is_foreign,
            reversed: self.dialect == Dialect::Ctf2 && rng.u32(..6) == 0,
            align: if bits == 0 {
                8
            } else if is_foreign {
                align.max(8)
            } else {
                align
            },
        }
    }

    pub fn alignment_of(&self, class: &Type) -> u64 {
        match class {
            Type::Integer(int) | Type::Count(int, ..) | Type::Boolean(int) | Type::Float(int) => {
                int.align
            }
            Type::String(_) | Type::Text(_) | Type::Blob(_) | Type::Union(_) => 8,
            Type::Structure(least, members) => {
                members.iter().map(|(_, member)| self.alignment_of(member)).fold(*least, u64::max)
            }
            Type::Array(least, ..) if self.dialect == Dialect::Proposal => *least,
            Type::Array(least, _, element) => self.alignment_of(element).max(*least),
            Type::Variant(..) | Type::Optional(..) => 1,
        }
    }

    /// The packet's header, then its context.
    pub fn packet_scopes(&self) -> [Type; 2] {
        let fields = |names: &[(&str, u32)]| {
            let member =
                |&(name, bits): &(&str, u32)| (name.to_owned(), Type::Integer(self.int(bits)));
            Type::Structure(8, names.iter().map(member).collect())
        };
        let context = [
            ("packet_size", 32),
            ("content_size", 32),
            ("timestamp_begin", 64),
            ("timestamp_end", 64),
            ("packet_seq_num", 16),
            ("checksum_scheme", 8),
            ("checksum", 32),
            ("header_crc32", 32),
        ];
        [fields(&[("magic", 32)]), fields(&context[..if self.has_checksums { 8 } else { 5 }])]
    }

    pub fn header_type(&self) -> Type {
        let field = |name: &str, int| (name.to_owned(), Type::Integer(int));
        let pair = |id, timestamp| vec![field("id", id), field("timestamp", timestamp)];
        let narrow = |bits| Int { align: 1, ..self.int(bits) };
        match self.header {
            Header::Plain { id, timestamp } => Type::Structure(1, pair(id, timestamp)),
            Header::Compact => {
                let compact = Type::Structure(1, vec![field("timestamp", narrow(27))]);
                let extended = Type::Structure(1, pair(self.int(32), self.int(64)));
                let forms = Type::Variant("id".into(), vec![compact, extended]);
                Type::Structure(
                    8,
                    vec![("id".into(), Type::Count(narrow(5), 2, true)), ("v".into(), forms)],
                )
            }
        }
    }
}

/// The values of a selector of this name that choose the option with this index.
pub fn selection(name: &str, index: u64) -> [u64; 2] {
    match (name, index) {
        ("id", 0) => [0, 30],
        ("id", _) => [31, 31],
        _ => [index, index],
    }
}

fn alignment(rng: &mut Rng) -> u64 {
    *rng.choice(&[1, 1, 1, 1, 2, 4, 8, 8, 8, 16, 32, 64]).unwrap()
}
