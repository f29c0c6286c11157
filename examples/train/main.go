// Train fits a neural network of two layers to synthetic data, by data-parallel gradient descent.
//
// Every rank has the whole model and a share of the samples. One Allreduce in each step sums their
// gradients, so all take the same step, and only rounding depends on the number of ranks.
//
//	parley run -n 4 go run ./examples/train -hidden 4096
package main

import (
	"errors"
	"flag"
	"fmt"

	"github.com/parley-mpi/parley/mpi"
)

func main() {
	hidden := flag.Int("hidden", 1024, "units in the hidden layer, of about 1 KiB each")
	samples := flag.Int("samples", 32, "samples on all ranks together")
	steps := flag.Int("steps", 50, "steps of gradient descent")
	flag.Parse()

	mpi.Main(func(world *mpi.Comm) error {
		if *hidden < 1 || *samples < 1 || *steps < 2 {
			return errors.New("training needs a hidden unit, a sample and two steps")
		}
		net := newNetwork(*hidden)
		losses, err := train(world, net, *samples, *steps)
		if err != nil || world.Rank() != 0 {
			return err
		}
		first, last := losses[0], losses[*steps-1]
		if !(last < first) {
			return fmt.Errorf("the loss went from %g to %g", first, last)
		}
		fmt.Printf("%d steps on %d weights took the loss from %.4f to %.4f (ranks: %d)\n", *steps, len(net.weights), first, last, world.Size())
		return nil
	})
}

// train improves net, which is the same on every rank, and returns the mean loss before each step.
func train(world *mpi.Comm, net *network, samples, steps int) (losses []float32, err error) {
	var mine []sample
	for i := world.Rank(); i < samples; i += world.Size() {
		mine = append(mine, newSample(i))
	}

	// The loss travels behind the gradient, which saves a collective. Memory from Make is
	// the quickest for ranks of one host to reduce.
	n := len(net.weights)
	sums := mpi.Make[float32](world, n+1)
	defer func() { err = errors.Join(err, mpi.Free(world, sums)) }()
	gradient, loss := sums[:n], &sums[n]

	for range steps {
		clear(sums)
		for i := range mine {
			*loss += net.addGradient(gradient, &mine[i])
		}
		if err := mpi.Allreduce(world, sums, sums, mpi.Sum); err != nil {
			return nil, err
		}
		addScaled(net.weights, -learningRate/float32(samples), gradient)
		losses = append(losses, *loss/float32(samples))
	}
	return losses, nil
}
