// A simulation has no metastability, so this checks the rules that make it harmless: a count
// changes by one bit at a time, and takes two edges of the other clock to arrive.
module crossing_check (
    input wire       from_clk,
    input wire       from_rst,
    input wire       to_clk,
    input wire       to_rst,
    input wire [5:0] sent,
    input wire [5:0] seen
);
  reg [5:0] previous = 0, first = 0, second = 0;

  wire [5:0] changed = sent ^ previous;

  always @(posedge from_clk or posedge from_rst)
    if (from_rst) previous <= 0;
    else begin
      previous <= sent;
      if ((changed & (changed - 1'b1)) != 0) $fatal(1, "%m: several bits change at once");
    end

  always @(posedge to_clk or posedge to_rst)
    if (to_rst) {second, first} <= 0;
    else begin
      {second, first} <= {first, sent};
      if (seen != second) $fatal(1, "%m: the count does not pass two flip-flops");
    end
endmodule
