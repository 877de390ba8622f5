// A ring of bytes in block RAM, with room for at least two packets. One is written in any order,
// and becomes readable when it is committed.
`default_nettype none

module ctf_packet_buffer #(
    parameter integer PACKET_BYTES = 512,
    parameter integer SIZE_BITS = 10
) (
    input wire clk,
    input wire rst,

    // For a packet of the largest size.
    output reg                  has_room,
    input  wire                 write,
    input  wire [SIZE_BITS-1:0] write_offset,
    input  wire [          7:0] write_data,
    input  wire                 commit,
    input  wire [SIZE_BITS-1:0] packet_size,

    output reg        out_valid,
    input  wire       out_ready,
    output reg  [7:0] out_data
);
  localparam integer CAPACITY = 1 << SIZE_BITS;
  localparam integer MOST_UNREAD = CAPACITY - PACKET_BYTES;

  // No byte is read while it is written. Told so, Yosys adds no bypass logic.
  (* no_rw_check *) reg [7:0] memory[0:CAPACITY-1];
  // One bit more than an address tells a full ring from an empty one.
  reg [SIZE_BITS:0] committed, fetched;

  wire [SIZE_BITS:0] unread = committed - fetched;
  wire [SIZE_BITS-1:0] write_address = committed[SIZE_BITS-1:0] + write_offset;
  wire fetch = committed != fetched && (!out_valid || out_ready);

  always @(posedge clk) begin
    if (write) memory[write_address] <= write_data;
    if (fetch) out_data <= memory[fetched[SIZE_BITS-1:0]];
  end

  always @(posedge clk) begin
    if (commit) committed <= committed + {1'b0, packet_size};
    if (fetch) fetched <= fetched + 1'b1;
    has_room  <= !commit && unread <= MOST_UNREAD[SIZE_BITS:0];
    out_valid <= fetch || (out_valid && !out_ready);

    if (rst) begin
      committed <= 0;
      fetched   <= 0;
      has_room  <= 1'b0;
      out_valid <= 1'b0;
    end
  end
endmodule

`default_nettype wire
