package conflict

import (
	"math"
	"math/cmplx"
	"testing"

	"github.com/parley-mpi/parley/internal/conflict/cal"
	"github.com/parley-mpi/parley/internal/conflict/xmp"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// arrays gives the floats of a kernel's data by name.
type arrays func(name string) []float64

func arraysOf(p *cal.Program, data []uint64) arrays {
	return func(name string) (x []float64) {
		for _, word := range data[p.Arrays[name].Start:][:p.Arrays[name].Words] {
			x = append(x, math.Float64frombits(word))
		}
		return x
	}
}

func products(rows, cols int) func(arrays) map[string][]float64 {
	return func(in arrays) map[string][]float64 {
		a, x, y := in("A"), in("X"), in("Y")
		for k := range len(y) / rows {
			for j := range cols {
				for i := range rows {
					y[k*rows+i] += a[(k*cols+j)*rows+i] * x[k*cols+j]
				}
			}
		}
		return map[string][]float64{"Y": y}
	}
}

func transforms(in arrays) map[string][]float64 {
	xr, xi, yr, yi := in("XR"), in("XI"), make([]float64, 8*64), make([]float64, 8*64)
	for i := range yr {
		var sum complex128
		for j := range 8 {
			sum += complex(xr[64*j+i%64], xi[64*j+i%64]) * cmplx.Rect(1, -2*math.Pi*float64(i/64*j)/8)
		}
		yr[i], yi[i] = real(sum), imag(sum)
	}
	return map[string][]float64{"YR": yr, "YI": yi}
}

func fluxes(in arrays) map[string][]float64 {
	state := [4][]float64{in("R"), in("RU"), in("RV"), in("E")}
	out := make(map[string][]float64)
	for i, area := range in("AREA") {
		xn, yn := in("XN")[i], in("YN")[i]
		var u, v [2]float64
		var flux [4]float64
		var damping, viscosity float64
		for side := range 2 {
			r, e := state[0][i+side], state[3][i+side]
			u[side], v[side] = state[1][i+side]/r, state[2][i+side]/r
			p := 0.4 * (e - r*(u[side]*u[side]+v[side]*v[side])/2)
			q, c := u[side]*xn+v[side]*yn, 1.4*p/r
			damping, viscosity = damping+0.05*(q*q+c), viscosity+0.01*c
			for k, pressure := range [4]float64{0, p * xn, p * yn, p * q} {
				flux[k] += (state[k][i+side]*q + pressure) / 2
			}
		}
		du, dv := u[1]-u[0], v[1]-v[0]
		div := (du*xn + dv*yn) / 3
		tx, ty := viscosity*(du+div*xn), viscosity*(dv+div*yn)
		stress := [4]float64{0, tx, ty, (tx*(u[0]+u[1]) + ty*(v[0]+v[1])) / 2}
		for k, name := range []string{"RNEW", "UNEW", "VNEW", "ENEW"} {
			out[name] = append(out[name], state[k][i]-0.1*area*(flux[k]-damping*(state[k][i+1]-state[k][i])-stress[k]))
		}
	}
	return out
}

// TestKernelsCompute checks each kernel against plain Go, alone and amid heavy conflicts.
func TestKernelsCompute(t *testing.T) {
	oracles := map[string]func(arrays) map[string][]float64{
		"fft": transforms, "cfd": fluxes, "mul1": products(64, 3), "mul2": products(512, 2),
		"mul3": products(64, 16), "mul3-backward": products(64, 64), "mul3-forward": products(64, 64),
	}
	for _, name := range BuiltIns().Names() {
		p := must(Load(name))
		setup := xmp.Setup{Machine: xmp.Standard(), Program: p, Processors: 1, Banks: 8, Executions: 1, MaxClocks: 1e6}
		tallies := must(xmp.Run(setup))
		setup.Processors, setup.Conflicts = 4, true
		for array, want := range oracles[name](arraysOf(p, p.Data)) {
			for _, tally := range append(tallies, must(xmp.Run(setup))...) {
				for i, got := range arraysOf(p, tally.Data)(array) {
					if !(math.Abs(got-want[i]) <= 1e-12) {
						t.Fatalf("%s: %s[%d] = %v, want %v", name, array, i, got, want[i])
					}
				}
			}
		}
	}
}

func TestKernelsAreTuned(t *testing.T) {
	skipUnderRace(t)
	fetches := map[string]int{"fft": 5, "cfd": 6}
	for _, want := range targets {
		b := must(NewStudy().baseline(must(Load(want.kernel))))
		uniform := must(b.respond()).sensitivity
		if math.Abs(b.utilization()/want.utilization-1) > 0.1 || math.Abs(uniform/want.uniform-1) > 0.1 {
			t.Errorf("U_m is %.3f and S_u %.3f, want within 10%% of %v", b.utilization(), uniform, want)
		}
		if got := b.Fetches / b.setup.Executions; got != fetches[want.kernel] {
			t.Errorf("%s takes %d buffer fetches, want %d", want.kernel, got, fetches[want.kernel])
		}
	}
}
