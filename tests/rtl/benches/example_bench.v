// Runs the example, and writes what happens on its bus to the file `bus`.
module example_bench;
  localparam integer HALF_PERIOD = 10417, BIT_CYCLES = 2, TRANSFERS = 150;
  // The default would be slow to simulate.
  localparam integer IDLE_CYCLES = 1000;

  reg clk = 1'b0, rst = 1'b1;
  integer log, cycle = 0, began = -1, transfers = 0, quiet = 0;
  wire line;

  initial forever #HALF_PERIOD clk = !clk;

  initial begin
    log = $fopen("bus", "w");
    @(negedge clk) rst = 1'b0;
    wait (transfers == TRANSFERS);
    @(negedge clk) force top.master.stb = 1'b0;
    wait (quiet > 2 * IDLE_CYCLES);
    $finish;
  end

  always @(posedge clk)
    if (!rst) begin
      cycle <= cycle + 1;
      quiet <= line && transfers == TRANSFERS ? quiet + 1 : 0;
      if (top.stb && began < 0) began <= cycle;
      if (top.ack || top.err) begin
        $fdisplay(log, "transfer %0d %0d %0d %0d %0d %0d %0d", began, cycle, top.adr, top.we,
                  top.dat_w, top.dat_r, top.err);
        began <= -1;
        transfers <= transfers + 1;
      end
      if (top.timer_expired) $fdisplay(log, "timer %0d", cycle);
      if (cycle > 1000 * TRANSFERS) $fatal(1, "the example does not fall silent");
    end

  example_top #(
      .BAUD(48000000 / BIT_CYCLES),
      .PAUSE_BITS(8),
      .IDLE_CYCLES(IDLE_CYCLES)
  ) top (
      .clk(clk),
      .rst(rst),
      .uart_tx(line)
  );

  uart_receiver #(.BIT_TIME(2 * HALF_PERIOD * BIT_CYCLES)) receiver (.rx(line));
endmodule
