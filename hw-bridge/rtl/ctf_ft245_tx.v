// Writes a byte stream to an FT232H or FT2232H in synchronous 245 FIFO mode. The chip's clock runs
// only once the host has selected that mode; until then the stream waits.
`default_nettype none

module ctf_ft245_tx (
    input wire clk,
    input wire rst,

    input  wire       in_valid,
    output wire       in_ready,
    input  wire [7:0] in_data,

    input  wire       ft_clk,
    input  wire       ft_txe_n,
    output reg        ft_wr_n = 1'b1,
    output reg  [7:0] ft_data,
    output wire       ft_rd_n,
    output wire       ft_oe_n,
    output wire       ft_siwu_n
);
  // Nothing is read, and the chip's latency timer sends what is left of a USB packet.
  assign {ft_rd_n, ft_oe_n, ft_siwu_n} = 3'b111;

  // The reset asserts without the chip's clock, so it must come from a flip-flop, free of glitches.
  reg clean_rst = 1'b1;
  (* ASYNC_REG = "TRUE" *) reg ft_rst_crossing = 1'b1, ft_rst = 1'b1;

  always @(posedge clk) clean_rst <= rst;

  always @(posedge ft_clk or posedge clean_rst)
    if (clean_rst) {ft_rst, ft_rst_crossing} <= 2'b11;
    else {ft_rst, ft_rst_crossing} <= {ft_rst_crossing, 1'b0};

  wire next_valid;
  wire [7:0] next_data;
  // TXE# comes late in its cycle. A spare byte keeps it away from the FIFO's logic.
  reg spare_valid;
  reg [7:0] spare_data;

  ctf_crossing_fifo fifo (
      .in_clk(clk),
      .in_rst(clean_rst),
      .in_valid(in_valid),
      .in_ready(in_ready),
      .in_data(in_data),
      .out_clk(ft_clk),
      .out_rst(ft_rst),
      .out_valid(next_valid),
      .out_ready(!spare_valid),
      .out_data(next_data)
  );

  // The chip takes a byte at an edge where WR# and TXE# are both low. Otherwise it must stay.
  wire pins_are_free = ft_wr_n || !ft_txe_n;
  wire has_byte = spare_valid || next_valid;

  always @(posedge ft_clk) begin
    if (!spare_valid) spare_data <= next_data;
    if (pins_are_free) ft_data <= spare_valid ? spare_data : next_data;
  end

  always @(posedge ft_clk or posedge ft_rst)
    if (ft_rst) begin
      ft_wr_n <= 1'b1;
      spare_valid <= 1'b0;
    end else begin
      if (pins_are_free) ft_wr_n <= !has_byte;
      spare_valid <= has_byte && !pins_are_free;
    end
endmodule

`default_nettype wire
