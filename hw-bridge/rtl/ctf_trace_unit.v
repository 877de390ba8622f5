// Turns probes into a stream of CTF packets. `generate` writes a wrapper with named ports, which
// sets the parameters that the metadata depends on. See docs/fpga.md.
//
//   probes -> sampler -> queue -> splitter -> packer -> packet buffer -> bytes
//
// A row is all the probes of one cycle. The queue takes a row in every cycle, so only its being
// full can lose an event. All that comes after it waits for the link.
`default_nettype none

module ctf_trace_unit #(
    parameter integer PROBES = 1,
    // The width of each probe's payload, in 16 bits each. Probe 0 is lowest.
    parameter [16*PROBES-1:0] PROBE_BITS = 8,
    // The sum of those widths, or 1 if that is 0.
    parameter integer DATA_BITS = 8,
    parameter integer TIMESTAMP_BITS = 32,
    parameter [127:0] UUID = 0,

    parameter integer PACKET_BYTES = 512,
    parameter integer QUEUE_DEPTH = 256,
    parameter integer IDLE_CYCLES = 50000,
    parameter integer LATENCY_CYCLES = 1000000
) (
    input wire clk,
    input wire rst,

    input wire [   PROBES-1:0] probe_valid,
    input wire [DATA_BITS-1:0] probe_data,

    output wire       out_valid,
    input  wire       out_ready,
    output wire [7:0] out_data
);
  function integer total_bits(input integer probes);
    integer probe;
    begin
      total_bits = 0;
      for (probe = 0; probe < probes; probe = probe + 1)
        total_bits = total_bits + {16'd0, PROBE_BITS[16*probe+:16]};
    end
  endfunction

  function integer widest_bits(input integer probes);
    integer probe;
    begin
      widest_bits = 0;
      for (probe = 0; probe < probes; probe = probe + 1)
        if ({16'd0, PROBE_BITS[16*probe+:16]} > widest_bits)
          widest_bits = {16'd0, PROBE_BITS[16*probe+:16]};
    end
  endfunction

  localparam integer HEADER_BYTES = 64;
  localparam integer TOTAL_BITS = total_bits(PROBES);
  localparam integer RECORD_BYTES = 1 + TIMESTAMP_BITS / 8 + (widest_bits(PROBES) + 7) / 8;
  localparam integer SIZE_BITS = $clog2(PACKET_BYTES) + 1;

  localparam BAD_PROBES = PROBES < 1 || PROBES > 256;
  localparam BAD_DATA_BITS = DATA_BITS != (TOTAL_BITS > 0 ? TOTAL_BITS : 1);
  localparam BAD_TIMESTAMP = TIMESTAMP_BITS < 8 || TIMESTAMP_BITS > 32 || TIMESTAMP_BITS % 8 != 0;
  localparam SMALL_PACKET = PACKET_BYTES < HEADER_BYTES + RECORD_BYTES;
  localparam LARGE_PACKET = PACKET_BYTES > 65536;
  localparam BAD_DEPTH = QUEUE_DEPTH < 2 || (QUEUE_DEPTH & (QUEUE_DEPTH - 1)) != 0;
  localparam BAD_IDLE = IDLE_CYCLES < 1;
  localparam BAD_LATENCY = LATENCY_CYCLES < 1;
  localparam ANY_BAD = BAD_PROBES || BAD_DATA_BITS || BAD_TIMESTAMP || SMALL_PACKET ||
      LARGE_PACKET || BAD_DEPTH || BAD_IDLE || BAD_LATENCY;

  generate
    // Verilog-2005 has no $error. A module that does not exist stops a tool too, with its name.
    if (BAD_PROBES) begin : bad_probes
      PROBES_must_be_from_1_to_256 error ();
    end
    if (BAD_DATA_BITS) begin : bad_data_bits
      DATA_BITS_must_be_the_sum_of_PROBE_BITS error ();
    end
    if (BAD_TIMESTAMP) begin : bad_timestamp
      TIMESTAMP_BITS_must_be_8_16_24_or_32 error ();
    end
    if (SMALL_PACKET) begin : small_packet
      PACKET_BYTES_must_hold_the_64_byte_header_and_the_largest_event error ();
    end
    if (LARGE_PACKET) begin : large_packet
      PACKET_BYTES_must_be_at_most_65536 error ();
    end
    if (BAD_DEPTH) begin : bad_depth
      QUEUE_DEPTH_must_be_a_power_of_2_from_2 error ();
    end
    if (BAD_IDLE) begin : bad_idle
      IDLE_CYCLES_must_be_at_least_1 error ();
    end
    if (BAD_LATENCY) begin : bad_latency
      LATENCY_CYCLES_must_be_at_least_1 error ();
    end

    if (!ANY_BAD) begin : pipeline
      wire push, queue_full, queue_empty, gap_waiting, between_packets;
      wire [PROBES-1:0] sampled_fired, row_fired;
      wire [DATA_BITS-1:0] sampled_data, row_data;
      wire [63:0] sampled_cycle, row_cycle;
      wire [47:0] discarded;
      wire row_valid, row_ready, record_valid, record_ready;
      wire [8*RECORD_BYTES-1:0] record;
      wire [SIZE_BITS-1:0] record_size, write_offset, packet_size;
      wire has_room, write, commit;
      wire [7:0] write_data;

      ctf_sampler #(
          .PROBES(PROBES),
          .DATA_BITS(DATA_BITS)
      ) sampler (
          .clk(clk),
          .rst(rst),
          .probe_valid(probe_valid),
          .probe_data(probe_data),
          .push(push),
          .row_fired(sampled_fired),
          .row_data(sampled_data),
          .row_cycle(sampled_cycle),
          .queue_full(queue_full),
          .queue_empty(queue_empty),
          .gap_waiting(gap_waiting),
          .between_packets(between_packets),
          .discarded(discarded)
      );

      ctf_queue #(
          .WIDTH(PROBES + DATA_BITS + 64),
          .DEPTH(QUEUE_DEPTH)
      ) queue (
          .clk(clk),
          .rst(rst),
          .push(push),
          .in_data({sampled_fired, sampled_data, sampled_cycle}),
          .full(queue_full),
          .empty(queue_empty),
          .out_valid(row_valid),
          .out_ready(row_ready),
          .out_data({row_fired, row_data, row_cycle})
      );

      ctf_splitter #(
          .PROBES(PROBES),
          .PROBE_BITS(PROBE_BITS),
          .DATA_BITS(DATA_BITS),
          .TIMESTAMP_BITS(TIMESTAMP_BITS),
          .RECORD_BYTES(RECORD_BYTES),
          .SIZE_BITS(SIZE_BITS)
      ) splitter (
          .clk(clk),
          .rst(rst),
          .row_valid(row_valid),
          .row_ready(row_ready),
          .row_fired(row_fired),
          .row_data(row_data),
          .row_timestamp(row_cycle[TIMESTAMP_BITS-1:0]),
          .record_valid(record_valid),
          .record_ready(record_ready),
          .record(record),
          .record_size(record_size)
      );

      ctf_packer #(
          .UUID(UUID),
          .TIMESTAMP_BITS(TIMESTAMP_BITS),
          .RECORD_BYTES(RECORD_BYTES),
          .PACKET_BYTES(PACKET_BYTES),
          .SIZE_BITS(SIZE_BITS),
          .IDLE_CYCLES(IDLE_CYCLES),
          .LATENCY_CYCLES(LATENCY_CYCLES)
      ) packer (
          .clk(clk),
          .rst(rst),
          .record_valid(record_valid),
          .record_ready(record_ready),
          .record(record),
          .record_size(record_size),
          .record_cycle(row_cycle),
          .gap_waiting(gap_waiting),
          .between_packets(between_packets),
          .discarded(discarded),
          .has_room(has_room),
          .link_busy(out_valid),
          .write(write),
          .write_offset(write_offset),
          .write_data(write_data),
          .commit(commit),
          .packet_size(packet_size)
      );

      ctf_packet_buffer #(
          .PACKET_BYTES(PACKET_BYTES),
          .SIZE_BITS(SIZE_BITS)
      ) buffer (
          .clk(clk),
          .rst(rst),
          .has_room(has_room),
          .write(write),
          .write_offset(write_offset),
          .write_data(write_data),
          .commit(commit),
          .packet_size(packet_size),
          .out_valid(out_valid),
          .out_ready(out_ready),
          .out_data(out_data)
      );
    end
  endgenerate
endmodule

`default_nettype wire
