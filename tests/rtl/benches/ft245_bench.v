// Sends the bytes of source.hex through the FT245 adapter alone, in fits and starts.
module ft245_bench #(
    parameter integer BYTES = 1000,
    parameter integer HALF_PERIOD = 5000,
    parameter integer CLOCK_START = 0,
    // After so many bytes, a reset of one cycle starts them all again.
    parameter integer RESET_AFTER = -1
);
  reg clk = 1'b0, rst = 1'b1, in_valid = 1'b0, was_reset = 1'b0;
  reg [6:0] stall_percent = 0;
  reg [7:0] source[0:BYTES-1];
  integer sent = 0, pause_percent = 0;
  wire in_ready, ft_clk, txe_n, wr_n, rd_n, oe_n, siwu_n;
  wire [7:0] ft_data;

  wire sends = in_valid && in_ready;
  wire resets = sent == RESET_AFTER && !was_reset;

  initial forever #HALF_PERIOD clk = !clk;

  always @(posedge clk) begin
    rst <= resets;
    was_reset <= was_reset || resets;
    if (rst) begin
      sent <= 0;
      in_valid <= 1'b0;
    end else begin
      if (sends) sent <= sent + 1;
      if (sends || !in_valid)
        in_valid <= (sends ? sent + 1 : sent) < BYTES && $urandom % 100 >= pause_percent;
    end
    // Every mix of a full, an empty and a streaming FIFO comes up.
    if (sends && sent % 100 == 99) begin
      stall_percent <= sent / 100 % 3 == 0 ? 7'd50 : sent / 100 % 3 == 1 ? 7'd90 : 7'd0;
      pause_percent <= sent / 300 % 2 == 0 ? 0 : 70;
    end
  end

  initial begin
    $readmemh("source.hex", source);
    wait (sent == BYTES);
    repeat (2000) @(posedge ft_clk);
    $finish;
  end

  initial begin
    @(posedge ft_clk);
    repeat (100 * BYTES) @(posedge clk);
    $fatal(1, "the adapter is stuck");
  end

  ctf_ft245_tx adapter (
      .clk(clk),
      .rst(rst),
      .in_valid(in_valid),
      .in_ready(in_ready),
      .in_data(source[sent]),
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

  crossing_check written (
      .from_clk(clk),
      .from_rst(adapter.fifo.in_rst),
      .to_clk(ft_clk),
      .to_rst(adapter.fifo.out_rst),
      .sent(adapter.fifo.written_gray),
      .seen(adapter.fifo.written_seen)
  );

  crossing_check fetched (
      .from_clk(ft_clk),
      .from_rst(adapter.fifo.out_rst),
      .to_clk(clk),
      .to_rst(adapter.fifo.in_rst),
      .sent(adapter.fifo.fetched_gray),
      .seen(adapter.fifo.fetched_seen)
  );

  time last_edge = 0;

  initial forever @(posedge ft_clk) last_edge = $time;

  initial
    forever begin
      @(negedge adapter.fifo.out_rst);
      if (last_edge != $time) $fatal(1, "the reset ends between the chip's clock edges");
    end
endmodule
