// Expires CYCLES cycles after `restart`, and stays so.
`default_nettype none

module ctf_timer #(
    parameter integer CYCLES = 1
) (
    input  wire clk,
    input  wire restart,
    output wire expired
);
  localparam integer SIGN = $clog2(CYCLES);
  localparam integer START = CYCLES - 1;

  reg [SIGN:0] remaining;

  assign expired = remaining[SIGN];

  always @(posedge clk)
    if (restart) remaining <= START[SIGN:0];
    else if (!expired) remaining <= remaining - 1'b1;
endmodule

`default_nettype wire
