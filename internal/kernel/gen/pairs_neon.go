package main

// The vector registers of a pairLoop, besides vX, vY and vScratch.
const (
	vValues  = 8  // of x, and 9 of y
	vIndices = 10 // and 11
	vYWins   = 12
	vBeats   = 13
	vOld     = 14 // and 15: the windows of dst
	vTables  = 16 // to 21
)

// pairFunction emits a loop that takes one group a turn.
func (e arm) pairFunction(s instructionSet, l pairLoop) {
	e.kind = kind{unsigned, 8}
	e.begin(s.pairSymbol(l), pairSignature, "dst", "a", "b", "n", "group", "tables")
	for row := range rows {
		e.line("VLD1.P %d(R5), [%s]", window, e.lanes(vTables+row))
	}
	e.line("SUB $%d, R4, R5", window)
	next := [2]string{"(%s)(R5)", "16(%s)"} // from each window to the next
	load := func(pointer string, v int) {
		for w, address := range next {
			e.line("VLD1.P "+address+", [%s]", pointer, e.lanes(v+w))
		}
	}
	shuffle := func(row, v, d int) {
		e.line("VTBL %s, [%s], %s", e.lanes(vTables+row), e.lanes(v), e.lanes(d))
	}

	e.w.WriteString("\nloop:\n")
	load("R1", vX)
	load("R2", vY)
	if !l.overlap {
		e.line("VLD1 (R0), [%s, %s]", e.lanes(vOld), e.lanes(vOld+1))
	}
	for i, v := range []int{vX, vY} {
		shuffle(rowKeys, v, vScratch)
		shuffle(rowKeys+1, v+1, vScratch+1)
		halves := e.on(kind{unsigned, 64})
		halves.do("VZIP1", vScratch+1, vScratch, vValues+i)
		halves.do("VZIP2", vScratch+1, vScratch, vIndices+i)
		e.bitwise("VEOR", vTables+rowFlip, vValues+i, vValues+i)
	}
	e.on(l.index).less(vIndices+1, vIndices, vYWins)
	e.on(l.value).beats(vValues, vValues+1, vBeats)
	e.bitwise("VBIC", vBeats, vYWins, vYWins)
	e.on(l.value).beats(vValues+1, vValues, vBeats)
	e.bitwise("VORR", vBeats, vYWins, vYWins)
	for w, address := range next {
		shuffle(rowSpread+w, vYWins, vScratch)
		e.bitwise("VBIT", vScratch, vY+w, vX+w)
		if !l.overlap {
			e.bitwise("VBIT", vTables+rowPadding, vOld+w, vX+w)
		}
		e.line("VST1.P [%s], "+address, e.lanes(vX+w), "R0")
	}
	e.endLoop("R4")
}

// less sets d to ones in the lanes where p < q.
func (e arm) less(p, q, d int) {
	e.do(map[class]string{signed: "VCMGT", float: "VFCMGT"}[e.class], p, q, d)
}

// beats is less, with NaN below every number.
func (e arm) beats(p, q, d int) {
	if e.class != float {
		e.less(p, q, d)
		return
	}
	e.do("VFCMEQ", q, q, d)
	e.do("VFCMGE", q, p, vScratch)
	e.bitwise("VBIC", vScratch, d, d)
}
