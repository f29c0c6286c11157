package main

import (
	"math"
	"math/rand/v2"
)

const (
	inputs       = 255
	learningRate = 1
)

// A sample is a point of about unit length, and the value that the network should give there.
type sample struct {
	x [inputs]float32
	y float32
}

// newSample returns sample i, which is the same on whichever rank makes it.
func newSample(i int) (s sample) {
	random := rand.New(rand.NewPCG(1, uint64(i)))
	sum := 0.0
	for j := range s.x {
		x := random.NormFloat64() / math.Sqrt(inputs)
		s.x[j], sum = float32(x), sum+x
	}
	s.y = float32(math.Sin(sum))
	return s
}

// A network has a hidden layer of tanh units, and one linear output.
type network struct {
	weights []float32 // of each unit in turn: see unit
	active  []float32 // what each unit last gave
}

func newNetwork(hidden int) *network {
	net := &network{make([]float32, hidden*(inputs+1)), make([]float32, hidden)}
	random := rand.New(rand.NewPCG(2, 0))
	for i := range net.weights {
		net.weights[i] = float32(random.NormFloat64())
	}
	return net
}

// unit returns the part of the weights, or of their gradient, that leads into and out of unit h.
func unit(weights []float32, h int) (in []float32, out *float32) {
	w := weights[h*(inputs+1):]
	return w[:inputs], &w[inputs]
}

// addGradient returns the loss on s, which is half the squared error, and adds its gradient.
func (net *network) addGradient(gradient []float32, s *sample) float32 {
	// With this scale, one learning rate suits any number of units.
	scale := float32(1 / math.Sqrt(float64(len(net.active))))
	miss := -s.y
	for h := range net.active {
		in, out := unit(net.weights, h)
		net.active[h] = float32(math.Tanh(float64(dot(in, s.x[:]))))
		miss += scale * *out * net.active[h]
	}
	for h, a := range net.active {
		_, out := unit(net.weights, h)
		dIn, dOut := unit(gradient, h)
		addScaled(dIn, miss*scale**out*(1-a*a), s.x[:])
		*dOut += miss * scale * a
	}
	return miss * miss / 2
}

func dot(x, y []float32) (sum float32) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// addScaled adds a times x to y.
func addScaled(y []float32, a float32, x []float32) {
	for i, v := range x {
		y[i] += a * v
	}
}
