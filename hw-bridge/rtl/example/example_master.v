// A Wishbone master that makes a pseudo-random transfer after each pseudo-random pause.
`default_nettype none

module example_master #(
    // Pauses are shorter than 2 to this power, in cycles. At most 16.
    parameter integer PAUSE_BITS = 14
) (
    input wire clk,
    input wire rst,

    output reg         stb,
    output wire        we,
    output wire [11:0] adr,
    output wire [15:0] dat_w,
    input  wire        ack,
    input  wire        err
);
  reg [15:0] random;
  reg [PAUSE_BITS-1:0] pause;

  wire [15:0] stirred = random ^ (random << 7);
  wire [15:0] folded = stirred ^ (stirred >> 9);

  assign we = random[4];
  assign adr = {random[15:14], 6'd0, random[11:8]};
  assign dat_w = random;

  always @(posedge clk)
    if (rst) begin
      stb <= 1'b0;
      random <= 16'h1D2B;
      pause <= 0;
    end else if (!stb) begin
      stb   <= pause == 0;
      pause <= pause - 1'b1;
    end else if (ack || err) begin
      stb <= 1'b0;
      random <= folded ^ (folded << 8);
      pause <= random[PAUSE_BITS-1:0];
    end
endmodule

`default_nettype wire
