! Makes one barrier through each interface, and one that no tool should see. It also
! intercepts a call, as a tool in Fortran would.
program counted
  use mpi_f08
  implicit none
  integer :: n
  n = 1
  call MPI_Init()
  call MPI_Barrier(MPI_COMM_WORLD)
  call PMPI_Barrier(MPI_COMM_WORLD)
  call MPI_Allreduce(MPI_IN_PLACE, n, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  call with_module()
  call with_header()
  call MPI_Finalize()
end

subroutine with_module()
  use mpi
  implicit none
  integer :: ierror
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
end

subroutine with_header()
  implicit none
  include 'mpif.h'
  integer :: rank, ierror
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
end

subroutine MPI_Comm_rank(comm, rank, ierror)
  implicit none
  integer :: comm, rank, ierror
  call PMPI_Comm_rank(comm, rank, ierror)
  if (rank == 0) print '(a)', 'intercepted'
end
