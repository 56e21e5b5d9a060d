// Our own model of Gowin's multipliers, as synthesis configures them: no registers, no cascade.
// It is not Gowin's. A parameter that switches a register on fails to compile.
module MULT18X18 (input [17:0] A, B, SIA, SIB, input ASIGN, BSIGN, ASEL, BSEL, CLK, CE, RESET, output [35:0] DOUT);
    assign DOUT = ASEL || BSEL ? 36'sbx : $signed({ASIGN & A[17], A}) * $signed({BSIGN & B[17], B});
endmodule

module MULT9X9 (input [8:0] A, B, SIA, SIB, input ASIGN, BSIGN, ASEL, BSEL, CLK, CE, RESET, output [17:0] DOUT);
    assign DOUT = ASEL || BSEL ? 18'sbx : $signed({ASIGN & A[8], A}) * $signed({BSIGN & B[8], B});
endmodule
