// A small Wishbone bus, traced through a UART. `bus_trace` is generated from bus.toml.
`default_nettype none

module example_top #(
    parameter integer BAUD = 3000000,
    parameter integer PAUSE_BITS = 14,
    parameter integer IDLE_CYCLES = 48000
) (
    input  wire clk,
    input  wire rst,
    output wire uart_tx
);
  localparam integer CLOCK_HZ = 48000000;

  wire stb, we, ack, err, timer_expired;
  wire [11:0] adr;
  wire [15:0] dat_w, dat_r;

  example_master #(
      .PAUSE_BITS(PAUSE_BITS)
  ) master (
      .clk(clk),
      .rst(rst),
      .stb(stb),
      .we(we),
      .adr(adr),
      .dat_w(dat_w),
      .ack(ack),
      .err(err)
  );

  example_slaves slaves (
      .clk(clk),
      .rst(rst),
      .stb(stb),
      .we(we),
      .region(adr[11:10]),
      .dat_w(dat_w),
      .dat_r(dat_r),
      .ack(ack),
      .err(err),
      .timer_expired(timer_expired)
  );

  // The rest is the instrumentation, which only listens to the bus.
  reg under_way;
  wire trace_valid, trace_ready;
  wire [7:0] trace_data;

  always @(posedge clk) under_way <= !rst && stb && !ack && !err;

  bus_trace #(
      .CLOCK_HZ(CLOCK_HZ),
      .IDLE_CYCLES(IDLE_CYCLES)
  ) trace (
      .clk(clk),
      .rst(rst),
      .on_transfer_begin(stb && !under_way),
      .transfer_begin_address(adr),
      .transfer_begin_direction(we),
      .on_transfer_end(ack || err),
      .transfer_end_data(we ? dat_w : dat_r),
      .transfer_end_status(err),
      .on_timer_expired(timer_expired),
      .out_valid(trace_valid),
      .out_ready(trace_ready),
      .out_data(trace_data)
  );

  ctf_uart_tx #(
      .CLOCK_HZ(CLOCK_HZ),
      .BAUD(BAUD)
  ) uart (
      .clk(clk),
      .rst(rst),
      .in_valid(trace_valid),
      .in_ready(trace_ready),
      .in_data(trace_data),
      .tx(uart_tx),
      .cts_n(1'b0)
  );
endmodule

`default_nettype wire
