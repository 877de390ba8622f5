// Stamps the probes of each cycle, and queues them as a row or counts them as dropped.
//
// After one drop it drops everything until all earlier events are in packets. The loss is then a
// single gap with whole runs of events around it, and its count belongs to one known place. A
// marker ends the gap: a row in which nothing fired, which becomes a packet with no events.
`default_nettype none

module ctf_sampler #(
    parameter integer PROBES = 1,
    parameter integer DATA_BITS = 8
) (
    input wire clk,
    input wire rst,

    input wire [   PROBES-1:0] probe_valid,
    input wire [DATA_BITS-1:0] probe_data,

    output wire                 push,
    output wire [   PROBES-1:0] row_fired,
    output reg  [DATA_BITS-1:0] row_data,
    output reg  [         63:0] row_cycle,
    input  wire                 queue_full,
    input  wire                 queue_empty,

    output wire        gap_waiting,
    input  wire        between_packets,
    // All drops up to the last marker.
    output reg  [47:0] discarded
);
  localparam integer COUNT_BITS = $clog2(PROBES + 1);

  function [COUNT_BITS-1:0] count_ones(input [PROBES-1:0] bits);
    integer probe;
    reg [COUNT_BITS-1:0] term;
    begin
      count_ones = 0;
      term = 0;
      for (probe = 0; probe < PROBES; probe = probe + 1) begin
        term[0] = bits[probe];
        count_ones = count_ones + term;
      end
    end
  endfunction

  reg [PROBES-1:0] fired;
  reg running, dropping;
  reg [COUNT_BITS-1:0] just_dropped;
  // Both counters are in two parts, since one long carry chain would limit the design's clock.
  reg [11:0] dropped_low;
  reg [35:0] dropped_high;
  reg dropped_carry, cycle_carry;
  // The drops of the marker's own cycle take three cycles to reach `dropped_high`.
  reg [2:0] marker_delay;

  wire marker = gap_waiting && between_packets;
  wire refused = dropping || queue_full;

  assign gap_waiting = dropping && queue_empty;
  assign push = marker || (|fired && !refused);
  assign row_fired = dropping ? {PROBES{1'b0}} : fired;

  always @(posedge clk) begin
    fired <= probe_valid;
    row_data <= probe_data;
    // Like the probes, the count is one cycle behind.
    running <= 1'b1;
    if (running) row_cycle[31:0] <= row_cycle[31:0] + 1'b1;
    cycle_carry <= row_cycle[31:0] == 32'hFFFFFFFE;
    if (cycle_carry) row_cycle[63:32] <= row_cycle[63:32] + 1'b1;

    if (marker) dropping <= 1'b0;
    else if (|fired && queue_full) dropping <= 1'b1;

    just_dropped <= refused ? count_ones(fired) : {COUNT_BITS{1'b0}};
    {dropped_carry, dropped_low} <= {1'b0, dropped_low} + {{13 - COUNT_BITS{1'b0}}, just_dropped};
    if (dropped_carry) dropped_high <= dropped_high + 1'b1;
    marker_delay <= {marker_delay[1:0], marker};
    if (marker_delay[2]) discarded <= {dropped_high, dropped_low};

    if (rst) begin
      fired <= 0;
      running <= 1'b0;
      {row_cycle, cycle_carry} <= 0;
      // So a marker comes first, and gives readers a count of 0 to take differences from.
      dropping <= 1'b1;
      just_dropped <= 0;
      {dropped_high, dropped_carry, dropped_low} <= 0;
      marker_delay <= 0;
    end
  end
endmodule

`default_nettype wire
