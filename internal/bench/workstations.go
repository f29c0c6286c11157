package bench

import (
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/internal/bench/workload"
	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

func init() {
	register("workstations", test{
		group: study, uses: 1,
		summary: "simulate LU and FFT on four workstations, with faster networks and nodes",
		prepare: onRankZero(studyWorkstations),
	})
}

// The study is that of Hariri, Parashar and Park, "Software and Hardware Support for
// Workstation-based Supercomputing". It has four nodes, and transforms of 32 points.
const studyRanks, studyPoints = 4, 32

// A studyProgram is an application at the sizes that the study runs.
type studyProgram struct {
	name, title, param string
	sizes              []int
	build              func(size int) workload.Builder
}

var studyPrograms = []studyProgram{
	{"lu", "LU of order n", "n", []int{50, 100, 200, 300, 500, 700, 1000}, workload.LU},
	{"fft", "FFT of 32 points", "sets", []int{1, 4, 16, 64, 256, 1024}, func(sets int) workload.Builder { return workload.FFT1D(sets, studyPoints) }},
}

// A studyPart is the machines that one pair of charts compares.
type studyPart struct {
	name, title string
	machines    []mpi.Simulation
}

func studyParts() ([]studyPart, error) {
	hypercube, err := machine.Lookup("ipsc860")
	if err != nil {
		return nil, err
	}
	ethernets := func(flopRate float64) (all []mpi.Simulation) {
		for _, speed := range []float64{0, 10, 100, 1000} {
			all = append(all, mpi.Simulation{Machine: "ethernet", NetworkSpeed: speed, FlopRate: flopRate})
		}
		return all
	}
	ethernet, ipsc, i860 := mpi.Simulation{Machine: "ethernet"}, mpi.Simulation{Machine: "ipsc860"}, hypercube.FlopRate
	return []studyPart{
		{"machines", "workstations and the iPSC/860", []mpi.Simulation{ethernet, ipsc}},
		{"network", "faster networks", ethernets(0)},
		{"nodes", "nodes as fast as the i860", append(ethernets(i860), ipsc)},
		{"hlan", "HLAN, with interface processors and without", []mpi.Simulation{
			{Machine: "hlan"}, {Machine: "hlan-host"}, {Machine: "hlan", FlopRate: i860}, {Machine: "hlan-host", FlopRate: i860},
		}},
	}, nil
}

// studyLabel names a machine of the study.
func studyLabel(s mpi.Simulation) string {
	label := s.Machine
	if s.NetworkSpeed != 0 {
		label += fmt.Sprintf(" ×%g", s.NetworkSpeed)
	}
	if s.FlopRate != 0 {
		label += " + i860"
	}
	return label
}

func studyWorkstations(_ *mpi.Comm, config Config, r *report.Report) error {
	parts, err := studyParts()
	if err != nil {
		return err
	}
	for i, part := range parts {
		for _, program := range studyPrograms {
			name := program.name + "-" + part.name
			r.About[name] = program.title + ", " + part.title
			for _, m := range part.machines {
				if err := program.simulate(m, row{report: r, test: name, transport: studyLabel(m)}); err != nil {
					return fmt.Errorf("%s on %s: %w", program.title, studyLabel(m), err)
				}
			}
		}
		config.Progress(float64(i+1) / float64(len(parts)))
	}
	if slices.Equal(config.chosen(), []string{"workstations"}) {
		r.Machine, r.Transport, r.Ranks, r.Notes = report.Machine{Host: "The workstation study, simulated"}, "simulated", studyRanks, nil
	}
	r.Notef("All figures of the workstation study are simulated, on four nodes. The answers are real, and checked.")
	r.Notef("×10 divides all time between hosts by 10, and + i860 gives each node the flop rate of ipsc860. " +
		"parley machines shows each profile, and which of its figures are assumed.")
	return nil
}

// simulate adds the results of each size on one machine.
func (p *studyProgram) simulate(m mpi.Simulation, results row) error {
	m.Declared = true
	return mpi.Options{Simulation: m}.Run(studyRanks, func(world *mpi.Comm) error {
		for _, size := range p.sizes {
			t, err := workload.Measure(world, p.build(size), workload.Schedule{Split: true})
			if err != nil {
				return err
			}
			if world.Rank() == 0 {
				results.params = report.Params{p.param: size}
				results.addRate(report.RatePerRank, t.Flops/studyRanks, t.Seconds, "flop/s")
				results.add("comm_ratio", t.CommRatios, "")
				results.add("time", t.Seconds, "s")
			}
		}
		return nil
	})
}
