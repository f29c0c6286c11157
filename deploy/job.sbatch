#!/bin/sh
# Runs a Parley program on the nodes that Slurm allocates:
#
#   sbatch deploy/job.sbatch ./solver --steps 100
#   sbatch --nodes 16 --ntasks-per-node 64 deploy/job.sbatch ./solver
#
# Every node must see the program at that path.
#
#SBATCH --job-name=parley
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --time=00:10:00

if [ $# -eq 0 ]; then
	echo "usage: sbatch job.sbatch PROGRAM [ARG...]" >&2
	exit 2
fi

# On nodes with several networks, name the fast one:
# export PARLEY_IFACE=ib0

exec srun --mpi=pmi2 --kill-on-bad-exit "$@"
