package emit

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// Avo is a file of x86 routines in the making.
type Avo struct{ *build.Context }

// X86 returns the assembly of the routines that write emits.
func X86(generator string, write func(Avo)) ([]byte, error) {
	ctx := build.NewContext()
	ctx.ConstraintExpr("!purego,!race")
	write(Avo{ctx})
	file, err := ctx.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Name: generator}).Print(file)
}

// Begin starts a routine.
func (a Avo) Begin(symbol, signature string) {
	a.Function(symbol)
	a.Attributes(attr.NOSPLIT)
	a.SignatureExpr("func" + signature)
}

// Argument loads a parameter into a new register.
func (a Avo) Argument(name string) reg.Register { return a.Load(a.Param(name), a.GP64()) }
