package emit

import "fmt"

// Opcodes has instructions on three NEON vectors that Go's assembler lacks, for
// their narrowest lanes. Each doubling of the lanes adds [Wider].
var Opcodes = map[string]int{
	"VMUL": 0x4e209c00, "VSMIN": 0x4e206c00, "VSMAX": 0x4e206400,
	"VCMGT": 0x4e203400, "VCMHI": 0x6e203400, "VBIC": 0x4e601c00,
	"VFADD": 0x4e20d400, "VFSUB": 0x4ea0d400, "VFMUL": 0x6e20dc00, "VFDIV": 0x6e20fc00,
	"VFMIN": 0x4ea0f400, "VFMAX": 0x4e20f400,
	"VFCMEQ": 0x4e20e400, "VFCMGE": 0x6e20e400, "VFCMGT": 0x6ea0e400,
}

// Wider is the lowest bit of the size of the lanes in an opcode.
const Wider = 1 << 22

// Word spells the instruction d = n op m as a number, with a comment.
func Word(opcode, m, n, d int, comment string) string {
	return fmt.Sprintf("WORD $0x%08x // %s", opcode|m<<16|n<<5|d, comment)
}
