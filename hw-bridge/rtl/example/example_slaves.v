// Wishbone slaves: a fast register from 0x000, a slow one from 0x400, and a timer from 0x800,
// which a write starts. Nothing is at 0xC00, so a transfer there times out.
`default_nettype none

module example_slaves (
    input wire clk,
    input wire rst,

    input  wire        stb,
    input  wire        we,
    input  wire [ 1:0] region,
    input  wire [15:0] dat_w,
    output reg  [15:0] dat_r,
    output wire        ack,
    output wire        err,

    output wire timer_expired
);
  localparam [1:0] FAST = 0, SLOW = 1, TIMER = 2, UNMAPPED = 3;

  reg [3:0] waited;
  reg [15:0] fast, slow;
  reg [7:0] timer;

  assign ack = stb && region != UNMAPPED && waited == (region == SLOW ? 4'd6 : 4'd1);
  assign err = stb && &waited;
  assign timer_expired = timer == 1;

  always @*
    case (region)
      FAST: dat_r = fast;
      SLOW: dat_r = slow;
      TIMER: dat_r = {8'd0, timer};
      default: dat_r = 0;
    endcase

  always @(posedge clk) begin
    waited <= stb && !ack ? waited + 1'b1 : 4'd0;
    if (timer != 0) timer <= timer - 1'b1;
    if (ack && we && region == FAST) fast <= dat_w;
    if (ack && we && region == SLOW) slow <= dat_w;
    if (ack && we && region == TIMER) timer <= dat_w[7:0];
    if (rst) {waited, fast, slow, timer} <= 0;
  end
endmodule

`default_nettype wire
