"""What the comparisons with Debian's hpcc have in common."""

MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "--mca", "btl", "self,vader"]


def hpl_input(n: int, blocks: list[int], ranks: int) -> str:
    """Returns hpccinf.txt for one row of ranks, with the other choices of Debian's example."""
    problem = [1, n, len(blocks), " ".join(map(str, blocks)), 0, 1, 1, ranks, 16.0]
    method = [1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8]
    return "".join(f"{line}\n" for line in ["", "", "HPL.out", 8, *problem, *method, "", 0, 0, 0, 0])
