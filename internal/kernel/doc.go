// Package kernel holds the innermost loops: reductions, copies, and hints to
// the processor.
//
// Each routine in assembly has a twin in Go that gives the same bits. The twins
// serve on other processors, under the purego build tag, and under the race
// detector, which cannot see what assembly reads and writes. The program in
// gen writes the files named loops_*.
package kernel

//go:generate go run -C gen . -dir ..
