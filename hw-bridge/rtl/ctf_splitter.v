// Gives the events of a row one by one, lowest probe first, as the bytes of their CTF records.
// A marker gives one record of size 0. The row stays in place until its last record is taken.
`default_nettype none

module ctf_splitter #(
    parameter integer PROBES = 1,
    parameter [16*PROBES-1:0] PROBE_BITS = 8,
    parameter integer DATA_BITS = 8,
    parameter integer TIMESTAMP_BITS = 32,
    parameter integer RECORD_BYTES = 6,
    parameter integer SIZE_BITS = 10
) (
    input wire clk,
    input wire rst,

    input  wire                      row_valid,
    output wire                      row_ready,
    input  wire [        PROBES-1:0] row_fired,
    input  wire [     DATA_BITS-1:0] row_data,
    input  wire [TIMESTAMP_BITS-1:0] row_timestamp,

    output reg                       record_valid,
    input  wire                      record_ready,
    output reg  [8*RECORD_BYTES-1:0] record,
    output reg  [     SIZE_BITS-1:0] record_size
);
  localparam integer RECORD_BITS = 8 * RECORD_BYTES;
  localparam integer PAYLOAD_START = 8 + TIMESTAMP_BITS;

  function integer offset_of(input integer probe);
    integer lower;
    begin
      offset_of = 0;
      for (lower = 0; lower < probe; lower = lower + 1)
        offset_of = offset_of + {16'd0, PROBE_BITS[16*lower+:16]};
    end
  endfunction

  reg [PROBES-1:0] given, chosen;
  reg choosing, is_last;

  wire [PROBES-1:0] waiting = row_fired & ~given;
  wire [PROBES*RECORD_BITS-1:0] records;
  wire [PROBES*SIZE_BITS-1:0] sizes;
  // With no payloads at all, `row_data` is one bit that nothing reads.
  wire unused_data = row_data[0];

  genvar probe;
  generate
    for (probe = 0; probe < PROBES; probe = probe + 1) begin : layout
      localparam integer ID = probe;
      localparam integer BITS = {16'd0, PROBE_BITS[16*probe+:16]};
      localparam integer OFFSET = offset_of(probe);
      localparam integer END = PAYLOAD_START + BITS;
      localparam integer SIZE = (END + 7) / 8;
      localparam integer BASE = probe * RECORD_BITS;

      assign sizes[probe*SIZE_BITS+:SIZE_BITS] = SIZE[SIZE_BITS-1:0];
      assign records[BASE+:PAYLOAD_START] = {row_timestamp, ID[7:0]};
      if (BITS > 0) begin : payload
        assign records[BASE+PAYLOAD_START+:BITS] = row_data[OFFSET+:BITS];
      end
      if (END < RECORD_BITS) begin : padding
        assign records[BASE+END+:RECORD_BITS-END] = 0;
      end
    end
  endgenerate

  reg [SIZE_BITS-1:0] chosen_size;
  integer index;
  always @* begin
    record = 0;
    chosen_size = 0;
    for (index = 0; index < PROBES; index = index + 1)
      if (chosen[index]) begin
        record = record | records[index*RECORD_BITS+:RECORD_BITS];
        chosen_size = chosen_size | sizes[index*SIZE_BITS+:SIZE_BITS];
      end
    record[8+:TIMESTAMP_BITS] = row_timestamp;
  end

  assign row_ready = record_valid && record_ready && is_last;

  // Choosing takes two cycles, while the packer copies the record before.
  always @(posedge clk) begin
    if (choosing) begin
      record_size <= chosen_size;
      is_last <= waiting == chosen;
      choosing <= 1'b0;
      record_valid <= 1'b1;
    end else if (!record_valid) begin
      chosen   <= waiting & -waiting;
      choosing <= row_valid;
    end else if (record_ready) begin
      given <= is_last ? {PROBES{1'b0}} : given | chosen;
      record_valid <= 1'b0;
    end

    if (rst) begin
      given <= 0;
      choosing <= 1'b0;
      record_valid <= 1'b0;
    end
  end
endmodule

`default_nettype wire
