// The writing side of an FTDI chip's synchronous FIFO. Times are in picoseconds.
module ft245_chip #(
    parameter integer CLOCK_START = 0
) (
    // The share of cycles in which it is full, besides those after each USB packet.
    input wire [6:0] stall_percent,

    output reg        clk = 1'b0,
    output reg        txe_n = 1'b1,
    input  wire       wr_n,
    input  wire [7:0] data,
    input  wire       rd_n,
    input  wire       oe_n,
    input  wire       siwu_n
);
  localparam integer HALF_PERIOD = 8333, TXE_DELAY = 7000, USB_PAYLOAD = 510;

  integer taken = 0, pause = 0;

  wire takes = !wr_n && !txe_n;

  initial begin
    #(CLOCK_START + 1);
    if (wr_n !== 1'b1) $fatal(1, "WR# is not high before the clock starts");
    forever #HALF_PERIOD clk = !clk;
  end

  initial
    forever begin
      @(posedge clk);
      if ({rd_n, oe_n, siwu_n} !== 3'b111 || wr_n === 1'bx) $fatal(1, "a control pin is wrong");
      if (takes) taken = taken + 1;
      if (takes && taken % USB_PAYLOAD == 0) pause = 5;
      else if (pause > 0) pause = pause - 1;
      #TXE_DELAY txe_n = pause > 0 || $urandom % 100 < stall_percent;
    end

  host_port host (
      .clk  (clk),
      .valid(takes),
      .data (data)
  );
endmodule
