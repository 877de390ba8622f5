"""The CTF 1.8 metadata of a unit. ctf_packer.v writes the same header."""

from string import Template
from uuid import UUID, uuid5

from description import Description, Event, Field

NAMESPACE = UUID("5d0c8a7e-3b61-4f29-a4d7-91e6c2b8f053")

PREAMBLE = Template("""\
/* CTF 1.8 */

typealias integer { size = 8; align = 8; } := u8;
typealias integer { size = 32; align = 8; } := u32;
typealias integer { size = 48; align = 8; } := u48;
typealias integer { size = 32; align = 8; base = 16; } := x32;

trace {
	major = 1;
	minor = 8;
	byte_order = le;
	uuid = "$uuid";
	packet.header := struct {
		x32 magic;
		u8 uuid[16];
		u8 stream_id;
	};
};

env {
	tracer_name = "ctf_trace_unit";
	design = "$name";
};

clock {
	name = cycles;
	freq = $clock_hz;
};

typealias integer { size = 64; align = 8; map = clock.cycles.value; } := all_cycles;
typealias integer { size = $timestamp_bits; align = 8; map = clock.cycles.value; } := low_cycles;

stream {
	id = 0;
	packet.context := struct {
		u32 packet_size;
		u32 content_size;
		all_cycles timestamp_begin;
		all_cycles timestamp_end;
		u32 packet_seq_num;
		u48 events_discarded;
		u8 checksum_scheme;
		x32 checksum;
		x32 header_crc32;
	};
	event.header := struct {
		u8 id;
		low_cycles timestamp;
	};
};
""")


def trace_uuid(description: Description) -> UUID:
    """A hash of the rest of the metadata, so a bitstream never passes for another's."""
    return uuid5(NAMESPACE, metadata(description, UUID(int=0)))


def metadata(description: Description, uuid: UUID) -> str:
    preamble = PREAMBLE.substitute(
        uuid=uuid,
        name=description.name,
        clock_hz=description.clock_hz,
        timestamp_bits=description.timestamp_bits,
    )
    events = [event_class(number, event) for number, event in enumerate(description.events)]
    return "\n".join([preamble, *events])


def event_class(number: int, event: Event) -> str:
    lines = [f"id = {number};", "stream_id = 0;", f'name = "{event.name}";']
    if event.fields:
        *others, last = event.fields
        members = [member(field, field.bits) for field in others]
        members.append(member(last, last.bits + event.spare_bits))
        lines += ["fields := struct {", *(f"\t{text}" for text in members), "};"]
    return "event {\n" + "".join(f"\t{line}\n" for line in lines) + "};\n"


def member(field: Field, bits: int) -> str:
    signed = str(field.signed).lower()
    kind = f"integer {{ size = {bits}; align = 1; signed = {signed}; base = {field.base}; }}"
    if field.labels:
        labels = ", ".join(f'"{label}" = {value}' for label, value in field.labels.items())
        kind = f"enum : {kind} {{ {labels} }}"
    # Readers take the underscore off. It lets a field have the name of a TSDL keyword.
    return f"{kind} _{field.name};"
