// Sends a byte stream as 8N1, with no pause between bytes.
`default_nettype none

module ctf_uart_tx #(
    parameter integer CLOCK_HZ = 48000000,
    parameter integer BAUD = 3000000
) (
    input wire clk,
    input wire rst,

    input  wire       in_valid,
    output wire       in_ready,
    input  wire [7:0] in_data,

    output reg  tx = 1'b1,
    // The receiver's RTS#, from any clock domain. Tie it to 0 for no flow control.
    input  wire cts_n
);
  localparam integer BIT_CYCLES = BAUD > 0 ? (CLOCK_HZ + BAUD / 2) / BAUD : 0;
  localparam integer ERROR_HZ = BIT_CYCLES * BAUD - CLOCK_HZ;
  localparam integer LAST_CYCLE = BIT_CYCLES - 1;
  localparam integer PHASE_BITS = BIT_CYCLES > 1 ? $clog2(BIT_CYCLES) : 1;

  generate
    if (BIT_CYCLES < 1 || ERROR_HZ > CLOCK_HZ / 50 || -ERROR_HZ > CLOCK_HZ / 50) begin : bad_baud
      BAUD_must_divide_CLOCK_HZ_within_2_percent error ();
    end
  endgenerate

  reg [PHASE_BITS-1:0] phase;
  reg [3:0] bits_left;
  reg [7:0] unsent;
  (* ASYNC_REG = "TRUE" *) reg [1:0] held_off;

  wire bit_ends = phase == 0;

  assign in_ready = bit_ends && bits_left == 0 && !held_off[1];

  always @(posedge clk) begin
    held_off <= {held_off[0], cts_n};
    phase <= bit_ends ? LAST_CYCLE[PHASE_BITS-1:0] : phase - 1'b1;
    if (in_valid && in_ready) begin
      {unsent, tx} <= {in_data, 1'b0};
      bits_left <= 4'd9;
    end else if (bit_ends && bits_left != 0) begin
      {unsent, tx} <= {1'b1, unsent};
      bits_left <= bits_left - 1'b1;
    end

    // A reset can cut a byte. A whole frame of silence lets the receiver find the next start bit.
    if (rst) begin
      {unsent, tx} <= 9'h1FF;
      bits_left <= 4'd10;
      phase <= 0;
    end
  end
endmodule

`default_nettype wire
