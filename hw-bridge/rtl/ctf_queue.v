// A FIFO in block RAM. It holds DEPTH entries, and one more on its output.
`default_nettype none

module ctf_queue #(
    parameter integer WIDTH = 8,
    parameter integer DEPTH = 256
) (
    input wire clk,
    input wire rst,

    input  wire             push,
    input  wire [WIDTH-1:0] in_data,
    output wire             full,
    output wire             empty,

    output reg              out_valid,
    input  wire             out_ready,
    output reg  [WIDTH-1:0] out_data
);
  localparam integer ADDRESS_BITS = $clog2(DEPTH);

  // No entry is read while it is written. Told so, Yosys adds no bypass logic.
  (* no_rw_check *) reg [WIDTH-1:0] memory[0:DEPTH-1];
  reg [ADDRESS_BITS-1:0] write_address, read_address;
  reg [ADDRESS_BITS:0] stored;
  reg has_stored;

  wire fetch = has_stored && (!out_valid || out_ready);

  assign full  = stored[ADDRESS_BITS];
  assign empty = !has_stored && !out_valid;

  always @(posedge clk) begin
    if (push) memory[write_address] <= in_data;
    if (fetch) out_data <= memory[read_address];
  end

  always @(posedge clk) begin
    if (push) write_address <= write_address + 1'b1;
    if (fetch) read_address <= read_address + 1'b1;
    if (push != fetch) begin
      stored <= push ? stored + 1'b1 : stored - 1'b1;
      has_stored <= push || stored != 1;
    end
    out_valid <= fetch || (out_valid && !out_ready);

    if (rst) begin
      write_address <= 0;
      read_address <= 0;
      stored <= 0;
      has_stored <= 1'b0;
      out_valid <= 1'b0;
    end
  end
endmodule

`default_nettype wire
