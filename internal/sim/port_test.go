package sim

import (
	"math/rand/v2"
	"testing"
)

func TestFramesToAPeerKeepTheirOrder(t *testing.T) {
	var (
		o      order
		latest [4]float64
		now    float64
		random = rand.New(rand.NewPCG(1, 1))
	)
	for range 1000 {
		now += random.Float64()
		peer, at := random.IntN(len(latest)), now+3*random.Float64()
		latest[peer] = max(latest[peer], at)
		if got := o.follow(peer, at, now); got != latest[peer] {
			t.Fatalf("a frame to %d arrives at %v, want %v", peer, got, latest[peer])
		}
	}
}
