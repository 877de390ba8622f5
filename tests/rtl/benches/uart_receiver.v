// Receives 8N1 by its own time, sampling the middle of each bit.
module uart_receiver #(
    parameter integer BIT_TIME = 1000
) (
    input wire rx
);
  reg received = 1'b0;
  reg [7:0] data;

  initial
    forever begin
      @(negedge rx);
      #(BIT_TIME / 2);
      if (!rx) begin
        repeat (8) #BIT_TIME data = {rx, data[7:1]};
        #BIT_TIME received = 1'b1;
        if (!rx) $fatal(1, "a byte has no stop bit");
        #1 received = 1'b0;
      end
    end

  host_port host (
      .clk  (received),
      .valid(1'b1),
      .data (data)
  );
endmodule
