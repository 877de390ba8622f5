// Writes packets into the buffer, a byte in each cycle: first the records, and then the header
// before them, once their size and CRC are known. generate/metadata.py declares the same layout.
`default_nettype none

module ctf_packer #(
    parameter [127:0] UUID = 0,
    parameter integer TIMESTAMP_BITS = 32,
    parameter integer RECORD_BYTES = 6,
    parameter integer PACKET_BYTES = 512,
    parameter integer SIZE_BITS = 10,
    parameter integer IDLE_CYCLES = 50000,
    parameter integer LATENCY_CYCLES = 1000000
) (
    input wire clk,
    input wire rst,

    input  wire                      record_valid,
    output wire                      record_ready,
    input  wire [8*RECORD_BYTES-1:0] record,
    input  wire [     SIZE_BITS-1:0] record_size,
    input  wire [              63:0] record_cycle,

    input  wire        gap_waiting,
    output wire        between_packets,
    input  wire [47:0] discarded,

    input  wire                 has_room,
    input  wire                 link_busy,
    output wire                 write,
    output reg  [SIZE_BITS-1:0] write_offset,
    output reg  [          7:0] write_data,
    output wire                 commit,
    output reg  [SIZE_BITS-1:0] packet_size
);
  localparam [31:0] MAGIC = 32'hC1FC1FC1;
  localparam [7:0] STREAM_ID = 0, SCHEME_CRC32 = 3;
  localparam [SIZE_BITS-1:0] HEADER_BYTES = 64;
  localparam [5:0] HEADER_CRC_OFFSET = 60;

  localparam [2:0] CLOSED = 0;  // No packet is open
  localparam [2:0] TAKE = 1;  // Takes a record
  localparam [2:0] COPY = 2;  // Writes its bytes
  localparam [2:0] OPEN = 3;  // Waits for another, or for a reason to close
  localparam [2:0] HEADER = 4;  // Writes the header
  localparam [2:0] SETTLE = 5;  // Lets the header's CRC take in the byte before it
  localparam [2:0] COMMIT = 6;  // Hands the packet to the link

  function [127:0] reverse_bytes(input [127:0] bytes);
    integer index;
    for (index = 0; index < 16; index = index + 1)
      reverse_bytes[8*index+:8] = bytes[8*(15-index)+:8];
  endfunction

  reg [2:0] state;
  reg [8*RECORD_BYTES-1:0] uncopied;
  reg [SIZE_BITS-1:0] uncopied_size, free_size;
  reg [5:0] header_offset;
  reg [63:0] first_cycle;
  reg [TIMESTAMP_BITS-1:0] last_timestamp;
  reg [31:0] sequence_number;
  reg writes_record, writes_header, writes_header_crc;

  wire [31:0] checksum, header_crc;
  wire [31:0] size_in_bits = {{29 - SIZE_BITS{1'b0}}, packet_size, 3'b000};
  wire [63:0] last_cycle = {first_cycle[63:TIMESTAMP_BITS], last_timestamp};
  wire [511:0] header = {
    header_crc,
    checksum,
    SCHEME_CRC32,
    discarded,
    sequence_number,
    last_cycle,
    first_cycle,
    size_in_bits,
    size_in_bits,
    STREAM_ID,
    reverse_bytes(UUID),
    MAGIC
  };

  wire is_idle, is_late;
  // Timestamps never wrap inside a packet, so no silence is too long for them.
  wire wraps = record_cycle[63:TIMESTAMP_BITS] != first_cycle[63:TIMESTAMP_BITS];
  // While the link is busy, closing early would only cost another header.
  wire must_flush = gap_waiting || (!link_busy && (is_late || (is_idle && !record_valid)));

  assign record_ready = state == TAKE;
  assign between_packets = state == CLOSED;
  assign commit = state == COMMIT;
  assign write = writes_record || writes_header || writes_header_crc;

  always @(posedge clk) begin
    writes_record <= state == COPY;
    writes_header <= state == HEADER && header_offset < HEADER_CRC_OFFSET;
    writes_header_crc <= state == HEADER && header_offset >= HEADER_CRC_OFFSET;
    write_offset <= state == COPY ? packet_size : {{SIZE_BITS - 6{1'b0}}, header_offset};
    write_data <= state == COPY ? uncopied[7:0] : header[8*header_offset+:8];

    case (state)
      CLOSED: begin
        first_cycle <= record_cycle;
        packet_size <= HEADER_BYTES;
        free_size <= PACKET_BYTES[SIZE_BITS-1:0] - HEADER_BYTES;
        header_offset <= 0;
        if (record_valid && has_room) state <= TAKE;
      end
      TAKE: begin
        uncopied <= record;
        uncopied_size <= record_size;
        free_size <= free_size - record_size;
        last_timestamp <= record_cycle[TIMESTAMP_BITS-1:0];
        state <= record_size == 0 ? HEADER : COPY;
      end
      COPY: begin
        uncopied <= uncopied >> 8;
        uncopied_size <= uncopied_size - 1'b1;
        packet_size <= packet_size + 1'b1;
        if (uncopied_size == 1) state <= OPEN;
      end
      OPEN: begin
        if (must_flush) state <= HEADER;
        else if (record_valid) state <= wraps || record_size > free_size ? HEADER : TAKE;
      end
      HEADER: begin
        header_offset <= header_offset + 1'b1;
        if (header_offset == HEADER_CRC_OFFSET - 1'b1) state <= SETTLE;
        else if (&header_offset) state <= COMMIT;
      end
      SETTLE: state <= HEADER;
      default: begin
        sequence_number <= sequence_number + 1'b1;
        state <= CLOSED;
      end
    endcase

    if (rst) begin
      state <= CLOSED;
      sequence_number <= 0;
    end
  end

  ctf_crc32 of_records (
      .clk(clk),
      .clear(between_packets),
      .valid(writes_record),
      .data(write_data),
      .crc(checksum)
  );

  ctf_crc32 of_header (
      .clk(clk),
      .clear(between_packets),
      .valid(writes_header),
      .data(write_data),
      .crc(header_crc)
  );

  ctf_timer #(
      .CYCLES(IDLE_CYCLES)
  ) since_last_record (
      .clk(clk),
      .restart(record_ready),
      .expired(is_idle)
  );

  ctf_timer #(
      .CYCLES(LATENCY_CYCLES)
  ) since_opening (
      .clk(clk),
      .restart(between_packets),
      .expired(is_late)
  );
endmodule

`default_nettype wire
