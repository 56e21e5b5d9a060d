// One of each thing that the audit mends or checks. Bits are shifted in, and every result reaches `o`.
module memory #(parameter WIDTH = 1, DEPTH = 1) (input clk, input [127:0] s, output o);
  (* ram_style = "block" *) reg [WIDTH-1:0] words[0:2**DEPTH-1];
  reg [WIDTH-1:0] word;
  initial {words[1], words[2]} = {3{64'h9E3779B97F4A7C15}};
  always @(posedge clk) begin
    if (s[127]) words[s[100+:DEPTH]] <= s[WIDTH-1:0];
    word <= words[s[80+:DEPTH]];
  end
  assign o = ^word;
endmodule

module top (input oscillator, input i, output reg o);
  wire feedback, unbuffered, clk, locked;
  PLLE2_BASE #(.CLKFBOUT_MULT(12), .CLKOUT0_DIVIDE(60), .CLKIN1_PERIOD(10.0)) pll (
    .CLKIN1(oscillator), .CLKFBIN(feedback), .CLKFBOUT(feedback), .CLKOUT0(unbuffered),
    .LOCKED(locked), .RST(1'b0), .PWRDWN(1'b0));
  BUFG buffer (.I(unbuffered), .O(clk));

  reg [127:0] s;
  always @(posedge clk) s <= {s[126:0], i};

  wire [8:0] read;
  memory #(1, 15) whole1 (clk, s, read[0]);
  memory #(4, 13) whole4 (clk, s, read[1]);
  memory #(9, 12) whole9 (clk, s, read[2]);
  memory #(18, 11) whole18 (clk, s, read[3]);
  memory #(36, 10) whole36 (clk, s, read[4]);
  memory #(72, 9) whole72 (clk, s, read[5]);
  memory #(9, 11) half9 (clk, s, read[6]);
  memory #(18, 10) half18 (clk, s, read[7]);
  memory #(36, 9) half36 (clk, s, read[8]);

  // A cascade, and a pre-adder with registers.
  reg [49:0] wide;
  reg signed [15:0] a, b, d;
  reg signed [32:0] product;
  always @(posedge clk) begin
    wide <= s[15:0] * s[60:27];
    {a, b, d} <= s[47:0] ^ s[95:48];
    product <= (a + d) * b;
  end

  wire tap, last, far, shared;
  wire [1:0] pair;
  SRLC32E #(.INIT(32'h0F1E2D3C)) near (.CLK(clk), .CE(1'b1), .D(i), .A(s[4:0]), .Q(tap), .Q31(last));
  SRL16E #(.INIT(16'h5A3C)) short (
    .CLK(clk), .CE(1'b1), .D(last), .A0(s[0]), .A1(s[1]), .A2(s[2]), .A3(s[3]), .Q(far));
  RAM32M #(.INIT_A(64'h2D)) small (
    .WCLK(clk), .WE(s[9]), .DIA(s[1:0]), .DOA(pair),
    .ADDRA(s[6:2]), .ADDRB(s[6:2]), .ADDRC(s[6:2]), .ADDRD(s[14:10]));
  (* keep *) LUT3 #(.INIT(8'h40)) twice (.I0(s[0]), .I1(s[1]), .I2(s[1]), .O(shared));

  always @(posedge clk) o <= ^{read, wide, product, tap, far, pair, shared, locked};
endmodule
