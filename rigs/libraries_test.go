//go:build rigs && linux

package rigs

import (
	"debug/elf"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/rig"
)

const fortranSum = `program total
  use mpi_f08
  integer :: rank
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Allreduce(MPI_IN_PLACE, rank, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  print '(i0)', rank
  call MPI_Finalize()
end
`

func mustRun(t *testing.T, name string, args ...string) {
	t.Helper()
	if out, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
}

func TestSSHTakesParleysLibrariesWithAProgram(t *testing.T) {
	rig.Need(t, "make", "gcc", "gfortran")
	r := rig.New(t, rig.Config{Hosts: 3, SSH: true})
	c := cluster{r, t}
	mustRun(t, "make", "-s", "-C", "..", "install", "CFLAGS=-O0", "PREFIX="+r.Dir+"/first", "BUILD="+t.TempDir())
	mustRun(t, "cp", "../capi/install/testdata/ring.c", r.Dir)
	r.WriteFile("total.f90", fortranSum)
	shell := func(script string) *rig.Cmd {
		return r.Hosts[0].Command("sh", "-ec", script).Setenv("DIR="+r.Dir, "PATH=/tmp/moved folder/bin:"+os.Getenv("PATH"))
	}
	const answer = "4 ranks, sum 8, on Parley"

	// The first host alone has the installation and the programs.
	shell(`mv $DIR/first '/tmp/moved folder'; mpicc -o ring $DIR/ring.c; mpifort -o total $DIR/total.f90`).Exits(0)
	c.prints(shell("mpiexec -hosts h1,h2:2,h3 ring"), answer)
	c.prints(shell("parley run -H h[1-3] ./total"), "3", "3", "3")
	if got := c.cached(r.Hosts[1]); got != "libmpi_abi.so.1 libmpifort_abi.so.1 parley ring total" {
		t.Errorf("the cache holds %q", got)
	}

	// All hosts have these, but only the launcher's variable leads to the library.
	shell(`cd '/tmp/moved folder'; cp -r lib $DIR; gcc -Iinclude -o $DIR/ring $DIR/ring.c -Llib -lmpi_abi`).Exits(0)
	c.prints(shell("LD_LIBRARY_PATH=$DIR/lib parley run --clean-env -H h1,h2:3 $DIR/ring"), answer)

	// The ranks' variable overrides the program's run path, which leads to a decoy.
	shell(`mkdir decoy; gcc -shared -o decoy/libmpi_abi.so.1 -xc /dev/null; mpicc -o ring $DIR/ring.c -Wl,-rpath,$HOME/decoy`).Exits(0)
	c.prints(shell("mpiexec -x LD_LIBRARY_PATH=$DIR/lib -hosts h1,h2:3 ./ring"), answer)
}

func TestMpiexecRefusesAnotherMPIsProgram(t *testing.T) {
	rig.Need(t, "gcc")
	c := newCluster(t, rig.Config{Hosts: 1})
	c.Hosts[0].Command("sh", "-ec", `ln -s /tmp/parley mpiexec
		echo 'int MPI_Init(void) { return 0; }' | gcc -shared -fPIC -o libmpich.so.12 -xc -
		echo 'int MPI_Init(void); int main(void) { return MPI_Init(); }' | gcc -o app -xc - -xnone libmpich.so.12 -Wl,-rpath,$HOME
		./mpiexec -n 1 ./app; /tmp/parley run -n 4 ./app`).Exits(0)
	c.Hosts[0].Command("./mpiexec", "-n", "4", "./app").Exits(1).AwaitStderr("./app is linked to libmpich.so.12")
}

// systemLoader returns the path of this machine's dynamic loader.
func systemLoader(t *testing.T) string {
	shell, err := elf.Open("/bin/sh")
	if err != nil {
		t.Fatal(err)
	}
	defer shell.Close()
	path, err := io.ReadAll(shell.Section(".interp").Open())
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimRight(string(path), "\x00")
}

// A loader that only the first host has stands for its C library.
func TestSSHExplainsAHostWithAnotherCLibrary(t *testing.T) {
	rig.Need(t, "gcc")
	c := newCluster(t, rig.Config{Hosts: 2})
	dynamic := filepath.Join(c.Dir, "parley")
	mustRun(t, "env", "CGO_ENABLED=1", "go", "build", "-ldflags=-I /tmp/loader", "-o", dynamic, "../cmd/parley")
	c.Hosts[0].Command("ln", "-s", systemLoader(t), "/tmp/loader").Exits(0)

	c.Hosts[0].Command(dynamic, "run", "-H", "h1,h2", "true").Exits(1).AwaitStderr("h2: cannot start parley there", "CGO_ENABLED=0")
	c.run("-H h1,h2", dynamic, "help").Exits(127).AwaitStderr("h2: cannot run "+dynamic+": its loader, /tmp/loader", "CGO_ENABLED=0")
}
