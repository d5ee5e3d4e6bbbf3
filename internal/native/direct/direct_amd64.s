//go:build linux && !go1.27

#include "textflag.h"

TEXT spread<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ 0(DI), AX
	MOVQ 16(DI), SI
	MOVQ 24(DI), DX
	MOVQ 8(DI), DI
	JMP  AX

GLOBL ·spread(SB), NOPTR|RODATA, $8
DATA ·spread(SB)/8, $spread<>(SB)
