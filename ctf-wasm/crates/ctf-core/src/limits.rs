//! Every limit on input, for all the crates. Each is far above what real traces need.

/// Bytes of metadata.
pub const METADATA_BYTES: u64 = 64 << 20;
/// Levels of types inside types.
pub const NESTING: usize = 100;
/// Fields of a trace once every alias is expanded.
pub const EXPANDED_FIELDS: usize = 2_000_000;
/// Bytes of a name that count as one more of those fields.
pub const NAME_BYTES_PER_FIELD: usize = 64;
/// Statements, declarators, lengths and labels in TSDL, and the further words of its names.
pub const TSDL_PARTS: usize = 3_000_000;
/// How many of those a label counts as, since it takes that much more memory.
pub const PARTS_PER_LABEL: usize = 4;
/// Values in JSON metadata.
pub const JSON_VALUES: usize = 8_000_000;
/// Fragments of CTF 2 that are not JSON.
pub const UNREADABLE_FRAGMENTS: usize = 100_000;
/// Alignment of a field, in bits.
pub const ALIGNMENT_BITS: u64 = 1 << 31;
/// Width of an integer or a floating-point number, in bits.
pub const NUMBER_BITS: u32 = 1 << 16;
/// Width of a floating-point exponent, in bits.
pub const EXPONENT_BITS: u32 = 64;
/// Array elements in one event that occupy no bits.
pub const EMPTY_ELEMENTS: u32 = 1 << 16;
/// Fields in an array element that never occupies any bits.
pub const EMPTY_ELEMENT_FIELDS: u32 = 256;
/// Bytes of one event, or of a packet's header and context.
pub const EVENT_BYTES: u64 = 64 << 20;
/// Bytes of a packet that must be held whole: from a link, checksummed, or once decompressed.
pub const HELD_PACKET_BYTES: u64 = 256 << 20;
/// Values in one event that is encoded anew or written as JSON CTF.
pub const WRITTEN_VALUES: usize = 4 << 20;
/// Bytes of the text of one event, or of the metadata, in JSON CTF.
pub const JSON_VALUE_BYTES: u64 = 256 << 20;
/// Streams that one file or one capture may hold.
pub const STREAMS_PER_SOURCE: usize = 4096;
/// Problems listed for one metadata file. The rest are counted.
pub const DIAGNOSTICS: usize = 1000;
/// Bytes of a filter's expression.
pub const FILTER_BYTES: usize = 64 << 10;
/// Levels of parentheses and negations in a filter.
pub const FILTER_DEPTH: usize = 100;
/// Checks that a filter compiles to, over all the classes and fields that its terms apply to.
pub const FILTER_CHECKS: usize = 4_000_000;
/// Bytes of a file of rules.
pub const RULES_BYTES: usize = 1 << 20;
/// Steps in which the rules, or the assertions, are fitted to the traces: one for each term and class.
pub const RULE_STEPS: usize = 8_000_000;
/// Terms that they may have, however many steps those take.
pub const FREE_RULE_TERMS: usize = 500;
/// Warnings that are listed for a filter or a file of rules, and unknown names that get advice.
pub const WARNINGS: usize = 50;
/// Assertions in a file of rules.
pub const ASSERTIONS: usize = 10_000;
/// Figures that the assertions with a `*` stand for.
pub const MATCHED_FIGURES: usize = 200_000;
/// Names that those are tried on.
pub const TRIED_NAMES: usize = 10_000_000;
/// Lanes of one analysis.
pub const LANES: usize = 60_000;
/// CPUs of one system, in an analysis.
pub const CPUS: usize = 1024;
/// Lanes that one plot is split into.
pub const PLOT_LANES: usize = 64;
/// Different names and labels in one analysis.
pub const SYMBOLS: usize = 200_000;
/// Spans that are under way at once. The oldest in its lane gives way to a new one.
pub const OPEN_SPANS: usize = 200_000;
/// Slices of time, over all the figures of a run, that tell how much each varies.
pub const SLICES: usize = 500_000;
/// Bytes of saved statistics.
pub const BASELINE_BYTES: u64 = 128 << 20;
/// Classes, threads, spans, labels, objects and findings in those.
pub const BASELINE_NAMES: usize = 100_000;
/// Their texts of all kinds.
pub const BASELINE_TEXTS: usize = 2_000_000;
/// Bytes of a name or a text that count as one more.
pub const BASELINE_BYTES_PER_TEXT: usize = 64;
/// Bytes of one such text.
pub const BASELINE_TEXT_BYTES: usize = 64 << 10;
/// Turns, states, interrupts, waits and holds that are kept to say why something took its time.
pub const HISTORY_STRETCHES: usize = 200_000;
/// Allocated blocks that are kept track of at once.
pub const LIVE_BLOCKS: usize = 200_000;
/// The places that those are allocated from.
pub const CALL_SITES: usize = 20_000;
/// Changes from one thread to another that a filter on `$thread` can go by.
pub const THREAD_CHANGES: usize = 4_000_000;
/// Pairs of locks whose order, and of threads whose rank, is kept.
pub const ORDERED_PAIRS: usize = 50_000;
/// Bytes of a capture's arrival times, of its seams, and of its report.
pub const CAPTURE_TABLE_BYTES: u64 = 256 << 20;
/// Bytes of a file in which a ring of packets is looked for.
pub const RING_DUMP_BYTES: u64 = 1 << 30;
/// Packets in such a file.
pub const RING_PACKETS: usize = 1 << 20;
/// Marks of the recorder's buffer that are tried in such a file.
pub const DUMP_MARKS: usize = 8;
/// Sends and receipts that clocks are fitted to. Of more, a sample is taken.
pub const MESSAGE_ENDS: usize = 1 << 21;
/// Sections of an ELF file.
pub const ELF_SECTIONS: u32 = 1_000_000;
/// Its functions and objects.
pub const ELF_SYMBOLS: usize = 4_000_000;
/// Bytes of their names, each written out in full.
pub const ELF_FULL_NAMES_BYTES: u64 = 256 << 20;
/// Bytes of its symbol table, and of its table of names.
pub const ELF_TABLE_BYTES: u64 = 128 << 20;
/// Bytes of one symbol's name. A longer one is cut, or stays mangled.
pub const ELF_NAME_BYTES: usize = 2048;
/// Bytes of each section in which the recorder describes a firmware.
pub const FIRMWARE_SECTION_BYTES: u64 = 16 << 20;
/// The spans, values and log lines of a firmware.
pub const FIRMWARE_SITES: usize = 50_000;
/// Bytes of a trace buffer in a target's memory.
pub const TARGET_BUFFER_BYTES: u64 = 64 << 20;
/// Bytes of a packet from a GDB server, once its runs are expanded.
pub const GDB_PACKET_BYTES: usize = 64 << 10;
/// Seconds for a request to such a server. A probe may have to halt a core first.
pub const GDB_REPLY_SECONDS: u64 = 4;
/// Bytes of memory that it must give in each further second. A line of 9,600 baud gives 400.
pub const GDB_BYTES_PER_SECOND: u32 = 50;
/// Bytes that archives may expand to, however small they are.
pub const ARCHIVE_FREE_BYTES: u64 = 512 << 20;
/// Further bytes that an archive may expand to, for each byte of its own.
pub const ARCHIVE_RATIO: u64 = 1000;
/// Members of an archive.
pub const ARCHIVE_MEMBERS: usize = 100_000;
/// Bytes of a zip's directory, or of one extended header of a tar.
pub const ARCHIVE_INDEX_BYTES: u64 = 64 << 20;
/// Bytes of the name of a member of an archive.
pub const ARCHIVE_NAME_BYTES: usize = 4096;
/// Links in an archive that lead one to the next.
pub const ARCHIVE_LINK_DEPTH: usize = 16;
/// Bytes of history that xz or Zstandard data may need.
pub const ARCHIVE_WINDOW_BYTES: u64 = 256 << 20;
/// Bytes of one directory index of a server.
pub const SERVED_INDEX_BYTES: u32 = 16 << 20;
/// Files and folders under one URL.
pub const SERVED_ENTRIES: u32 = 20_000;
/// Levels of folders under one URL.
pub const SERVED_DEPTH: u32 = 16;
/// Bytes of one file from a server that does not serve ranges.
pub const DOWNLOAD_BYTES: u64 = 16 << 30;
