// Passes bytes to standard output, where the tests have put a pseudo-terminal or a pipe.
module host_port (
    input wire       clk,
    input wire       valid,
    input wire [7:0] data
);
  localparam integer STDOUT = 32'h8000_0001;

  always @(posedge clk)
    if (valid) begin
      if (^data === 1'bx) $fatal(1, "a byte has unknown bits");
      $fwrite(STDOUT, "%c", data);
    end
endmodule
