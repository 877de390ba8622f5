// Takes bytes from one clock domain to another. Only Gray-coded counts cross, through two
// flip-flops each. The two resets must assert together, and each release in its own domain.
`default_nettype none

module ctf_crossing_fifo (
    input  wire       in_clk,
    input  wire       in_rst,
    input  wire       in_valid,
    output wire       in_ready,
    input  wire [7:0] in_data,

    input  wire       out_clk,
    input  wire       out_rst,
    output reg        out_valid,
    input  wire       out_ready,
    output reg  [7:0] out_data
);
  localparam integer ADDRESS_BITS = 5;
  localparam [ADDRESS_BITS:0] ONE_LAP = {2'b11, {ADDRESS_BITS - 1{1'b0}}};

  function [ADDRESS_BITS:0] gray(input [ADDRESS_BITS:0] count);
    gray = count ^ (count >> 1);
  endfunction

  reg [7:0] memory[0:(1<<ADDRESS_BITS)-1];
  reg [ADDRESS_BITS:0] written, written_gray, fetched, fetched_gray = 0;
  (* ASYNC_REG = "TRUE" *) reg [ADDRESS_BITS:0] written_crossing, written_seen;
  (* ASYNC_REG = "TRUE" *) reg [ADDRESS_BITS:0] fetched_crossing, fetched_seen;
  reg accepting;

  wire write = in_valid && in_ready;
  wire fetch = fetched_gray != written_seen && (!out_valid || out_ready);

  assign in_ready = accepting && written_gray != (fetched_seen ^ ONE_LAP);

  always @(posedge in_clk) if (write) memory[written[ADDRESS_BITS-1:0]] <= in_data;

  always @(posedge in_clk or posedge in_rst)
    if (in_rst) begin
      {written, written_gray, fetched_crossing, fetched_seen} <= 0;
      accepting <= 1'b0;
    end else begin
      {fetched_seen, fetched_crossing} <= {fetched_crossing, fetched_gray};
      accepting <= 1'b1;
      if (write) begin
        written <= written + 1'b1;
        written_gray <= gray(written + 1'b1);
      end
    end

  always @(posedge out_clk) if (fetch) out_data <= memory[fetched[ADDRESS_BITS-1:0]];

  always @(posedge out_clk or posedge out_rst)
    if (out_rst) begin
      {fetched, fetched_gray, written_crossing, written_seen} <= 0;
      out_valid <= 1'b0;
    end else begin
      {written_seen, written_crossing} <= {written_crossing, written_gray};
      out_valid <= fetch || (out_valid && !out_ready);
      if (fetch) begin
        fetched <= fetched + 1'b1;
        fetched_gray <= gray(fetched + 1'b1);
      end
    end
endmodule

`default_nettype wire
