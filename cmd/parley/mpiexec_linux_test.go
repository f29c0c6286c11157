package main

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// mpiexec prepares this program under that name, with arguments split at spaces.
func (c mockCluster) mpiexec(args string, more ...string) *launched {
	l := c.prepare(slices.Concat([]string{self()}, strings.Fields(args), more))
	l.Args[0], l.Dir = "mpiexec", c.dir
	return l
}

func TestMpiexecPlacesRanksAsOtherLaunchersAreAskedTo(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	c.write("nodes", "a:2\nb:2\n")
	c.write("programs", "\ufeff# two programs\r\n-n 1 -host b \\\r\n  true\r\n\r\n-n 2 -host a echo")
	for _, test := range []struct{ args, env, want string }{
		{"-n 3 true", "", "localhost 0-2"},
		{"--np=3 --oversubscribe --allow-run-as-root --mca btl ^openib -bind-to none -- true", "", "localhost 0-2"},
		{"-ppn 3 true", "", "localhost 0-2"},
		{"-f nodes true", "", "a 0-1 b 2-3"},
		{"-np 3 -machinefile nodes --map-by core:OVERSUBSCRIBE true", "", "a 0-1 b 2"},
		{"--hostfile nodes --map-by node true", "", "a 0, 2 b 1, 3"},
		{"--hostfile nodes --map-by ppr:3:node true", "", "a 0-2 b 3-5"},
		{"-hosts a,b -ppn 2 true", "", "a 0-1 b 2-3"},
		{"-H a,b:2 true", "", "a 0 b 1-2"},
		{"--host a,b -N 3 -c 4 true", "", "a 0-2 b 3"},
		{"-launcher fork -hosts a,b true", "", "localhost 0-1"},
		{"-f nodes true : -n 2 echo", "", "a 0 1 b 2"},
		{"-host b true : -n 2 -host a echo", "", "b 0 a 1-2"},
		{"-l -configfile programs", "", "b 0 a 1-2"},
		{"true", "OMPI_MCA_orte_default_hostfile=nodes", "a 0-1 b 2-3"},
		{"true", "HYDRA_HOST_FILE=nodes", "a 0-1 b 2-3"},
		{"true", "I_MPI_HYDRA_HOST_FILE=nodes", "a 0-1 b 2-3"},
		{"-n 1 true", "PBS_NODEFILE=nodes", "a 0"},
		{"-H c true", "PBS_NODEFILE=absent", "c 0"},
		{"true", "SLURM_JOB_NODELIST=n[1-3] SLURM_TASKS_PER_NODE=2(x2),1 SLURMD_NODENAME=n1", "localhost 0-1 n2 2-3 n3 4"},
	} {
		var got []string
		for _, line := range c.mpiexec("-dry-run " + test.args).setenv(strings.Fields(test.env)...).succeeds().lines() {
			subject, _, _ := strings.Cut(line, ":")
			got = append(got, strings.NewReplacer("  ranks ", "", "  rank ", "").Replace(subject))
		}
		if got := strings.Join(got, " "); got != test.want {
			t.Errorf("%s mpiexec %s gives %q, want %q", test.env, test.args, got, test.want)
		}
	}
}

func TestMpiexecCallsSSHAsItIsToldTo(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	const patient = "=-o ConnectionAttempts=10"
	for _, test := range []struct{ args, env, want string }{
		{"", "OMPI_MCA_plm_rsh_args" + patient, "ssh -o ConnectionAttempts=10 -T"},
		{"", "HYDRA_LAUNCH_EXTRA_ARGS" + patient, "ssh -o ConnectionAttempts=10 -T"},
		{"-bootstrap-exec enter", "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS=-q", "enter -q a"},
		{"-launcher rsh", "A=", "rsh a"},
		{"--mca plm_rsh_agent enter --mca plm_rsh_args -q", "A=", "enter -q a"},
	} {
		c.mpiexec("-dry-run -H a "+test.args, "true").setenv("PARLEY_SSH=", test.env).succeeds().awaitOutput("a: "+test.want+" ", 1)
	}
}

func TestMpiexecRunsPrograms(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	c.mpiexec("-n 3 -hosts a,localhost", rankArgs("sum")...).succeeds().prints("3 ranks sum to 3")

	show := sh(`echo "$A$B$C$D$E ${PWD##*/}"`)
	args := slices.Concat(show, strings.Fields(": -host a -env E=6 -wdir /usr"), show)
	c.mpiexec("-prepend-rank -genvlist A -x B=2 -genv C 3 -env E 5 -wdir home", args...).setenv("A=1", "D=4").succeeds().
		prints("[0] 12345 home", "[1] 1236 usr")

	c.write("a.out", "#!/bin/sh\necho here")
	c.write("home/b.out", "#!/bin/sh\necho there")
	c.mpiexec("--prefix /opt/mpi --display-map -H a,localhost a.out : -wdir home b.out").succeeds().prints("here", "here", "there")

	c.mpiexec("-n 1 sleep 600").setenv("MPIEXEC_TIMEOUT=1").exits(124).complains("timed out after 1s")
	c.mpiexec("-n 1 --timeout 50ms sleep 600").setenv("MPIEXEC_TIMEOUT=1").exits(124).complains("timed out after 50ms")

	if err := os.Symlink(self(), c.path("mpirun")); err != nil {
		t.Fatal(err)
	}
	prepare(t, []string{c.path("mpirun"), "--help"}).succeeds().awaitOutput("Usage: mpiexec", 1)
}

func TestMpiexecRefusesBadInputByName(t *testing.T) {
	t.Parallel()
	c := newMockCluster(t)
	c.write("programs", "-n 1 true\n-frob true\n")
	for args, want := range map[string]string{
		"":                           "no program to run",
		"-n 2":                       "no program to run",
		"true :":                     "no program to run",
		"-n":                         "-n: an argument is missing",
		"-genv A":                    "-genv: an argument is missing",
		"-n many true":               "-n: want a number",
		"-n 0 true":                  "cannot run 0 ranks",
		"-frob true":                 "-frob: unknown flag",
		"-l=3 true":                  "takes no argument",
		"-launcher pbs true":         `cannot start ranks through "pbs"`,
		"--map-by ppr:1:socket true": "cannot place ranks by ppr:1:socket",
		"--output-filename out true": "no files of their own",
		"-configfile programs":       "programs, line 2: -frob",
	} {
		c.mpiexec(args).exits(1).complains("parley: ", want).prints()
	}
}

func FuzzMpiexecArguments(f *testing.F) {
	f.Add("-n 2 -genv A 1 --map-by=ppr:2:node a b : -host x -env B=2 c")
	f.Fuzz(func(t *testing.T, line string) {
		m := newMpiexec()
		if m.parse(strings.Fields(line), false) == nil && slices.ContainsFunc(m.sections, func(s *section) bool { return len(s.args) == 0 }) {
			t.Error("a section has no program")
		}
	})
}
