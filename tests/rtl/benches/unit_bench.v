// Plays the file `script` into a generated unit, and passes what comes out of a link to the host.
// The cycle in which each byte leaves the unit goes to the file `departures`.
module unit_bench #(
    parameter integer STIMULUS_BITS = 1,
    // 0 is the bare byte stream, 1 the UART and 2 the FT245.
    parameter integer LINK = 0,
    parameter integer HALF_PERIOD = 5000,
    parameter integer CLOCK_START = 0,
    parameter integer PACKET_BYTES = 512,
    parameter integer QUEUE_DEPTH = 256,
    parameter integer IDLE_CYCLES = 100,
    parameter integer LATENCY_CYCLES = 2000
);
  localparam integer BIT_CYCLES = 3;
  localparam integer QUIET_CYCLES = IDLE_CYCLES + 2 * PACKET_BYTES + 200;
  localparam integer LONGEST_DRAIN = QUIET_CYCLES + 100000;

  reg clk = 1'b0, rst = 1'b1;
  reg [6:0] stall_percent = 0;
  reg [STIMULUS_BITS-1:0] stimulus = 0;
  reg [63:0] skipped;
  integer script, departures, cycles, cycle = 0, quiet = 0;
  wire out_valid, out_ready;
  wire [7:0] out_data;

  initial forever #HALF_PERIOD clk = !clk;

  initial begin
    script = $fopen("script", "r");
    departures = $fopen("departures", "w");
    if (script == 0) $fatal(1, "there is no script");
    @(negedge clk);
    while ($fscanf(script, "%d %d %d %d %h", cycles, skipped, rst, stall_percent, stimulus) == 5)
    begin
      // Nobody could wait for 2^32 cycles, so the counter is moved on.
      if (skipped != 0)
        unit.trace_unit.pipeline.sampler.row_cycle =
            unit.trace_unit.pipeline.sampler.row_cycle + skipped;
      repeat (cycles) @(negedge clk);
    end
    stall_percent = 0;
    stimulus = 0;
    cycles = 0;
    while (cycles < QUIET_CYCLES || quiet < QUIET_CYCLES) begin
      @(negedge clk) cycles = cycles + 1;
      if (cycles > LONGEST_DRAIN) $fatal(1, "the unit does not fall silent");
    end
    $finish;
  end

  always @(posedge clk) begin
    cycle <= rst ? 0 : cycle + 1;
    quiet <= out_valid ? 0 : quiet + 1;
    if (out_valid && out_ready) $fdisplay(departures, "%0d", cycle);
  end

  test_trace #(
      .PACKET_BYTES(PACKET_BYTES),
      .QUEUE_DEPTH(QUEUE_DEPTH),
      .IDLE_CYCLES(IDLE_CYCLES),
      .LATENCY_CYCLES(LATENCY_CYCLES)
  ) unit (
      .clk(clk),
      .rst(rst),
      `include "probe_ports.vh"
      .out_valid(out_valid),
      .out_ready(out_ready),
      .out_data(out_data)
  );

  generate
    if (LINK == 0) begin : stream
      reg ready = 1'b0, was_held = 1'b0;
      reg [7:0] held;

      // A sink may wait for `valid` before it is ready.
      assign out_ready = ready && out_valid;

      always @(posedge clk) begin
        ready <= $urandom % 100 >= stall_percent;
        {was_held, held} <= {!rst && out_valid && !out_ready, out_data};
        if (was_held && {out_valid, out_data} !== {1'b1, held}) $fatal(1, "a byte was withdrawn");
      end

      host_port host (
          .clk  (clk),
          .valid(out_ready),
          .data (out_data)
      );
    end else if (LINK == 1) begin : uart
      wire line;

      ctf_uart_tx #(
          .CLOCK_HZ(BIT_CYCLES * 1000000),
          .BAUD(1000000)
      ) adapter (
          .clk(clk),
          .rst(rst),
          .in_valid(out_valid),
          .in_ready(out_ready),
          .in_data(out_data),
          .tx(line),
          .cts_n(stall_percent != 0)
      );

      // The host's clock is 2% slow.
      uart_receiver #(.BIT_TIME(2 * HALF_PERIOD * BIT_CYCLES * 102 / 100)) receiver (.rx(line));
    end else begin : ft245
      wire ft_clk, txe_n, wr_n, rd_n, oe_n, siwu_n;
      wire [7:0] ft_data;

      ctf_ft245_tx adapter (
          .clk(clk),
          .rst(rst),
          .in_valid(out_valid),
          .in_ready(out_ready),
          .in_data(out_data),
          .ft_clk(ft_clk),
          .ft_txe_n(txe_n),
          .ft_wr_n(wr_n),
          .ft_data(ft_data),
          .ft_rd_n(rd_n),
          .ft_oe_n(oe_n),
          .ft_siwu_n(siwu_n)
      );

      ft245_chip #(
          .CLOCK_START(CLOCK_START)
      ) chip (
          .stall_percent(stall_percent),
          .clk(ft_clk),
          .txe_n(txe_n),
          .wr_n(wr_n),
          .data(ft_data),
          .rd_n(rd_n),
          .oe_n(oe_n),
          .siwu_n(siwu_n)
      );
    end
  endgenerate
endmodule
