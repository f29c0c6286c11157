package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/stat"

	"github.com/parley-mpi/parley/internal/bench/disk"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

const (
	diskTime = 4 * time.Second
	// usualDiskBytes is the most that a rank writes to a file unless it is asked for more.
	usualDiskBytes = 1 << 30
	// The ranks take at most these parts of the free space: by default, and when asked.
	usualDiskShare, maxDiskShare = 0.1, 0.9
)

func init() {
	register("disk", test{
		group: storage, standard: diskTime,
		summary: "write and read a file for each rank, and a shared one, in --dir",
		size:    "what each rank writes, such as 4GiB (default: what a second allows)",
		prepare: prepareDisk,
	})
}

func prepareDisk(config Config, _ int) (measurement, error) {
	size, err := config.bytes(usualDiskBytes, disk.BlockSize, 1<<40)
	config.Dir = cmp.Or(config.Dir, ".")
	return func(world *mpi.Comm, r *report.Report) error {
		err := measureDisk(world, disk.Separate, size, config, row{report: r, test: "disk"})
		if _, unfit := errors.AsType[disk.Unfit](err); unfit {
			return obstacle{fmt.Errorf("cannot use the folder %q: %w; --dir names another", config.Dir, err)}
		} else if err != nil || world.Size() == 1 {
			return err
		}
		config.Progress(0.5)
		err = measureDisk(world, disk.Shared, size, config, row{report: r, test: "disk-shared"})
		if _, unfit := errors.AsType[disk.Unfit](err); unfit {
			r.Notef("The disk test has no shared file in %q: %v.", config.Dir, err)
			return nil
		}
		return err
	}, err
}

func measureDisk(world *mpi.Comm, open func(*mpi.Comm, string) (*disk.File, error), size int, config Config, results row) error {
	file, err := open(world, config.Dir)
	if err != nil {
		return err
	}
	defer file.Close()
	free, err := freeForEachRank(world, file)
	if err != nil {
		return err
	}
	size, duration, err := diskPlan(size, free, config)
	if err != nil {
		return err
	}
	rates, err := file.Measure(size/disk.BlockSize, duration)
	if err != nil {
		return err
	}
	results.params = report.Params{"block_bytes": disk.BlockSize}
	results.transport = fmt.Sprintf("direct I/O in %q", config.Dir)
	if !file.Direct {
		results.transport = fmt.Sprintf("an emptied cache in %q", config.Dir)
	}
	// The segments are equally large, so their harmonic mean is the rate of the whole.
	results.addValue("write", stat.HarmonicMean(rates.Write, nil), rates.Write, "B/s")
	results.addValue("read", stat.HarmonicMean(rates.Read, nil), rates.Read, "B/s")
	results.report.Notef("For %s on %s, each wrote %s.", results.test, english.Plural(world.Size(), "rank", ""), humanize.IBytes(uint64(rates.Bytes)))
	return nil
}

// diskPlan returns what a rank may write, and the time for each pass, or 0 for no limit.
func diskPlan(size, free int, config Config) (int, time.Duration, error) {
	asked, share := config.Size != "", usualDiskShare
	if asked {
		share = maxDiskShare
	}
	switch room := int(share * float64(free)); {
	case room < disk.BlockSize || asked && room < size:
		return 0, 0, disk.Unfit(fmt.Sprintf("it has %s free for each rank, and the test takes at most %.0f%% of that", humanize.IBytes(uint64(free)), 100*share))
	case asked:
		return size, 0, nil
	default:
		return min(size, room), config.duration(diskTime) / 4, nil
	}
}

// freeForEachRank divides the space among the ranks that may draw on it, and returns the least share.
func freeForEachRank(world *mpi.Comm, file *disk.File) (int, error) {
	hosts, err := hostNames(world)
	if err != nil {
		return 0, err
	}
	if own := hosts[world.Rank()]; file.Local {
		hosts = slices.DeleteFunc(hosts, func(host string) bool { return host != own })
	}
	return mpi.AllreduceValue(world, file.Free/len(hosts), mpi.Min)
}
