// zlib's CRC-32 of the bytes since `clear`.
`default_nettype none

module ctf_crc32 (
    input  wire        clk,
    input  wire        clear,
    input  wire        valid,
    input  wire [ 7:0] data,
    output wire [31:0] crc
);
  localparam [31:0] REFLECTED_POLYNOMIAL = 32'hEDB88320;

  function [31:0] divide_byte(input [31:0] dividend);
    integer step;
    begin
      divide_byte = dividend;
      for (step = 0; step < 8; step = step + 1)
        divide_byte = (divide_byte >> 1) ^ (REFLECTED_POLYNOMIAL & {32{divide_byte[0]}});
    end
  endfunction

  reg [31:0] remainder;

  assign crc = ~remainder;

  always @(posedge clk)
    if (clear) remainder <= 32'hFFFFFFFF;
    else if (valid) remainder <= divide_byte(remainder ^ {24'd0, data});
endmodule

`default_nettype wire
