// Sends "ok" and a zero through the UART adapter alone, again and again. A reset cuts each zero
// one cycle later than the last.
module uart_bench;
  localparam integer HALF_PERIOD = 500, BIT_CYCLES = 5;

  reg clk = 1'b0, rst = 1'b1;
  integer sent = 0, cut;
  wire in_ready, line;

  initial forever #HALF_PERIOD clk = !clk;

  always @(posedge clk)
    if (rst) sent <= 0;
    else if (in_ready) sent <= sent + 1;

  initial begin
    for (cut = 1; cut < 10 * BIT_CYCLES; cut = cut + 1) begin
      @(negedge clk) rst = 1'b0;
      wait (sent == 3);
      repeat (cut) @(negedge clk);
      rst = 1'b1;
    end
    $finish;
  end

  initial begin
    repeat (1000 * BIT_CYCLES * BIT_CYCLES) @(posedge clk);
    $fatal(1, "the adapter is stuck");
  end

  ctf_uart_tx #(
      .CLOCK_HZ(BIT_CYCLES * 9600),
      .BAUD(9600)
  ) adapter (
      .clk(clk),
      .rst(rst),
      .in_valid(1'b1),
      .in_ready(in_ready),
      .in_data(sent == 0 ? "o" : sent == 1 ? "k" : 8'd0),
      .tx(line),
      .cts_n(1'b0)
  );

  uart_receiver #(.BIT_TIME(2 * HALF_PERIOD * BIT_CYCLES)) receiver (.rx(line));
endmodule
