"""The Verilog module that gives ctf_trace_unit a description's parameters, and named ports."""

from collections import Counter
from string import Template
from uuid import UUID

from description import Description, DescriptionError, Event, Field

# What EVENT_FIELD could spell: the module's other names, and keywords up to SystemVerilog's.
TAKEN_NAMES = """
    out_valid out_ready out_data bad_clock trace_unit
    CLOCK_HZ PACKET_BYTES QUEUE_DEPTH IDLE_CYCLES LATENCY_CYCLES
    accept_on always_comb always_ff always_latch first_match ignore_bins illegal_bins join_any
    join_none pulsestyle_ondetect pulsestyle_onevent reject_on s_always s_eventually s_nexttime
    s_until s_until_with sync_accept_on sync_reject_on until_with wait_order
"""

MODULE = Template("""\
// Generated together with its metadata. Change the description, and generate both again.
`default_nettype none

module $module #(
    // Pass the design's own figure, to have it checked against the metadata's.
    parameter integer CLOCK_HZ = $clock_hz,
    parameter integer PACKET_BYTES = $packet_bytes,
    parameter integer QUEUE_DEPTH = 256,
    parameter integer IDLE_CYCLES = $idle_cycles,
    parameter integer LATENCY_CYCLES = $latency_cycles
) (
    input wire clk,
    input wire rst,

$ports
    output wire out_valid,
    input wire out_ready,
    output wire [7:0] out_data
);
  generate
    if (CLOCK_HZ != $clock_hz) begin : bad_clock
      CLOCK_HZ_must_be_${clock_hz}_as_in_the_metadata error ();
    end
  endgenerate

  ctf_trace_unit #(
      .PROBES($probes),
      .PROBE_BITS($probe_bits),
      .DATA_BITS($data_bits),
      .TIMESTAMP_BITS($timestamp_bits),
      .UUID(128'h$uuid),
      .PACKET_BYTES(PACKET_BYTES),
      .QUEUE_DEPTH(QUEUE_DEPTH),
      .IDLE_CYCLES(IDLE_CYCLES),
      .LATENCY_CYCLES(LATENCY_CYCLES)
  ) trace_unit (
      .clk(clk),
      .rst(rst),
      .probe_valid($probe_valid),
      .probe_data($probe_data),
      .out_valid(out_valid),
      .out_ready(out_ready),
      .out_data(out_data)
  );
endmodule

`default_nettype wire
""")


def module_name(description: Description) -> str:
    return f"{description.name}_trace"


def wrapper(description: Description, uuid: UUID) -> str:
    events = description.events
    check_port_names(events)
    widths = [event.bits + sign_bits(event) for event in events]
    return MODULE.substitute(
        module=module_name(description),
        clock_hz=description.clock_hz,
        packet_bytes=512 if max(widths) <= 2048 else 1024,
        idle_cycles=max(description.clock_hz // 1000, 1),
        latency_cycles=max(description.clock_hz // 50, 1),
        ports="\n".join(port_declarations(event) for event in events),
        probes=len(events),
        probe_bits=concatenation([f"16'd{width}" for width in widths]),
        data_bits=max(sum(widths), 1),
        timestamp_bits=description.timestamp_bits,
        uuid=uuid.hex,
        probe_valid=concatenation([strobe(event) for event in events]),
        probe_data=concatenation([part for event in events for part in payload(event)] or ["1'b0"]),
    )


def strobe(event: Event) -> str:
    return f"on_{event.name}"


def port(event: Event, field: Field) -> str:
    return f"{event.name}_{field.name}"


def check_port_names(events: list[Event]) -> None:
    names = Counter(TAKEN_NAMES.split())
    for event in events:
        names.update([strobe(event), *(port(event, field) for field in event.fields)])
    name, uses = names.most_common(1)[0]
    if uses > 1:
        raise DescriptionError(f"the port name `{name}` is taken: rename its event or field")


def port_declarations(event: Event) -> str:
    ports = [f"[{field.bits - 1}:0] {port(event, field)}" for field in event.fields]
    return "".join(f"    input wire {text},\n" for text in [strobe(event), *ports])


def sign_bits(event: Event) -> int:
    """The unit fills an event's last byte with zeros, which is wrong for a negative number."""
    return event.spare_bits if event.fields and event.fields[-1].signed else 0


def payload(event: Event) -> list[str]:
    parts = [port(event, field) for field in event.fields]
    if copies := sign_bits(event):
        sign = f"{parts[-1]}[{event.fields[-1].bits - 1}]"
        parts.append(f"{{{copies}{{{sign}}}}}")
    return parts


def concatenation(lowest_first: list[str]) -> str:
    return "{\n" + ",\n".join(f"        {part}" for part in reversed(lowest_first)) + "\n      }"
